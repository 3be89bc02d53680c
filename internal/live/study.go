package live

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/live/paced"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
)

// Length returns how long a scenario's runs take one after another, without their loading.
func Length(sc *scenario.Scenario) time.Duration {
	return time.Duration(min(float64(len(sc.Strategies)*sc.Runs)*float64(sc.Warmup+sc.Duration), math.MaxInt64/2))
}

// Ping fails unless the stores can be used, by a pool of so many connections.
func (s Stores) Ping(ctx context.Context, connections int) error {
	return s.with(ctx, func(run *session) error {
		if err := run.open(0, 1); err != nil {
			return err
		}
		return run.table.wrapError(run.checkSlots(ctx, connections))
	})
}

// Study performs a checked scenario's runs one after another, and sets each beside its simulation.
func (s Stores) Study(ctx context.Context, sc *scenario.Scenario, progress func(share float64)) (*results.Results, error) {
	tasks := study.Tasks(sc)
	simulated, err := study.Perform(ctx, tasks, sim.Run, study.Options{})
	if err != nil {
		return nil, err
	}
	if err := s.checkEviction(ctx, room(simulated), hasLastingEntries(sc)); err != nil {
		return nil, err
	}
	var lags []results.Lag
	var failure error
	runs, err := study.Perform(ctx, tasks, func(ctx context.Context, config sim.Config) (*measure.Result, error) {
		result, lag, err := s.perform(ctx, config, room(simulated))
		lags = append(lags, lag)
		failure = err
		return result, err
	}, study.Options{Jobs: 1, Progress: progress})
	if ctx.Err() != nil && failure != nil {
		return nil, failure // an interruption must not hide a clean-up that failed
	}
	if err != nil {
		return nil, err
	}
	r := study.Summarise(sc, runs)
	if slices.ContainsFunc(lags, func(lag results.Lag) bool { return !lag.KeptUp() }) {
		r.Warnings = slices.Insert(r.Warnings, 0, results.FellBehind)
	}
	r.Live = &results.Live{OwnCacheTime: s.redis != nil, OwnDBTime: s.db != nil}
	r.Live.Cache, r.Live.DB = s.Names()
	for i, strategy := range study.Summarise(sc, simulated).Strategies {
		r.Live.Strategies = append(r.Live.Strategies, results.Twin{Name: strategy.Name, Simulated: strategy.Metrics, Lags: lags[i*sc.Runs : (i+1)*sc.Runs]})
	}
	return r, nil
}

// room returns the bytes that the largest of the runs may take in a Redis. The allocator rounds a
// value up by as much as a quarter, whatever overhead the scenario assumes.
func room(simulated []*measure.Result) (bytes float64) {
	const perEntry, buffers = 200, 1 << 20
	for _, run := range simulated {
		values := run.Scopes[0].Values
		bytes = max(bytes, 1.3*values["cache_bytes_peak"]+perEntry*values["cache_entries_peak"]+buffers)
	}
	return bytes
}

// perform does one run, which may take so many bytes in the cache.
func (s Stores) perform(ctx context.Context, config sim.Config, bytes float64) (result *measure.Result, lag results.Lag, err error) {
	err = s.with(ctx, func(run *session) (err error) {
		if err := run.open(bytes, config.System.DB.Connections); err != nil {
			return err
		}
		if result, err = paced.Run(run.ctx, config, run); err != nil {
			return err
		}
		lag = run.lags.summary()
		return nil
	})
	if err == nil && s.redis != nil {
		forgetUtilization(result)
	}
	return result, lag, err
}

// with does work in a session of its own, and cleans up whatever happens.
func (s Stores) with(ctx context.Context, work func(*session) error) (err error) {
	run, err := newSession(ctx, s)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil && run.ctx.Err() != nil {
			err = context.Cause(run.ctx)
		}
		if left := run.close(); left != nil && errors.Is(err, context.Canceled) {
			err = left
		} else {
			err = errors.Join(err, left)
		}
	}()
	return work(run)
}

func (s *session) open(bytes float64, connections int) error {
	if err := s.openCache(bytes); err != nil {
		return err
	}
	if err := s.openTable(); err != nil {
		return err
	}
	return s.table.wrapError(s.table.open(s.ctx, connections))
}

// forgetUtilization marks a real server's utilization as unknown, since the model of its CPU was switched off.
func forgetUtilization(result *measure.Result) {
	for _, scope := range result.Scopes {
		scope.Values["hottest_node_utilization"] = math.NaN()
		for i := range scope.Nodes {
			scope.Nodes[i].Utilization, scope.Nodes[i].UtilizationPeak = math.NaN(), math.NaN()
		}
	}
}

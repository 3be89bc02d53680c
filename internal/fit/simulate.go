package fit

// This file runs a fitted scenario, and the trace itself, through the simulator.

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"sort"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
	"github.com/cachedrill/cachedrill/workload"
)

// figures is what one run gave.
type figures struct{ hitRatio, queries, staleRatio float64 } // queries for each request

// parse reads a scenario back from its text, so that what is checked is what is written.
func parse(text string, overrides ...scenario.Override) (*scenario.Scenario, error) {
	s, err := scenario.Parse("scenario.yaml", []byte(text), overrides...)
	if err != nil {
		return nil, fmt.Errorf("the fitted scenario is not valid: %s", err.Error())
	}
	return s, nil
}

// configs returns the first runs of a model's scenario, each cut short after about so many requests.
func (j *job) configs(m model, requests, runs int) ([]sim.Config, error) {
	s, err := parse(j.write(m))
	if err != nil {
		return nil, err
	}
	if longest := s.Duration; int64(requests) < j.requests() {
		if !spanOf(j.Fit, j.census).whole { // its rate is the mean, and the trace's start may be busier
			longest *= 4
		}
		milliseconds := sort.Search(int(longest.Milliseconds()), func(n int) bool {
			s.Duration = time.Duration(n+1) * time.Millisecond
			return s.Requests() >= float64(requests)
		})
		s.Duration = min(longest, time.Duration(milliseconds+1)*time.Millisecond)
	}
	var configs []sim.Config
	for run := range min(runs, s.Runs) {
		configs = append(configs, study.Config(s, 0, run))
	}
	return configs, nil
}

// withTrace returns a run that differs only in playing the start of the trace itself.
func (j *job) withTrace(config sim.Config) (sim.Config, error) {
	data, stream, length, err := workload.Play(j.start, config.Data[0].Name)
	config.Data, config.Streams, config.Duration = []workload.Data{data}, []workload.Stream{stream}, length
	config.Strategy = config.Strategy[:1] // every kind of data has the same
	return config, err
}

func simulate(ctx context.Context, configs []sim.Config) ([]figures, error) {
	all := make([]figures, len(configs))
	runs, ctx := errgroup.WithContext(ctx)
	runs.SetLimit(runtime.GOMAXPROCS(0))
	for i, config := range configs {
		config.Scopes = []measure.Scope{{Stream: measure.Every, Data: measure.Every, To: config.Duration}}
		runs.Go(func() error {
			result, err := sim.Run(ctx, config)
			if err == nil {
				v := result.Scopes[0].Values
				all[i] = figures{v["hit_ratio"], (v["db_reads"] + v["db_writes"]) / v["requests"], v["stale_ratio"]}
			}
			return err
		})
	}
	return all, runs.Wait()
}

const (
	// A warm run needs no more requests than this to show its hit ratio.
	warmRequests = 100_000
	// largestTried keeps warm starts quick.
	largestTried = 2_000_000
)

// solveCapacity finds the capacity at which the scenario has the hit ratio that the trace records.
// If none reaches it, it takes the largest.
func (j *job) solveCapacity(ctx context.Context, m model) (model, error) {
	m.solved = true
	wanted, requests := j.recordedFor(m).figures().hitRatio, len(j.start)
	if m.warm {
		requests = min(requests, warmRequests)
	}
	excess := func(capacity int64) (float64, error) {
		m.capacity = capacity
		configs, err := j.configs(m, requests, 1)
		if err != nil {
			return 0, err
		}
		runs, err := simulate(ctx, configs)
		return runs[0].hitRatio - wanted, err
	}
	// The database's load follows the misses, so few misses must be met more closely.
	near := min(0.004, 0.03*(1-wanted))
	low, high, top := 1.0, float64(min(m.keys(), largestTried)), int64(largestTried)
	if m.keys() <= largestTried {
		top = 0
	}
	below := -wanted
	above, err := excess(top)
	for try, last := 0, above; err == nil && above > near && math.Abs(last) > near && try < 10 && high-low > 1; try++ {
		// Interpolating alone can creep up on the answer from one side.
		along := min(max(below/(below-above), 0.15), 0.85)
		capacity := math.Round(low * math.Pow(high/low, along))
		if last, err = excess(int64(capacity)); last > 0 {
			high, above = capacity, last
		} else {
			low, below = capacity, last
		}
	}
	return m, err
}

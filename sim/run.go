package sim

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/internal/watchdog"
	"github.com/cachedrill/cachedrill/sim/app"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/sim/store"
)

// stuckAfter is how long on the wall clock a run may go without progress.
var stuckAfter = 20 * time.Second

// Run simulates one strategy under one seed.
func Run(ctx context.Context, config Config) (*measure.Result, error) {
	config.rows = config.population()
	result, err := guard(ctx, config, run)
	if !errors.Is(err, app.ErrNeedsExact) {
		return result, err
	}
	if config.exact = true; config.Restart != nil {
		config.Restart()
	}
	return guard(ctx, config, run)
}

// guard runs a strategy's code, and turns a panic or a hang in it into an error.
func guard[T any](ctx context.Context, config Config, do func(context.Context, Config) (T, error)) (T, error) {
	caught := func(ctx context.Context) (result T, err error) {
		defer func() {
			switch cause := recover().(type) {
			case nil:
			case engine.Aborted:
				err = cause.Err
			case replaylog.Misuse:
				err = cause
			default:
				err = fmt.Errorf("it panicked: %v\n%s", cause, debug.Stack())
			}
		}()
		return do(ctx, config)
	}
	if config.Play != nil {
		return caught(ctx) // it waits for the wall clock, and has its own time limits
	}
	return watchdog.Do(ctx, stuckAfter, caught)
}

func run(ctx context.Context, config Config) (result *measure.Result, err error) {
	if config.System.Cache.Start == "warm" {
		if config.Streams, err = paceClients(ctx, config); err != nil {
			return nil, err
		}
	}
	return simulate(ctx, config)
}

func simulate(ctx context.Context, config Config) (*measure.Result, error) {
	fields := replaylog.Digest(config.Strategy)
	s, err := start(ctx, config)
	if err != nil {
		return nil, err
	}
	if config.Play == nil {
		s.Service.PlayBefore(never)
	} else if err := config.Play(s); err != nil {
		return nil, err
	}
	if err := s.Generator.Err(); err != nil {
		return nil, err
	}
	s.Engine.RunUntil(max(s.Engine.Now, config.Duration))
	err = s.drain()
	if replaylog.Digest(config.Strategy) != fields {
		return nil, replaylog.Changed
	}
	if err != nil {
		return nil, err
	}
	return s.result()
}

// How long work in flight may go on after the measured time.
const (
	faultyDrain = 10 * time.Second // while a fault lasts, which may keep it from ever ending
	stuckDrain  = time.Hour        // for requests that no timeout ends
)

// drain follows requests to their end and lets background work finish. Faults that last to the
// end go on while the copies are judged, and are then lifted so that buffers can empty.
func (s *System) drain() error {
	e := s.Engine
	e.RunWhile(func() bool { return s.Service.ClientsWait() && e.Now < s.config.Duration+stuckDrain })
	lifted := e.Now + faultyDrain
	e.RunWhile(func() bool { return s.Service.Busy() && (len(s.faults.active) == 0 || e.Now < lifted) })
	for _, r := range s.regions {
		r.Cache.DropSaves()
	}
	s.Service.EachStore((*store.Store).Leave)
	if s.oracle.StopWatchingCopies(); s.Tap.On() {
		s.Tap.Observe(history.Step{At: e.Now, What: history.Over})
	}
	s.faults.liftAll()
	e.RunWhile(s.Service.Busy)
	if s.Service.InFlight() {
		return errors.New("some of its requests never ended: they wait for something that nothing will do")
	}
	s.oracle.Finish()
	return nil
}

func (s *System) result() (*measure.Result, error) {
	labels, operations := make([][]string, 1+len(s.regions)), int64(0) // those of all nodes, and then of each region's
	for i, r := range s.regions {
		for _, n := range r.Cache.Servers {
			labels[0], labels[i+1] = append(labels[0], n.Label), append(labels[i+1], n.Label)
		}
		operations += r.App.Operations
	}
	figures, whole := s.Meter.Figures(labels...)
	if !whole {
		return nil, errors.New("a request or a write did not end exactly once")
	}
	if s.DB.LocksSaturated() {
		s.Warn("Writers queue for a row lock and hold database connections before any fault or attack: a hot row is written faster than the database can commit it.")
	}
	result := &measure.Result{Scopes: figures, FaultEffects: s.faults.effects, Warnings: s.warnings, Operations: operations, Incidents: s.oracle.Incidents()}
	if s.Engine.Checksum != nil {
		result.Checksum = *s.Engine.Checksum
	}
	return result, nil
}

package sim

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/internal/watchdog"
	"github.com/cachedrill/cachedrill/sim/warm"
)

// interrupted is the panic that unwinds a run whose context is done, or whose real stores have failed.
type interrupted struct{ err error }

// ErrTooLarge is the error of a run that would need too much memory or time.
var ErrTooLarge = errors.New("too large to simulate")

// stuckAfter is how long on the wall clock a run may go without progress.
var stuckAfter = 20 * time.Second

// Run simulates one strategy under one seed.
func Run(ctx context.Context, config Config) (*measure.Result, error) {
	return guard(ctx, func(ctx context.Context) (*measure.Result, error) { return run(ctx, config) })
}

// errCountsRequests ends a run in which a strategy asks how many requests its instance holds. The short
// cuts blur that count, so the run begins again without them.
var errCountsRequests = errors.New("it counts requests")

func run(ctx context.Context, config Config) (*measure.Result, error) {
	result, err := attempt(ctx, config)
	if !errors.Is(err, errCountsRequests) {
		return result, err
	}
	if config.countsRequests = true; config.Restart != nil {
		config.Restart()
	}
	return attempt(ctx, config)
}

// guard runs a strategy's code under the watchdog.
func guard[T any](ctx context.Context, do func(context.Context) (T, error)) (T, error) {
	return watchdog.Do(ctx, stuckAfter, func(ctx context.Context) (result T, err error) {
		defer catch(&err)
		return do(ctx)
	})
}

// checkIn unwinds a run that was interrupted, and shows the watchdog that this one is alive.
func (w *world) checkIn() {
	if err := w.ctx.Err(); err != nil {
		panic(interrupted{err})
	}
}

// catch turns the panic that ended a run into its error.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case interrupted:
		*err = cause.err
	case replaylog.Misuse:
		*err = cause
	default:
		*err = fmt.Errorf("it panicked: %v\n%s", cause, debug.Stack())
	}
}

func attempt(ctx context.Context, config Config) (result *measure.Result, err error) {
	defer catch(&err)
	if config.System.Cache.Start == "warm" {
		if config.Streams, err = paceClients(ctx, config); err != nil {
			return nil, err
		}
	}
	plan, err := planStart(ctx, config)
	if err != nil {
		return nil, err
	}
	return simulate(ctx, config, plan)
}

// simulate performs a run. The plan is that of its warm start, if it has one.
func simulate(ctx context.Context, config Config, plan *warm.Plan) (*measure.Result, error) {
	fields := replaylog.Digest(config.Strategy)
	w, err := start(ctx, config, plan)
	if err != nil {
		return nil, err
	}
	if config.outside == nil {
		w.play(never)
	} else if err := w.playLive(); err != nil {
		return nil, err
	}
	if err := w.generator.Err(); err != nil {
		return nil, err
	}
	w.runUntil(max(w.now, w.Duration))
	err = w.drain()
	if replaylog.Digest(config.Strategy) != fields {
		return nil, replaylog.Changed
	}
	if err != nil {
		return nil, err
	}
	return w.result()
}

// How long work in flight may go on after the measured time.
const (
	longestDrain = 48 * time.Hour
	faultyDrain  = 10 * time.Second // while a fault lasts, which may keep it from ever ending
	stuckDrain   = time.Hour        // for requests that no timeout ends
)

// drain follows requests to their end and lets background work finish. Faults that last to the
// end go on while the copies are judged, and are then lifted so that buffers can empty.
func (w *world) drain() error {
	w.runWhile(func() bool { return w.clientsWait() && w.now < w.Duration+stuckDrain })
	lifted := w.now + faultyDrain
	w.runWhile(func() bool { return w.busy() && (len(w.active) == 0 || w.now < lifted) })
	for _, n := range w.cache.nodes {
		n.save()
		n.saved = nil
	}
	w.eachStore((*store).leave)
	w.truth.StopWatchingCopies()
	w.observeEnd()
	for _, occurrence := range w.active {
		occurrence.End()
	}
	w.runWhile(w.busy)
	if w.inFlight > 0 {
		return errors.New("some of its requests never ended: they wait for something that nothing will do")
	}
	w.truth.Finish()
	return nil
}

func (w *world) clientsWait() bool {
	for _, t := range w.tasks.all {
		if t.state != unused && !t.isJob && !t.dead && (t.attended || !t.attempted) {
			return true
		}
	}
	return w.cache.lookups.Len() > 0
}

func (w *world) busy() bool { return w.tasks.live() > 0 || w.db.unanswered > 0 || w.promised > 0 }

// runWhile looks again at growing intervals, so that a long wait costs little.
func (w *world) runWhile(condition func() bool) {
	began := w.now
	for condition() && w.now < began+longestDrain {
		w.checkIn()
		w.runUntil(w.now + max(10*time.Millisecond, (w.now-began)/64))
	}
}

func (w *world) result() (*measure.Result, error) {
	labels := make([]string, len(w.cache.nodes))
	for i, n := range w.cache.nodes {
		labels[i] = n.label
	}
	figures, whole := w.meter.Figures(labels)
	if !whole {
		return nil, errors.New("a request or a write did not end exactly once")
	}
	if w.db.locks.saturated() {
		w.warn("Writers queue for a row lock and hold database connections before any fault or attack: a hot row is written faster than the database can commit it.")
	}
	return &measure.Result{Scopes: figures, FaultEffects: w.effects, Warnings: w.warnings, Operations: w.operations, Incidents: w.truth.Incidents(), Checksum: w.checksum}, nil
}

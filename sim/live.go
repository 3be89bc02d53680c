package sim

// A live run is the same world, paced by a wall clock. Its own stores become shadows of what the
// real ones have confirmed, which is how the truth knows of copies and commits.

import (
	"context"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/workload"
)

// live is a world's link to the real stores.
type live struct {
	Outside
	w       *world
	pending int // what was handed on and has not completed, and open transactions

	timed, overdue int // answers of the stores that are given the scenario's time
	liveCache
	liveDB
}

// RunLive is Run on real stores. What comes before the warm-up is simulated and loaded into them.
// The caller has refused what they cannot honour.
func RunLive(ctx context.Context, config Config, outside Outside) (*measure.Result, error) {
	config.outside = outside
	// The truth takes a forgotten row's number for its first one, and a real database does not.
	config.remember = slices.ContainsFunc(config.Streams, workload.Stream.Takes)
	return run(ctx, config)
}

// How long a live run goes on after the measured time. The rest of its end is simulated, so that
// nobody waits for a timer of minutes.
const (
	clientsGrace = 30 * time.Second
	jobsGrace    = 2 * time.Second
)

// playLive takes the place of play.
func (w *world) playLive() error {
	w.runUntil(max(w.now, -w.Warmup))
	l := &live{Outside: w.outside, w: w}
	if err := l.attach(); err != nil {
		return err
	}
	buffer := make([]workload.Arrival, arrivalBatch)
	for count := w.generator.Fill(buffer); count > 0; count = w.generator.Fill(buffer) {
		for i := 0; i < count; i += 1 + int(buffer[i].More) {
			l.advance(buffer[i].At)
			l.Arrived(w.wall - w.now)
			w.arrive(buffer[i:count])
		}
	}
	l.advance(w.Duration)
	for l.pending > 0 || w.now < w.Duration+clientsGrace && w.clientsWait() || w.now < w.Duration+jobsGrace && w.tasks.live() > 0 {
		l.advance(w.now + time.Millisecond)
	}
	l.detach()
	return nil
}

func (l *live) attach() error {
	w := l.w
	l.ownCacheTime, l.ownDBTime = l.Timing()
	l.attachCache()
	l.attachDB()
	state := State{Now: w.now, Row: w.truth.Row, Entries: l.entries, Tiers: l.attachTiers}
	for data := range w.Data {
		state.IDs = append(state.IDs, w.truth.IDs(data))
	}
	if err := l.Load(state); err != nil {
		return err
	}
	w.live = l
	return nil
}

func (l *live) detach() {
	w := l.w
	w.live, w.wall = nil, -never
	if l.overdue > l.timed/100 {
		w.warn("The embedded stores were slower than the scenario's latencies, so latencies and timeouts are too high. Lower the rate, or give real servers.")
	}
	if l.vanished > 0 {
		w.warn("Redis lost entries before their time: it evicted them, or another client deleted them.")
	}
}

// expect notes whether an embedded store has answered by when the scenario would have it.
func (l *live) expect(due time.Duration) {
	const slack = 5 * time.Millisecond
	if l.timed++; l.w.now > due+slack {
		l.overdue++
	}
}

// advance is runUntil on the wall clock. An event keeps its own instant, however late it is handled.
func (l *live) advance(limit time.Duration) {
	w := l.w
	for until := -never; ; until = min(limit, w.calendar.Next()) {
		completions, err := l.Wait(until)
		if err != nil {
			panic(interrupted{err})
		}
		for _, c := range completions {
			w.at(max(c.At, w.now), c.Done)
		}
		w.wall = l.Now()
		if w.runUntil(min(w.wall, limit)); w.wall >= limit {
			return
		}
	}
}

// awaited counts work as pending until its completion has been handled.
func awaited[T any](l *live, done func(T)) func(T) {
	l.pending++
	return func(result T) {
		l.pending--
		done(result)
	}
}

func noTime() *random.Sampler { return &random.Sampler{} }

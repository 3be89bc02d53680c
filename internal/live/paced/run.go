// Package paced runs the simulator's own system by the wall clock, with real stores behind its cache, its
// database and its local tiers. The simulated stores become shadows of what the real ones have confirmed,
// which is how the oracle learns of copies and commits.
package paced

import (
	"context"
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/sim"
	"github.com/cachedrill/cachedrill/sim/app"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

const never = units.Never

// Run is sim.Run on real stores. What comes before the warm-up is simulated and loaded into them.
// The caller has refused what they cannot honour.
func Run(ctx context.Context, config sim.Config, backend Backend) (*measure.Result, error) {
	config.Play = func(s *sim.System) error { return play(s, config, backend) }
	return sim.Run(ctx, config)
}

// link is what the real cache and the real database share.
type link struct {
	Backend
	engine  *engine.Engine
	wall    *time.Duration // the backend's clock when it was last read
	pending int            // what was handed on and has not completed, and open transactions

	timed, overdue int // answers of the stores that are given the scenario's time
}

// How long a live run goes on after the measured time. The rest of its end is simulated, so that
// nobody waits for a timer of minutes.
const (
	clientsGrace = 30 * time.Second
	jobsGrace    = 2 * time.Second
)

func play(s *sim.System, config sim.Config, backend Backend) error {
	e, end := s.Engine, config.Duration
	e.RunUntil(max(e.Now, -config.Warmup))
	l := &link{Backend: backend, engine: e, wall: &s.App.Wall}
	ownCacheTime, ownDBTime := backend.Timing()
	servers, database := newCache(l, s.Cache, ownCacheTime), newDatabase(l, s.DB, s.Population.Pages(), ownDBTime)
	state := State{Now: e.Now, Row: s.DB.Rows.Get, Entries: servers.entries, Tiers: func() { attachTiers(backend, s.App) }}
	state.IDs = make([]uint64, len(s.Data))
	for i, data := range s.Data {
		if !data.Derived() { // the table has no pages
			state.IDs[i] = s.DB.Rows.IDs(i)
		}
	}
	if err := l.Load(state); err != nil {
		return err
	}
	simulatedCache, simulatedDB := s.Cache.Backend, s.DB.Backend
	s.Cache.Backend, s.DB.Backend = servers, database

	buffer := make([]workload.Arrival, app.ArrivalBatch)
	for count := s.Generator.Fill(buffer); count > 0; count = s.Generator.Fill(buffer) {
		for i := 0; i < count; i += 1 + int(buffer[i].More) {
			l.advance(buffer[i].At)
			l.Arrived(*l.wall - e.Now)
			s.Service.Arrive(buffer[i:count])
		}
	}
	l.advance(end)
	for l.pending > 0 || e.Now < end+clientsGrace && s.Service.ClientsWait() || e.Now < end+jobsGrace && s.App.Working() {
		l.advance(e.Now + time.Millisecond)
	}

	s.Cache.Backend, s.DB.Backend, *l.wall = simulatedCache, simulatedDB, -never
	servers.detach()
	detachTiers(s.App)
	if l.overdue > l.timed/100 {
		s.Warn("The embedded stores were slower than the scenario's latencies, so latencies and timeouts are too high. Lower the rate, or give real servers.")
	}
	if servers.vanished > 0 {
		s.Warn("Redis lost entries before their time: it evicted them, or another client deleted them.")
	}
	return nil
}

// expect notes whether an embedded store has answered by when the scenario would have it.
func (l *link) expect(due time.Duration) {
	const slack = 5 * time.Millisecond
	if l.timed++; l.engine.Now > due+slack {
		l.overdue++
	}
}

// advance is RunUntil on the wall clock. An event keeps its own instant, however late it is handled.
func (l *link) advance(limit time.Duration) {
	e := l.engine
	for until := -never; ; until = min(limit, e.NextEvent()) {
		completions, err := l.Wait(until)
		if err != nil {
			panic(engine.Aborted{Err: err})
		}
		for _, c := range completions {
			e.At(max(c.At, e.Now), c.Done)
		}
		*l.wall = l.Now()
		if e.RunUntil(min(*l.wall, limit)); *l.wall >= limit {
			return
		}
	}
}

// awaited counts work as pending until its completion has been handled.
func awaited[T any](l *link, done func(T)) func(T) {
	l.pending++
	return func(result T) {
		l.pending--
		done(result)
	}
}

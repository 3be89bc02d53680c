// Package db is the database: its rows, and the primary and replicas that serve queries on them.
package db

import (
	"fmt"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/oracle"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

const never = units.Never

// Database is the primary and its replicas.
type Database struct {
	Config scenario.DB
	Rows   *Rows
	// Backend runs the queries that have got their connection. It is the simulated one unless a real one is put in its place.
	Backend Backend
	// Committed is told of each write that changed a row, with the client that sent it or nil.
	Committed func(by Client, write rows.Write, before rows.Version, row rows.Value)
	// SoldOut is told of each take that found too little, and so changed nothing.
	SoldOut func(rows.Write)
	// PageChanged is told of each page that a commit has changed. First is what the oracle's ChangePage returned.
	PageChanged func(by Client, write rows.Write, c workload.Change, before rows.Version, first bool)
	// Boundless lifts the pool and the ceiling of the servers, while a cache that has no history fills.
	Boundless bool
	// SparesQueries keeps db-errors from failing any query.
	SparesQueries bool

	engine     *engine.Engine
	oracle     *oracle.Oracle
	conditions *faults.Conditions

	servers                             []*Server // the primary first
	queries                             flat.Pool[Query]
	times                               []queryTimes // by kind of data
	plainRead                           random.Sampler
	unanswered, unansweredPeak          int64
	pageKinds                           [rows.MaxKinds]PageKind
	changes                             []workload.Change
	locks                               rowLocks
	answer                              calls.Answer // the one being given, kept here so that it is not allocated
	queryEnds, foreignIsDue, alarmRings engine.Kind
	foreignRand                         random.Source
	foreignUntil                        time.Duration
}

type queryTimes struct{ read, write random.Sampler }

// Server is the primary or a replica.
type Server struct {
	Name string
	Down *faults.Hold
	Slow *faults.Factor

	index       int
	pool        int
	busy        int      // connections in use
	sharing     *sharing // nil if the pool keeps it within its knee
	waiting     flat.Queue[uint32]
	waitingPeak int
	busyTime    float64 // in nanoseconds, summed over its connections, from the last sample up to `counted`
	busyBefore  float64 // and before that sample
	counted     time.Duration
	behind      *replicaState // nil on the primary
}

// IsReplica reports whether the server is not the primary.
func (s *Server) IsReplica() bool { return s.behind != nil }

// New builds the database over its rows.
func New(e *engine.Engine, o *oracle.Oracle, config scenario.DB, data []workload.Data, all *Rows, conditions *faults.Conditions) *Database {
	d := &Database{
		Config: config, Rows: all, engine: e, oracle: o, conditions: conditions, foreignRand: e.Source("db background"),
	}
	if config.Background > 0 || slices.ContainsFunc(data, workload.Data.Derived) {
		d.plainRead = random.NewSampler(config.Read)
	}
	for _, kind := range data {
		own := config.For(kind)
		d.times = append(d.times, queryTimes{random.NewSampler(own.Read), random.NewSampler(own.Write)})
	}
	d.Backend = simulated{d}
	d.queryEnds, d.foreignIsDue, d.alarmRings = e.Register(d.end), e.Register(d.sendForeign), e.Register(d.ring)
	d.servers = []*Server{{Name: "db", Down: &conditions.DBDown, Slow: &conditions.DBSlow}}
	for i := range config.Replicas {
		s := &Server{Name: fmt.Sprintf("db replica %d", i+1), Down: &conditions.ReplicasDown, Slow: &conditions.ReplicasSlow}
		s.behind = &replicaState{lag: e.NewLag(config.ReplicaLag, e.Source("%s", s.Name)), old: map[rows.Key][]rows.Value{}}
		d.servers = append(d.servers, s)
	}
	for i, s := range d.servers {
		if s.index, s.pool = i, config.Connections; float64(s.pool) > config.Knee {
			s.sharing = newSharing(config.Knee, float64(config.Contention), s.pool)
		}
	}
	return d
}

// Primary returns the server that takes the writes.
func (d *Database) Primary() *Server { return d.servers[0] }

// ServerFor returns the server that gets a query.
func (d *Database) ServerFor(call *calls.Call, source *random.Source) *Server {
	if len(d.servers) == 1 || !call.Kind.ReadsRows() || call.Kind == calls.KindReadPrimary {
		return d.Primary()
	}
	if since := d.engine.Now - d.Config.PrimaryAfterWrite; d.Config.PrimaryAfterWrite > 0 {
		recent := (call.Kind == calls.KindRead || call.Kind == calls.KindReadVersion) && d.Rows.writtenSince(call.Key.Row(), since)
		for i := 0; call.Kind == calls.KindReadMany && i < len(call.Items); i++ {
			recent = recent || d.Rows.writtenSince(call.Items[i].Key.Row(), since)
		}
		if recent {
			return d.Primary()
		}
	}
	if d.Config.ReadFrom == "any" {
		return d.servers[source.Below(uint64(len(d.servers)))]
	}
	return d.servers[1+source.Below(uint64(d.Config.Replicas))]
}

// RefusalTime is how long it takes to be told that a server will not serve a query.
const RefusalTime = time.Millisecond

// Refuses reports whether a server turns a new query away.
func (d *Database) Refuses(s *Server) bool {
	return s.Down.Applies() || s.busy >= d.Config.Connections && !d.Boundless && s.waiting.Len() >= int(d.Config.MaxWaiting)
}

// enqueue gives a query a connection, or makes it wait for one.
func (d *Database) enqueue(s *Server, id uint32) {
	if s.busy < d.Config.Connections || d.Boundless {
		s.count(d.engine.Now)
		s.busy++
		d.connect(id)
		return
	}
	s.waiting.Push(id)
	s.waitingPeak = max(s.waitingPeak, s.waiting.Len())
	d.queries.At(id).Expect(never)
}

// finish frees a query, its locks and its connection.
func (d *Database) finish(id uint32) {
	s := d.queries.At(id).Server
	d.discard(id)
	for s.waiting.Len() > 0 && s.busy <= d.Config.Connections {
		next := s.waiting.Pop()
		if q := d.queries.At(next); !d.Config.DropAbandoned || q.client != nil || q.Foreign {
			d.connect(next)
			return
		}
		d.discard(next)
	}
	s.count(d.engine.Now)
	s.busy--
}

// count adds up how busy the server has been. It is fully busy when its pool is taken, or at its knee.
func (s *Server) count(now time.Duration) {
	busy := float64(s.busy)
	if shared := s.sharing; shared != nil {
		busy = max(busy, float64(s.pool)*min(1, float64(shared.goals.Len())/shared.knee))
	}
	s.busyTime += busy * float64(now-s.counted)
	s.counted = now
}

// Busiest returns the most time that any server has been busy for, in nanoseconds. Time at half its limit counts half.
func (d *Database) Busiest() (most float64) {
	for _, s := range d.servers {
		s.count(d.engine.Now)
		most = max(most, (s.busyBefore+s.busyTime)/float64(s.pool))
	}
	return most
}

// Sample adds what the servers did in the time since the last sample.
func (d *Database) Sample(sample *measure.Sample, length time.Duration) {
	sample.DBConcurrency, d.unansweredPeak = d.unansweredPeak, d.unanswered
	for _, s := range d.servers {
		s.count(d.engine.Now)
		sample.DBBusy = append(sample.DBBusy, s.busyTime/float64(length)/float64(s.pool))
		sample.DBWaiting = max(sample.DBWaiting, int64(s.waitingPeak))
		s.busyBefore += s.busyTime
		s.busyTime, s.waitingPeak = 0, s.waiting.Len()
	}
}

// Busy reports whether any of the service's queries is under way.
func (d *Database) Busy() bool { return d.unanswered > 0 }

// OldestInFlight returns the earliest instant at which a value that a query holds left a store, or never.
func (d *Database) OldestInFlight() time.Duration {
	oldest := never
	for id := range d.queries.Slots() {
		if q := d.queries.At(id); q.Server != nil {
			oldest = min(oldest, q.since)
		}
	}
	return oldest
}

// StartForeign lets other services read the primary until an instant.
func (d *Database) StartForeign(until time.Duration) {
	if d.foreignUntil = until; d.Config.Background > 0 {
		d.expectForeign()
	}
}

func (d *Database) expectForeign() {
	e := d.engine
	if gap := d.foreignRand.Exp() / float64(d.Config.Background); gap < (d.foreignUntil - e.Now).Seconds() {
		e.Schedule(e.Now+time.Duration(gap*float64(time.Second)), e.NextOrder(), d.foreignIsDue, 0, 0)
	}
}

func (d *Database) sendForeign(_, _ uint32) {
	if primary := d.Primary(); !d.Refuses(primary) {
		id := d.queries.Take()
		*d.queries.At(id) = Query{Server: primary, Kind: calls.KindRead, Foreign: true, since: never, order: d.engine.NextOrder(), Rand: d.foreignRand.Fork()}
		d.enqueue(primary, id)
	}
	d.expectForeign()
}

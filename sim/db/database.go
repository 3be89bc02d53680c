// Package db is the database: its rows, and the primary and replicas that serve queries on them.
package db

import (
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/oracle"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

const never = units.Never

// Database is the primary and its replicas, in all regions.
type Database struct {
	Config scenario.DB // of the first region, which has the primary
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

	engine  *engine.Engine
	oracle  *oracle.Oracle
	regions []*Region

	servers                             []*Server // the primary first
	queries                             flat.Pool[Query]
	unanswered                          engine.Gauge
	pageKinds                           [rows.MaxKinds]PageKind
	changes                             []workload.Change
	locks                               rowLocks
	answer                              calls.Answer // the one being given, kept here so that it is not allocated
	queryEnds, foreignIsDue, alarmRings engine.Kind
	crossingEnds                        engine.Kind
	foreignRand                         random.Source
	until                               time.Duration
}

// Server is the primary or a replica.
type Server struct {
	Name string
	Down *faults.Hold
	Slow *faults.Factor

	region      *Region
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

// New builds the database over its rows. It has no server until its first region is added.
func New(e *engine.Engine, o *oracle.Oracle, config scenario.DB, all *Rows) *Database {
	d := &Database{Config: config, Rows: all, engine: e, oracle: o, foreignRand: e.Source("db background")}
	d.Backend = simulated{d}
	d.queryEnds, d.foreignIsDue, d.alarmRings, d.crossingEnds = e.Register(d.end), e.Register(d.sendForeign), e.Register(d.ring), e.Register(d.endCrossing)
	return d
}

// Primary returns the server that takes the writes.
func (d *Database) Primary() *Server { return d.servers[0] }

// RefusalTime is how long it takes to be told that a server will not serve a query.
const RefusalTime = time.Millisecond

// refuses reports whether a server turns a new query away.
func (d *Database) refuses(s *Server) bool {
	return s.Down.Applies() || s.busy >= s.pool && !d.Boundless && s.waiting.Len() >= int(s.region.config.MaxWaiting)
}

// enqueue gives a query a connection, or makes it wait for one.
func (d *Database) enqueue(s *Server, id uint32) {
	if s.busy < s.pool || d.Boundless {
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
	d.handOn(s)
}

// handOn gives a connection that has come free to the next query.
func (d *Database) handOn(s *Server) {
	for s.waiting.Len() > 0 && s.busy <= s.pool {
		next := s.waiting.Pop()
		if q := d.queries.At(next); !s.region.config.DropAbandoned || q.client != nil || q.Foreign {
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

// Concurrency returns the most queries that all regions together have had under way since it was last called.
func (d *Database) Concurrency() int64 { return d.unanswered.Sample() }

// Busy reports whether any of the service's queries is under way.
func (d *Database) Busy() bool { return d.unanswered.Now() > 0 }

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

// StartTraffic is told when the measured time ends, and lets other services read the primary until then.
func (d *Database) StartTraffic(until time.Duration) {
	if d.until = until; d.Config.Background > 0 {
		d.expectForeign()
	}
}

func (d *Database) expectForeign() {
	e := d.engine
	if gap := d.foreignRand.Exp() / float64(d.Config.Background); gap < (d.until - e.Now).Seconds() {
		e.Schedule(e.Now+time.Duration(gap*float64(time.Second)), e.NextOrder(), d.foreignIsDue, 0, 0)
	}
}

func (d *Database) sendForeign(_, _ uint32) {
	if primary := d.Primary(); !d.refuses(primary) {
		id := d.queries.Take()
		*d.queries.At(id) = Query{Server: primary, from: primary.region, Kind: calls.KindRead, Foreign: true, since: never, order: d.engine.NextOrder(), Rand: d.foreignRand.Fork()}
		d.enqueue(primary, id)
	}
	d.expectForeign()
}

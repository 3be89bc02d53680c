package sim

import (
	"fmt"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/events"
)

// database is the primary and its replicas. What the primary holds is the truth itself.
type database struct {
	w *world
	*scenario.DB
	servers                    []*server // the primary first
	queries                    flat.Pool[query]
	readTime, writeTime        *random.Sampler
	foreignRand                random.Source
	unanswered, unansweredPeak int64
	ids                        []uint64
	locks                      rowLocks
}

type server struct {
	name        string
	busy        int
	waiting     flat.Queue[uint32]
	waitingPeak int
	busyTime    time.Duration // summed over its connections, up to `counted`
	busyBefore  time.Duration // in the seconds that have been sampled
	counted     time.Duration
	down        *faults.Hold
	slow        *faults.Factor
	behind      *replicaState // nil on the primary
}

type query struct {
	task    *task // nil for another service's, or once its caller has left
	server  *server
	kind    calls.Kind
	foreign bool // another service's
	failed  bool
	since   time.Duration
	order   events.Order
	rand    random.Source
	write   rows.Write // its key; its write, or the row as it was read
	bulk    *bulk
	rest    time.Duration // of a transaction: the time that its commit takes
	locked  int           // how many of its rows' locks it holds
	next    uint32        // in the queue for a lock

	committed *calls.Answer // by a real database
}

type bulk struct {
	items  []rows.Item
	writes []rows.Write // sorted by key
	count  int64
	last   bool
}

// refusalTime is how long it takes to be told that the database will not serve a query.
const refusalTime = time.Millisecond

func (d *database) build(w *world) {
	*d = database{
		w: w, DB: &w.System.DB, foreignRand: w.source("db background"),
		readTime: new(random.NewSampler(w.System.DB.Read)), writeTime: new(random.NewSampler(w.System.DB.Write)),
	}
	d.ids = w.rowCounts()
	d.servers = []*server{{name: "db", down: &w.conditions.DBDown, slow: &w.conditions.DBSlow}}
	for i := range d.Replicas {
		s := &server{name: fmt.Sprintf("db replica %d", i+1), down: &w.conditions.ReplicasDown, slow: &w.conditions.ReplicasSlow}
		s.behind = &replicaState{lag: w.newLag(d.ReplicaLag, w.source("%s", s.name)), old: map[rows.Key][]rows.Value{}}
		d.servers = append(d.servers, s)
	}
}

func writes(kind calls.Kind) bool { return kind >= calls.KindApply }

// ask sends a task's query, and reports whether it is answered already.
func (d *database) ask(t *task) bool {
	w, call := d.w, &t.Call
	if call.Kind >= calls.KindCommit {
		return d.endTransaction(t)
	}
	s := d.serverFor(call, &t.rand)
	present := w.meter.Tally(int(t.lane))
	if present.Sent(s.behind != nil); t.isJob {
		present.Query(writes(call.Kind))
	} else {
		t.tally.Query(writes(call.Kind))
	}
	if d.refuses(s) {
		answer := t.Record()
		answer.Err = calls.ErrDB
		w.observeCall(t, s.name, answer)
		t.wait(running, w.now+refusalTime, answerArrives)
		return false
	}
	id := d.queries.Take()
	q := d.queries.At(id)
	*q = query{}
	q.task, q.server, q.kind, q.since = t, s, call.Kind, t.since
	q.order, q.rand = t.order, t.rand.Fork()
	q.write.Key, q.write.Value, q.write.Op = call.Key, call.Value, call.Op
	if call.Kind != calls.KindRead {
		d.prepare(q, call)
	}
	t.query, t.state = id, querying
	d.unanswered++
	d.unansweredPeak = max(d.unansweredPeak, d.unanswered)
	d.enqueue(s, id)
	return false
}

func (d *database) refuses(s *server) bool {
	return s.down.Applies() || s.busy == d.Connections && s.waiting.Len() >= int(d.MaxWaiting)
}

func (d *database) serverFor(call *calls.Call, source *random.Source) *server {
	if d.Replicas == 0 || writes(call.Kind) || call.Kind == calls.KindReadPrimary {
		return d.servers[0]
	}
	if since := d.w.now - d.PrimaryAfterWrite; d.PrimaryAfterWrite > 0 {
		recent := call.Kind == calls.KindRead && d.w.truth.WrittenSince(call.Key.Row(), since)
		for i := 0; call.Kind == calls.KindReadMany && i < len(call.Items); i++ {
			recent = recent || d.w.truth.WrittenSince(call.Items[i].Key.Row(), since)
		}
		if recent {
			return d.servers[0]
		}
	}
	return d.servers[1+source.Below(uint64(d.Replicas))]
}

func (d *database) enqueue(s *server, id uint32) {
	if s.busy < d.Connections {
		s.count(d.w.now)
		s.busy++
		d.connect(id)
		return
	}
	s.waiting.Push(id)
	s.waitingPeak = max(s.waitingPeak, s.waiting.Len())
	if t := d.queries.At(id).task; t != nil {
		t.arm()
	}
}

func (s *server) count(now time.Duration) {
	s.busyTime += time.Duration(s.busy) * (now - s.counted)
	s.counted = now
}

// busiest returns the most time that any server's connections have been busy for, in all.
func (d *database) busiest() (most time.Duration) {
	for _, s := range d.servers {
		s.count(d.w.now)
		most = max(most, s.busyBefore+s.busyTime)
	}
	return most
}

// connect starts a query that has got its connection.
func (d *database) connect(id uint32) {
	q := d.queries.At(id)
	switch {
	case q.server.down.Applies():
		q.failed = true
		d.endAfter(id, 0)
	case writes(q.kind):
		d.lock(id)
	case d.w.live != nil:
		d.w.live.read(id)
	default:
		span := d.w.draw(d.readTime, &q.rand)
		if !q.foreign {
			span += d.read(q)
		}
		d.endAfter(id, q.server.slow.Stretch(span))
	}
}

// execute starts a write that has its locks.
func (d *database) execute(id uint32) {
	q := d.queries.At(id)
	span := d.w.draw(d.writeTime, &q.rand)
	if q.bulk != nil {
		span += d.perRow(int64(len(q.bulk.writes)))
	}
	if span = q.server.slow.Stretch(span); q.kind == calls.KindBegin {
		span, q.rest = span/2, span-span/2
	}
	d.endAfter(id, span)
}

func (d *database) perRow(count int64) time.Duration {
	if d.w.instant {
		return 0
	}
	return time.Duration(max(count-1, 0)) * d.PerRow
}

func (d *database) endAfter(id uint32, span time.Duration) {
	d.w.schedule(d.w.now+span, d.queries.At(id).order, queryEnds, id, 0)
	if t := d.queries.At(id).task; t != nil && d.w.now+span > t.deadline {
		t.arm()
	}
}

func (d *database) end(id uint32) {
	w, q := d.w, d.queries.At(id)
	// A drawn history has left out the queries that fail.
	errors := &w.conditions.ReadErrors
	if writes(q.kind) {
		errors = &w.conditions.WriteErrors
	}
	if errors.On() && !w.replaying && !q.foreign && !q.failed && q.kind != calls.KindBegin {
		q.failed = errors.Samples(q.rand.Float)
	}
	if w.live != nil && writes(q.kind) {
		w.live.write(id)
		return
	}
	d.conclude(id)
}

// conclude answers a query whose time is over.
func (d *database) conclude(id uint32) {
	w, q := d.w, d.queries.At(id)
	t := q.task
	w.note(w.now, q.order, uint64(q.write.Key))
	var unheard calls.Answer
	answer := &unheard
	if t != nil {
		t.query, t.now = 0, w.now
		if q.bulk != nil && !q.failed && !writes(q.kind) {
			answer = t.RecordItems(q.bulk.items)
			answer.Done = q.bulk.last
		} else {
			answer = t.Record()
		}
	}
	switch {
	case q.failed:
		if answer.Err = calls.ErrDB; t != nil {
			w.observeCall(t, q.server.name, answer)
		}
	case q.kind == calls.KindBegin && t != nil:
		t.transaction = id
		w.observeCall(t, q.server.name, answer)
		t.run()
		return
	case q.kind == calls.KindBegin:
	case writes(q.kind):
		d.commitQuery(q, answer)
	default:
		answer.Value = q.write.Value
	}
	d.finish(id)
	if t != nil {
		t.run()
	}
}

// finish frees a query, its locks and its connection.
func (d *database) finish(id uint32) {
	s := d.queries.At(id).server
	d.discard(id)
	for s.waiting.Len() > 0 {
		next := s.waiting.Pop()
		if q := d.queries.At(next); !d.DropAbandoned || q.task != nil || q.foreign {
			d.connect(next)
			return
		}
		d.discard(next)
	}
	s.count(d.w.now)
	s.busy--
}

func (d *database) discard(id uint32) {
	q := d.queries.At(id)
	if writes(q.kind) {
		if d.w.live != nil {
			d.w.live.rollBack(id)
		}
		d.unlock(id)
		q.eachWrite(func(write rows.Write) { d.w.truth.Release(write.Value.Version) })
	}
	if !q.foreign {
		d.unanswered--
	}
	q.server = nil
	d.queries.Give(id)
}

// abandon lets a task's query go on without it.
func (d *database) abandon(t *task) {
	d.queries.At(t.query).task, t.query = nil, 0
}

// expectForeign schedules another service's next read, unless the measured time ends first.
func (d *database) expectForeign() {
	if d.Background == 0 {
		return
	}
	w := d.w
	if gap := d.foreignRand.Exp() / float64(d.Background); gap < (w.Duration - w.now).Seconds() {
		w.schedule(w.now+time.Duration(gap*float64(time.Second)), w.nextOrder(), foreignQueryIsDue, 0, 0)
	}
}

func (d *database) sendForeign() {
	if primary := d.servers[0]; !d.refuses(primary) {
		id := d.queries.Take()
		*d.queries.At(id) = query{server: primary, kind: calls.KindRead, foreign: true, since: never, order: d.w.nextOrder(), rand: d.foreignRand.Fork()}
		d.enqueue(primary, id)
	}
	d.expectForeign()
}

package db

// This file follows a query from its client to its answer.

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/engine"
)

// Client is the handler that a query is for.
type Client interface {
	// Expect is told that the answer may take until an instant.
	Expect(until time.Duration)
	// Saw is told of each row that the query reads, as it reads it.
	Saw(s *Server, key rows.Key, value rows.Value)
	// Answered is told how the query ended, before its connection is free. After a successful KindBegin the
	// query stays open until Commit or RollBack.
	Answered(s *Server, answer *calls.Answer, items []rows.Item)
	// Resume follows once the database has done all that the query's end brings.
	Resume()
}

// Query is a query under way. It is named by an id, since it may move.
type Query struct {
	client  Client // nil for another service's, or once its caller has left
	Server  *Server
	from    *Region
	Kind    calls.Kind
	Foreign bool // another service's
	Failed  bool
	since   time.Duration
	order   engine.Order
	Rand    random.Source
	Write   rows.Write // its key; its write, or the row as it was read
	Bulk    *Bulk
	rest    time.Duration // of a transaction: the time that its commit takes
	tail    time.Duration // of a write: the time from its commit to its answer
	outcome *calls.Answer // of a write that is in that time, or of a query whose answer crosses to its region
	locked  int           // how many of its rows' locks it holds
	next    uint32        // in the queue for a lock
}

// Bulk is the rows of a query on several.
type Bulk struct {
	Items    []rows.Item
	writes   []rows.Write // sorted by key
	count    int64        // of the ids that a scan covers
	keysOnly bool         // the scan's client takes runs of keys
	inRuns   bool         // and Items are such
	last     bool         // no row lies beyond the scan
}

// Backend is what holds the rows: the simulated Rows, or a real database.
type Backend interface {
	// Read runs a read that has got its connection. It fills in the query's rows, and calls Work or EndAfter.
	Read(id uint32)
	// Write is given a write whose time is over. It commits it unless it has Failed, and calls Conclude.
	Write(id uint32)
	// Close is told that a write is over, and rolls back its transaction if that is still open.
	Close(id uint32)
	// WriteAside commits a write that comes from no query, and then calls a function.
	WriteAside(write rows.Write, then func())
}

// Query returns a query, until the next one is made.
func (d *Database) Query(id uint32) *Query { return d.queries.At(id) }

// Ask sends a query to a server that has not refused it, and returns its id. The client is never answered
// before Ask returns. No value that the client holds left its store before `since`.
func (r *Region) Ask(client Client, s *Server, call *calls.Call, order engine.Order, rand random.Source, since time.Duration) uint32 {
	d := r.db
	id := d.queries.Take()
	q := d.queries.At(id)
	*q = Query{}
	q.client, q.Server, q.from, q.Kind, q.since, q.order, q.Rand = client, s, r, call.Kind, since, order, rand
	q.Write.Key, q.Write.Value, q.Write.Op = call.Key, call.Value, call.Op
	if call.Kind != calls.KindRead {
		d.prepare(q, call)
	}
	d.unanswered.Add(1)
	if r.unanswered.Add(1); r.Has(s) {
		d.enqueue(s, id)
	} else {
		d.cross(id, arriving)
	}
	return id
}

// prepare takes what a query needs from its call, which the client may be done with before it ends.
func (d *Database) prepare(q *Query, call *calls.Call) {
	switch call.Kind {
	case calls.KindReadMany:
		if q.Bulk = (&Bulk{Items: slices.Clone(call.Items)}); len(call.Items) > 0 {
			q.Write.Key = call.Items[0].Key
		}
	case calls.KindScan:
		q.Bulk = &Bulk{count: call.Count, keysOnly: call.Verb == calls.Exists}
	case calls.KindApplyMany:
		byKey := func(a, b rows.Write) int { return cmp.Compare(a.Key, b.Key) }
		if q.Bulk = (&Bulk{writes: slices.SortedStableFunc(slices.Values(call.Writes), byKey)}); len(call.Writes) > 0 {
			q.Write.Key = call.Writes[0].Key
		}
	}
	if !q.Kind.ReadsRows() {
		q.EachWrite(func(write rows.Write) { d.oracle.Hold(write.Value.Version) })
	}
}

// EachWrite visits the writes of a query that changes rows.
func (q *Query) EachWrite(visit func(rows.Write)) {
	if q.Bulk == nil {
		visit(q.Write)
		return
	}
	for _, write := range q.Bulk.writes {
		visit(write)
	}
}

// Data returns the kind of data that the query is about.
func (q *Query) Data() int { return q.Write.Key.Data() }

// Expect tells the query's client, if it still has one, that the answer may take until an instant.
func (q *Query) Expect(until time.Duration) {
	if q.client != nil {
		q.client.Expect(until)
	}
}

// connect starts a query that has got its connection.
func (d *Database) connect(id uint32) {
	switch q := d.queries.At(id); {
	case q.Server.Down.Applies():
		q.Failed = true
		d.EndAfter(id, 0)
	case q.Kind.ReadsRows():
		d.Backend.Read(id)
	default:
		d.lock(id, 0)
	}
}

// ReadTime draws how long a read of so many rows takes on a server that no fault slows.
func (d *Database) ReadTime(q *Query, count int) time.Duration {
	r := q.Server.region
	times := &r.times[q.Data()].read
	if q.Foreign {
		times = &r.plainRead
	} else if d.Rows.IsPage(q.Write.Key) {
		return d.pageTime(q, count)
	}
	return d.engine.Draw(times, &q.Rand) + r.perRow(count)
}

// execute starts a write that has its locks. Handing the last of them over has taken some of its time.
func (d *Database) execute(id uint32, handover time.Duration) {
	q, r := d.queries.At(id), d.regions[0]
	span := d.engine.Draw(&r.times[q.Data()].write, &q.Rand)
	if q.Bulk != nil {
		span += r.perRow(len(q.Bulk.writes))
	}
	span = q.Server.Slow.Stretch(span)
	q.tail = time.Duration(float64(span) * float64(1-d.Config.VisibleAt))
	if span -= q.tail; q.Kind == calls.KindBegin {
		span, q.rest = span/2, span-span/2
	}
	d.Work(id, handover+span)
}

func (r *Region) perRow(count int) time.Duration {
	if r.db.engine.Instant {
		return 0
	}
	return time.Duration(max(count-1, 0)) * r.config.PerRow
}

// TakeNoTime leaves all timing to a Backend that takes its own. Only the times that a kind of data has
// for itself stay, since they stand for queries that the Backend does not have.
func (d *Database) TakeNoTime() {
	r := d.regions[0]
	for i, data := range d.Rows.population.Data() {
		own := scenario.DB{}.For(data)
		r.times[i] = queryTimes{random.NewSampler(own.Read), random.NewSampler(own.Write)}
	}
	r.plainRead, r.config.PerRow, d.Config.PerWaiter = random.Sampler{}, 0, 0
	for _, s := range d.servers {
		s.sharing = nil
	}
}

// EndAfter makes a query's time be over after a while, however busy its server is.
func (d *Database) EndAfter(id uint32, span time.Duration) {
	q, end := d.queries.At(id), d.engine.Now+span
	d.engine.Schedule(end, q.order, d.queryEnds, id, 0)
	q.Expect(end)
}

func (d *Database) end(id, _ uint32) {
	q := d.queries.At(id)
	conditions := q.Server.region.conditions
	errors := &conditions.WriteErrors
	if q.outcome != nil {
		d.Conclude(id, q.outcome.Value, q.outcome.Err)
		return
	}
	reads := q.Kind.ReadsRows()
	if reads {
		errors = &conditions.ReadErrors
	}
	if errors.On() && !d.SparesQueries && !q.Foreign && !q.Failed && q.Kind != calls.KindBegin {
		q.Failed = errors.Samples(q.Rand.Float)
	}
	if d.engine.Note(d.engine.Now, q.order, uint64(q.Write.Key)); reads {
		d.Conclude(id, q.Write.Value, 0)
	} else {
		d.Backend.Write(id)
	}
}

// Conclude answers a query: with a row and an error, unless it has Failed.
func (d *Database) Conclude(id uint32, row rows.Value, err calls.Error) {
	q := d.queries.At(id)
	if tail := q.tail; tail > 0 && q.Kind != calls.KindBegin {
		q.tail, q.outcome = 0, &calls.Answer{Value: row, Err: err}
		d.unlock(id)
		d.Work(id, tail)
		return
	}
	if q.isFar() {
		d.sendBack(id, row, err)
	} else {
		d.reply(id, row, err, true)
	}
}

// reply hands a query's answer to its client. Connected says that the query still has its connection.
func (d *Database) reply(id uint32, row rows.Value, err calls.Error, connected bool) {
	q := d.queries.At(id)
	client := q.client
	if client == nil {
		d.free(id, connected)
		return
	}
	answer, items := &d.answer, []rows.Item(nil)
	if *answer = (calls.Answer{Value: row, Err: err}); q.Failed {
		*answer = calls.Answer{Err: calls.ErrDB}
	} else if q.Bulk != nil && q.Kind.ReadsRows() {
		answer.Done, answer.Found, items = q.Bulk.last, q.Bulk.inRuns, q.Bulk.Items
	}
	if client.Answered(q.Server, answer, items); q.Failed || q.Kind != calls.KindBegin {
		d.free(id, connected)
	}
	client.Resume()
}

func (d *Database) free(id uint32, connected bool) {
	if connected {
		d.finish(id)
	} else {
		d.discard(id)
	}
}

func (d *Database) discard(id uint32) {
	q := d.queries.At(id)
	if !q.Kind.ReadsRows() {
		d.Backend.Close(id)
		d.unlock(id)
		q.EachWrite(func(write rows.Write) { d.oracle.Release(write.Value.Version) })
	}
	if !q.Foreign {
		d.unanswered.Add(-1)
		q.from.unanswered.Add(-1)
	}
	q.Server = nil
	d.queries.Give(id)
}

// Abandon lets a query go on without its client.
func (d *Database) Abandon(id uint32) { d.queries.At(id).client = nil }

// Commit ends the transaction of an open query. Its client is answered once more.
func (d *Database) Commit(id uint32) {
	if d.queries.At(id).isFar() {
		d.cross(id, committing)
	} else {
		d.runCommit(id)
	}
}

func (d *Database) runCommit(id uint32) {
	q := d.queries.At(id)
	q.Kind, q.Failed = calls.KindCommit, q.Server.Down.Applies() || q.isFar() && q.from.CutOffFrom(q.Server.region)
	d.Work(id, q.rest)
}

// RollBack ends the transaction of an open query, at once and without a change.
func (d *Database) RollBack(id uint32) { d.finish(id) }

package sim

import (
	"errors"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/events"
	"github.com/cachedrill/cachedrill/workload"
)

// request is the client's side of a task. It passes from one attempt to the next.
type request struct {
	tally    *measure.Tally // nil until it arrives
	arrived  time.Duration
	deadline time.Duration // of this attempt
	own      rows.Version  // the write that it reads back
	batch    *batch        // of a read of several keys, and of each of its parts
	client   uint32        // of a closed loop
	route    uint32        // picks the instance
	lane     uint16
	op       rows.Op
	attempt  uint8
	unlucky  uint8 // in a drawn history, a bit for each of its coming commands that may be lost
	readBack bool  // the client then reads the row
	looping  bool  // the client then thinks, and asks again
	part     bool  // it is one key of the batch
}

// client is one of a closed loop's.
type client struct {
	stream int
	order  events.Order
	rand   random.Source
}

// randOf returns the draws of an open-loop request, which are the same under every strategy.
func (w *world) randOf(a *workload.Arrival) random.Source {
	return w.requestRand.For(uint64(a.At)<<16 + uint64(a.Route) + uint64(a.Key)*0x9e3779b97f4a7c15)
}

// arrive starts the open-loop request that the first of the arrivals begins.
func (w *world) arrive(arrivals []workload.Arrival) {
	w.arrived += 2
	w.arriveAs(arrivals, firstArrived+w.arrived-2, w.randOf(&arrivals[0]))
}

func (w *world) arriveAs(arrivals []workload.Arrival, order events.Order, rand random.Source) {
	a := &arrivals[0]
	if a.Marks&workload.Expiry != 0 {
		w.expireRow(a.Key)
		return
	}
	if a.Marks&workload.Rogue != 0 {
		w.writeAside(a.Key, a.Op)
		return
	}
	w.requestOf(arrivals, order, rand).attemptRequest()
}

func (w *world) requestOf(arrivals []workload.Arrival, order events.Order, rand random.Source) *task {
	a := &arrivals[0]
	t := w.newRequest(a.Key, a.Op, a.Stream, routeOf(a), w.meter.Tally(int(a.Stream)), w.now, order, rand)
	t.readBack, t.unlucky = a.Marks&workload.ReadBack != 0, uint8(a.Marks/workload.FirstLost)
	if a.More > 0 {
		t.batch = newBatch(arrivals[:a.More+1])
	}
	t.tally.Arrive()
	return t
}

// routeOf widens an arrival's Route, so that thousands of instances get even shares.
func routeOf(a *workload.Arrival) uint32 { return uint32(a.Route)<<16 | uint32(uint16(a.At)) }

func (w *world) newRequest(key rows.Key, op rows.Op, lane uint16, route uint32, tally *measure.Tally, arrived time.Duration, order events.Order, rand random.Source) *task {
	t := w.newTask(key, order, rand)
	t.request = request{}
	t.op, t.lane, t.route, t.tally = op, lane, route, tally
	t.arrived, t.since, t.Caller.Began = arrived, arrived, arrived
	return t
}

// startRequest begins a retry or a read-back, or goes on with a request that waited for its
// instance or a worker.
func (t *task) startRequest() {
	switch {
	case t.placed:
		t.begin()
	case t.attempted:
		t.place()
	case t.tally == nil:
		t.tally, t.arrived, t.Caller.Began = t.w.meter.Tally(int(t.lane)), t.now, t.now
		t.tally.Arrive()
		fallthrough
	default:
		t.attemptRequest()
	}
}

func (t *task) attemptRequest() {
	w := t.w
	t.attempted, t.attended, t.deadline = true, true, t.now+w.System.App.Timeout
	t.Caller.Low = w.streams[t.lane].low
	w.inFlight++
	if t.op != rows.Read {
		t.message.Write = w.truth.Begin(t.message.Key, t.op, int(t.lane), t.arrived)
		t.tally.Keep() // its handler may send queries after its client has left
	}
	t.place()
}

// begin runs the request on the instance where it was placed.
func (t *task) begin() {
	if t.batch != nil && !t.part {
		t.fanOut()
		return
	}
	t.w.observeStart(t)
	t.run()
}

// endRequest is called when the handler has returned, or will never run.
func (t *task) endRequest(value rows.Value, err error) {
	w := t.w
	if t.attended {
		t.answer(value, err)
	}
	if t.op != rows.Read {
		w.truth.Release(t.message.Value.Version)
		t.tally.Drop()
	}
	if !t.part {
		w.inFlight--
	}
	t.leaveInstance()
	t.release()
}

// timeOut gives the client its error, and stops the handler if it is one that stops.
func (t *task) timeOut() {
	w := t.w
	t.now = w.now
	stops := t.op == rows.Read || w.System.App.CancelWrites
	if stops && t.state == unstarted {
		t.endRequest(rows.Value{}, calls.ErrTimeout)
		return
	}
	t.answer(rows.Value{}, calls.ErrTimeout)
	if t.stopped = stops; !stops {
		return
	}
	switch t.state {
	case querying:
		w.db.abandon(t)
		t.interrupt(calls.ErrTimeout)
	case sleeping, retrying, awaiting:
		t.interrupt(calls.ErrTimeout)
	}
}

// answer ends the attempt for its client.
func (t *task) answer(value rows.Value, err error) {
	w := t.w
	t.attended, t.deadline = false, never
	if t.op == rows.Read && err == nil && t.batch == nil {
		w.observeAnswer(t, value, nil, true)
		t.close(false, w.truth.CountRead(t.tally, t.message.Key, value, t.arrived, t.own), true)
		return
	}
	failed := err != nil && (t.op == rows.Read || !errors.Is(err, calls.ErrSoldOut))
	retries := failed && !t.part && int(t.attempt) < t.mostRetries()
	w.observeAnswer(t, value, err, !retries)
	var verdict measure.Verdict
	switch {
	case t.op != rows.Read:
		w.truth.Answer(t.tally, t.message.Value.Version, t.now, err == nil)
	case !failed && t.part:
		verdict = w.truth.Judge(measure.Read{Key: t.message.Key, Value: value, Began: t.arrived, Own: t.own})
	}
	switch {
	case t.part:
		t.batch.endPart(t, verdict, failed)
		return
	case retries:
		t.retry()
		return
	case t.batch != nil:
		verdict.Unreal = t.batch.count(w, t.tally)
	case t.op == rows.Read:
		t.tally.FailReads(1)
	}
	t.close(failed, verdict.Flawed(), err == nil)
}

// mostRetries is the scenario's, but for an insert before 0s. That is tried until it succeeds, or the
// table would have lost rows for as long as writes have been failing.
func (t *task) mostRetries() int {
	if t.op == rows.Insert && t.now < 0 {
		return max(t.w.System.App.Retries, maxDoublings)
	}
	return t.w.System.App.Retries
}

// close counts the request, and lets its client go on.
func (t *task) close(failed, flawed, acknowledged bool) {
	t.tally.Answer(t.op != rows.Read, max(t.now, t.w.wall)-t.arrived, failed, flawed)
	if t.looping || t.readBack {
		t.followUp(acknowledged)
	}
}

// retry tries again after a wait that doubles each time, and is spread by half either way.
func (t *task) retry() {
	w := t.w
	next := t.successor()
	next.attempt++
	next.Caller.Began, next.Caller.WroteAt, next.Caller.Wrote = t.arrived, t.Caller.WroteAt, t.Caller.Wrote
	if t.batch != nil {
		next.batch = &batch{keys: t.batch.keys}
	}
	backoff := float64(w.System.App.Backoff) * float64(int64(1)<<min(t.attempt, maxDoublings)) * (0.5 + t.rand.Float())
	next.wait(unstarted, t.now+time.Duration(min(backoff, float64(never/2))), taskStarts)
}

const maxDoublings = 10

// successor returns a task for the same client, on whatever instance chance picks.
func (t *task) successor() *task {
	next := t.w.newTask(t.message.Key, t.w.nextOrder(), t.rand.Fork())
	next.request, next.since = t.request, t.since
	next.deadline, next.route = never, uint32(next.rand.Uint64())
	return next
}

// shortestCycle keeps a closed loop whose answers take no time from stopping the clock.
const shortestCycle = 100 * time.Microsecond

// followUp starts what the client does once it has its answer.
func (t *task) followUp(succeeded bool) {
	w, s := t.w, &t.w.streams[t.lane]
	if at := t.now + s.ReadBack.After; t.readBack && succeeded && at < w.Duration {
		next := t.successor()
		next.tally, next.attempt, next.op, next.readBack, next.own = nil, 0, rows.Read, false, t.message.Value.Version
		next.Caller.WroteAt, next.Caller.Wrote = t.now, true
		if w.System.App.Routing == "sticky" {
			next.instance = t.instance
		}
		next.wait(unstarted, at, taskStarts)
	} else if t.looping {
		w.askAt(t.client, max(t.now+w.generator.Think(int(t.lane), &w.clients[t.client].rand), t.arrived+shortestCycle))
	}
}

func (w *world) askAt(id uint32, at time.Duration) {
	if c := &w.clients[id]; at < w.streams[c.stream].to {
		w.schedule(at, c.order, clientAsks, id, 0)
	}
}

func (w *world) askAgain(id uint32) {
	c := &w.clients[id]
	if w.scratch = w.generator.Request(c.stream, w.now, w.scratch[:0]); len(w.scratch) > 0 {
		t := w.requestOf(w.scratch, w.nextOrder(), c.rand.Fork())
		t.looping, t.client = true, id
		t.attemptRequest()
	}
}

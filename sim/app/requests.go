package app

// This file is a request as its client sees it: its attempts, its timeout and its answer.

import (
	"errors"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/oracle"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/workload"
)

// request is the client's side of a task. It passes from one attempt to the next.
type request struct {
	tally    *measure.Tally // nil until it arrives
	arrived  time.Duration
	deadline time.Duration // of this attempt
	own      rows.Version  // the write that it reads back
	ownRow   rows.Key      // that write's row
	batch    *batch        // of a read of several keys, and of each of its parts
	client   uint32        // of a closed loop
	route    uint32        // picks the instance
	stream   uint16
	op       rows.Op
	attempt  uint8
	unlucky  uint8 // in a drawn history, a bit for each of its coming commands that may be lost
	readBack bool  // the client then reads the row
	looping  bool  // the client then thinks, and asks again
	part     bool  // it is one key of the batch
}

// requestOf returns the request that the first of the arrivals begins.
func (a *App) requestOf(arrivals []workload.Arrival, order engine.Order, rand random.Source) *task {
	first := &arrivals[0]
	t := a.newRequest(first.Key, first.Op, first.Stream, routeOf(first), a.tally(first.Stream), a.engine.Now, order, rand)
	t.readBack, t.unlucky = first.Marks&workload.ReadBack != 0, uint8(first.Marks/workload.FirstLost)
	if first.More > 0 {
		t.batch = a.newBatch(arrivals[:first.More+1])
	}
	t.tally.Arrive()
	return t
}

// routeOf widens an arrival's Route, so that thousands of instances get even shares.
func routeOf(a *workload.Arrival) uint32 { return uint32(a.Route)<<16 | uint32(uint16(a.At)) }

func (a *App) newRequest(key rows.Key, op rows.Op, stream uint16, route uint32, tally *measure.Tally, arrived time.Duration, order engine.Order, rand random.Source) *task {
	t := a.newTask(key, order, rand)
	t.request = request{}
	t.op, t.stream, t.route, t.tally = op, stream, route, tally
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
	case t.app.config.Conditions.RegionDown.On() && len(t.app.service.up.regions) > 0:
		t.changeRegion()
	case t.tally == nil:
		t.tally, t.arrived, t.Caller.Began = t.app.tally(t.stream), t.now, t.now
		t.tally.Arrive()
		fallthrough
	default:
		t.attemptRequest()
	}
}

// changeRegion hands on a retry or a read-back whose region has gone down while its client waited.
func (t *task) changeRegion() {
	next := t.successor()
	next.Caller.Began, next.Caller.WroteAt, next.Caller.Wrote = t.Caller.Began, t.Caller.WroteAt, t.Caller.Wrote
	t.release()
	next.startRequest()
}

func (t *task) attemptRequest() {
	a := t.app
	t.attempted, t.attended, t.deadline = true, true, t.now+a.config.Timeout
	t.Caller.Low = a.low[t.stream]
	a.inFlight += t.keys()
	t.earnRetries()
	if t.op != rows.Read {
		t.message.Write = a.beginWrite(t.message.Key, t.op, t.stream, t.arrived)
		t.tally.Keep() // its handler may send queries after its client has left
	}
	t.place()
}

// begin runs the request on the instance where it was placed.
func (t *task) begin() {
	if t.batch != nil && !t.part {
		t.fanOut(t.batch)
		return
	}
	t.observeStart()
	t.run()
}

// endRequest is called when the handler has returned, or will never run.
func (t *task) endRequest(value rows.Value, err error) {
	a := t.app
	if t.attended {
		t.answer(value, err)
	}
	if t.op != rows.Read {
		a.oracle.Release(t.message.Value.Version)
		t.tally.Drop()
	}
	if !t.part {
		a.inFlight -= t.keys()
	}
	t.leaveInstance()
	t.release()
}

// timeOut gives the client its error, and stops the handler if it is one that stops.
func (t *task) timeOut() {
	if t.now = t.app.engine.Now; t.poll != 0 {
		t.wakePoll()
	}
	stops := t.op == rows.Read || t.app.config.CancelWrites
	if stops && t.state == unstarted {
		t.endRequest(rows.Value{}, calls.ErrTimeout)
		return
	}
	t.answer(rows.Value{}, calls.ErrTimeout)
	if !stops {
		return
	}
	if t.pages != nil {
		t.pages.stopPages()
	}
	t.stop()
}

// stop lets a handler start nothing more, and ends its wait if that could be long.
func (t *task) stop() {
	t.stopped = true
	switch t.state {
	case querying:
		t.abandonQuery()
		t.interrupt(calls.ErrTimeout)
	case sleeping, retrying, awaiting:
		t.interrupt(calls.ErrTimeout)
	}
}

// answer ends the attempt for its client.
func (t *task) answer(value rows.Value, err error) {
	a := t.app
	t.attended, t.deadline = false, never
	if t.op == rows.Read && err == nil && t.batch == nil {
		if t.observeAnswer(value, nil, true); t.members == nil {
			t.close(false, a.oracle.CountRead(t.tally, t.message.Key, value, t.arrived, t.own, a.stores.Region), true)
		} else {
			t.close(false, a.oracle.CountAlone(t.tally, t.judge(value)), true)
		}
		return
	}
	failed := err != nil && (t.op == rows.Read || !errors.Is(err, calls.ErrSoldOut))
	retries := failed && !t.part && t.takeRetry()
	t.observeAnswer(value, err, !retries)
	var verdict oracle.Verdict
	switch {
	case t.op != rows.Read:
		a.answerWrite(t.tally, t.message.Value.Version, err == nil)
	case !failed && t.part:
		verdict = t.judge(value)
	}
	switch {
	case t.part:
		t.batch.endPart(t, verdict, failed)
		return
	case retries:
		t.retry()
		return
	case t.batch != nil:
		verdict.Unreal = t.batch.count(a.oracle, t.tally)
	case t.op == rows.Read:
		t.tally.FailReads(1)
	}
	t.close(failed, verdict.Flawed(), err == nil)
}

// judge returns the verdict on a read's answer, with those on its page's members.
func (t *task) judge(value rows.Value) oracle.Verdict {
	verdict := t.app.oracle.Judge(oracle.Read{Key: t.message.Key, Value: value, Began: t.arrived, Own: t.own, Region: t.app.stores.Region})
	if t.members != nil {
		for i := range t.members.verdicts {
			verdict.Add(&t.members.verdicts[i])
		}
	}
	return verdict
}

// close counts the request, and lets its client go on.
func (t *task) close(failed, flawed, acknowledged bool) {
	t.tally.Answer(t.op != rows.Read, max(t.now, t.app.Wall)-t.arrived, failed, flawed)
	if t.batch != nil {
		t.app.service.batchedKeys -= int64(len(t.batch.keys))
	}
	if t.looping || t.readBack {
		t.followUp(acknowledged)
	}
}

// successor returns a task for the same client, on whatever instance chance picks. It stays in the region unless that is down.
func (t *task) successor() *task {
	next := t.app.service.serving(t.app, random.Mix(uint64(t.route))).newTask(t.message.Key, t.app.engine.NextOrder(), t.rand.Fork())
	next.request, next.since = t.request, t.since
	next.deadline, next.route = never, uint32(next.rand.Uint64())
	return next
}

// followUp starts what the client does once it has its answer.
func (t *task) followUp(succeeded bool) {
	a := t.app
	readBack := &a.config.Streams[t.stream].ReadBack
	key, reads := t.message.Key, t.readBack && succeeded && t.now+readBack.After < a.config.Duration
	if reads && readBack.Data != "" {
		key, reads = t.changedPage(workload.IndexOf(a.config.Data, readBack.Data))
	}
	if reads {
		next := t.successor()
		next.tally, next.attempt, next.op, next.readBack, next.own = nil, 0, rows.Read, false, t.message.Value.Version
		if key != t.message.Key {
			// The oracle knows the write under its row, and a page only by the version that it got.
			next.message.Key, next.kind, next.own, next.ownRow = key, next.app.Kinds[key.Data()], t.pages.version, t.message.Key
		}
		next.Caller.WroteAt, next.Caller.Wrote = t.now, true
		if a.config.Routing == "sticky" && next.app == a {
			next.instance = t.instance
		}
		next.wait(unstarted, t.now+readBack.After, next.app.events.requestStarts)
	} else if t.looping {
		t.think()
	}
}

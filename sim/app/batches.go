package app

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/oracle"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/workload"
)

// batch is one attempt at a read of several keys. Each key has a handler of its own, and their
// first commands to one node share a round trip, as a client's multi-get does.
type batch struct {
	keys     []rows.Key
	whole    ref
	token    uint32 // of the whole, for an observer
	left     int
	verdicts []oracle.Verdict // of the keys that were answered
	end      time.Duration

	shares   bool  // its misses share a query
	inRound  int   // keys that may still join that query
	held     []ref // those that have
	roundEnd time.Duration
}

func (a *App) newBatch(arrivals []workload.Arrival) *batch {
	a.service.batchedKeys += int64(len(arrivals))
	b := &batch{keys: make([]rows.Key, len(arrivals)), shares: a.Kinds[arrivals[0].Key.Data()].SharesQueries}
	for i, arrival := range arrivals {
		b.keys[i] = arrival.Key
	}
	return b
}

// keys returns how many requests an attempt counts as against app.max_in_flight.
func (t *task) keys() int64 {
	if t.batch == nil {
		return t.kind.keysPerRead
	}
	return t.kind.keysPerRead * int64(len(t.batch.keys))
}

func (t *task) fanOut(b *batch) {
	a := t.app
	b.whole, b.token, b.left, b.end = t.ref(), t.Caller.Token, len(b.keys), t.now
	b.verdicts = make([]oracle.Verdict, 0, len(b.keys))
	whole, instance, caller, rand := t.request, t.instance, t.Caller, t.rand.Fork()
	// From here on the parts meet the deadline, and the whole ends with the last of them.
	t.state, t.deadline = running, never
	orders := make([]engine.Order, len(b.keys))
	for i := range orders {
		orders[i] = a.engine.NextOrder()
	}
	t.order = a.engine.NextOrder()                                                  // so that it ends after its parts
	shares := func(key rows.Key) bool { return b.shares && !a.db.Rows.IsPage(key) } // a page takes a query of its own
	for _, key := range b.keys {
		if shares(key) {
			b.inRound++
		}
	}
	whole.batch, b.roundEnd = b, t.now
	a.cache.Together(func() {
		for i, key := range b.keys {
			part := a.newTask(key, orders[i], rand.Fork())
			part.request, part.instance = whole, instance
			part.part, part.looping, part.attempted, part.attended = true, false, true, true
			part.Caller.Low, part.Caller.Began = caller.Low, caller.Began
			if part.inRound = shares(key); whole.own != 0 && key != whole.ownRow && a.pages.Position(key, whole.ownRow) < 0 {
				part.own = 0
			}
			part.place()
		}
	})
}

func (b *batch) endPart(part *task, verdict oracle.Verdict, failed bool) {
	if !failed {
		b.verdicts = append(b.verdicts, verdict)
	}
	if b.end = max(b.end, part.now); part.inRound {
		part.leaveRound()
	}
	b.left--
	whole := part.app.deref(b.whole)
	if b.left > 0 || whole == nil {
		return
	}
	whole.wait(running, b.end, part.app.events.batchEnds)
}

func (t *task) endBatch() {
	if t.members != nil {
		t.endMembers()
		return
	}
	var err error
	if len(t.batch.verdicts) < len(t.batch.keys) {
		err = calls.ErrRefused
	}
	t.endRequest(rows.Value{}, err)
}

// count scores every key, and reports whether any answer was flawed.
func (b *batch) count(o *oracle.Oracle, tally *measure.Tally) (flawed bool) {
	for _, verdict := range b.verdicts {
		flawed = flawed || verdict.Flawed()
	}
	good := !flawed && len(b.verdicts) == len(b.keys)
	for _, verdict := range b.verdicts {
		o.Count(tally, verdict, &good)
	}
	tally.FailReads(len(b.keys) - len(b.verdicts))
	return flawed
}

package sim

// Most requests are reads that the first lookup answers. Where no part of the strategy wraps that
// lookup, the runtime sends it itself, and a read becomes a task only if its handler has something
// to decide. No figure depends on which way a read goes.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/tape"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/workload"
)

// lookup is a read on its way to the shared cache.
type lookup struct {
	key           rows.Key
	arrived, trip time.Duration
	tally         *measure.Tally
	node          *node
	instance      *instance
	route         uint32
	likelySlot    uint32
	lane          uint16
}

// mayLookUp reports whether an arrival for a plain strategy can go without a task for now.
func (w *world) mayLookUp(a *workload.Arrival) bool {
	return a.Op == rows.Read && a.More|uint16(a.Marks) == 0 && w.inFlight < int64(w.System.App.MaxInFlight) && (w.Watch == nil || !w.Watch.Follows(a.At))
}

func (w *world) sendLookup(a *workload.Arrival, likelySlot uint32) {
	c := &w.cache
	id := c.lookups.Take()
	// Field by field: the processor stalls on copying a struct that was just written.
	l := c.lookups.At(id)
	l.key, l.arrived, l.lane, l.route, l.likelySlot = a.Key, a.At, a.Stream, routeOf(a), likelySlot
	l.tally, l.instance = w.meter.Tally(int(a.Stream)), w.pick(l.route)
	l.tally.Arrive()
	l.instance.requests++
	w.inFlight++
	w.operations++
	if l.node = c.only; l.node == nil {
		l.node = c.route(a.Key, true)
	}
	if l.trip = l.node.roundTrip(a.At); l.trip/2 > c.patience {
		c.lookups.Give(id)
		c.dispatch(w.promote(l))
		return
	}
	w.schedule(a.At+l.trip/2, lookupArrives, id, 0)
}

func (w *world) serveLookup(id uint32) {
	c := &w.cache
	l := c.lookups.At(id)
	c.lookups.Give(id)
	n, leg := l.node, l.trip-l.trip/2
	if n.troubled || n.overwhelmed() {
		c.serve(w.promote(l))
		return
	}
	slot := l.likelySlot
	e := n.entries.Try(slot)
	if e == nil || e.key != l.key || e.state == 0 || e.expires <= w.now {
		slot = n.find(l.key)
		e = n.entries.Try(slot)
	}
	if e == nil || e.state&filled == 0 {
		t := w.promote(l)
		answer := t.Record()
		w.observeCall(t, n.name, answer)
		back := leg + n.work(1, 0)
		if !t.kind.PlainLoad || back-l.arrived > c.patience || back == w.now {
			c.reply(t, answer, back)
			return
		}
		// All that its handler would do now is ask for the row.
		t.PresumeRead(l.key)
		w.operations++
		t.wait(running, back, callIsDue)
		return
	}
	n.touch(slot, e)
	latency := leg + n.work(1, e.value.Size()) - l.arrived
	if latency > c.patience || !plainHit(e.value) {
		t := w.promote(l)
		answer := t.Record()
		answer.Value, answer.Found = e.value.From(rows.FromCache), true
		w.observeCall(t, n.name, answer)
		c.reply(t, answer, l.arrived+latency)
		return
	}
	l.tally.Answer(false, latency, false, w.truth.CountHit(l.tally, e.copy, l.arrived))
	l.instance.requests--
	w.inFlight--
}

// plainHit reports whether a cached value is the answer to a read, with nothing for a handler to decide.
func plainHit(v rows.Value) bool {
	return !v.Has(^rows.Flag(0)) && v.Fresh == 0 && v.Version.Committed()
}

// promote returns the task that the read would be by now, had its handler sent the lookup.
func (w *world) promote(l *lookup) *task {
	t := w.newRequest(l.key, rows.Read, l.lane, l.route, l.tally, l.arrived)
	t.attempted, t.attended, t.placed, t.deadline = true, true, true, l.arrived+w.System.App.Timeout
	t.instance, t.Caller.Instance, t.Caller.Low = l.instance, l.instance.index, w.streams[l.lane].low
	t.node, t.sentAt, t.trip = l.node, l.arrived, l.trip
	t.Presume(tape.Get, l.key)
	return t
}

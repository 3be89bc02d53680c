package sim

// Most requests are reads that the first lookup answers. Where no part of the strategy wraps that
// lookup, the runtime sends it itself, and a read becomes a task only if its handler has something
// to decide. No figure depends on which way a read goes.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/events"
)

// lookup is a read on its way to the shared cache.
type lookup struct {
	key           rows.Key
	arrived, trip time.Duration
	tally         *measure.Tally // nil once it is over
	node          *node
	order         events.Order
	rand          random.Source
	route         uint32
	likelySlot    uint32
	lane          uint16
}

// sendLookups sends the lookups of a window, each as of its own arrival.
func (w *world) sendLookups(win *window) {
	c, count := &w.cache, win.lookupCount
	ids, tallies := c.lookups.TakeMany(count), w.meter.Tallies()
	// Field by field: the processor stalls on copying a struct that was just written.
	for nth, i := range win.lookups[:count] {
		a, l := &win.arrivals[i], c.lookups.At(ids[nth])
		l.key = a.Key
		l.arrived = a.At
		l.order = win.first + 2*events.Order(i)
		l.rand = w.randOf(a)
		l.lane = a.Stream
		l.route = routeOf(a)
		l.likelySlot = win.likelySlots[i]
		l.tally, l.node = &tallies[a.Stream], win.nodes[i]
		l.tally.Arrive()
	}
	detours := c.bypassed > 0 || c.Replicas > 0
	for _, id := range ids {
		l := c.lookups.At(id)
		if detours {
			l.node = c.route(l.key, true, &l.rand)
		}
		if l.trip = l.node.roundTrip(l.arrived, &l.rand); l.trip>>1 > c.patience || l.trip>>1 == 0 {
			w.schedule(l.arrived, lastOrder, lookupStrays, id, 0)
		} else {
			w.schedule(l.arrived+l.trip>>1, l.order, lookupArrives, id, 0)
		}
	}
	w.inFlight += int64(count)
	w.operations += int64(count)
}

func (w *world) serveLookup(id uint32) {
	c := &w.cache
	l := c.lookups.At(id)
	n, leg := l.node, l.trip-l.trip>>1
	if n.troubled || n.health.timeouts > 0 || n.overwhelmed() || w.Observe != nil && w.follows(l.arrived) {
		c.serve(w.promote(id))
		return
	}
	slot := l.likelySlot
	e := n.entries.Try(slot)
	if e == nil || e.key != l.key || e.state == 0 || e.expires <= w.now {
		slot = n.find(l.key)
		e = n.entries.Try(slot)
	}
	if w.note(w.now, l.order, uint64(l.key)); e == nil || e.state&filled == 0 {
		w.miss(w.promote(id), leg+n.work(1, 0))
		return
	}
	n.touch(slot, e)
	latency := leg + n.work(1, e.value.Size()) - l.arrived
	if latency > c.patience || l.arrived+latency >= w.aheadUntil || !plainHit(e.value) {
		t := w.promote(id)
		answer := t.Record()
		answer.Value, answer.Found = e.value.From(rows.FromCache), true
		w.observeCall(t, n.name, answer)
		c.reply(t, answer, t.arrived+latency)
		return
	}
	w.note(l.arrived+latency, l.order, uint64(rows.FromCache))
	w.truth.AnswerHit(l.tally, e.copy, l.arrived, latency)
	l.tally = nil
	c.lookups.Give(id)
	w.inFlight--
}

// miss tells a read that the cache has nothing, by an answer that is back at the given instant.
func (w *world) miss(t *task, back time.Duration) {
	answer := t.Record()
	w.observeCall(t, t.node.name, answer)
	if !t.kind.PlainLoad || back-t.arrived > w.cache.patience || back == w.now {
		w.cache.reply(t, answer, back)
		return
	}
	// All that its handler would do now is ask for the row.
	t.AssumeRead(t.message.Key)
	w.operations++
	t.wait(running, back, queryIsDue)
}

// plainHit reports whether a cached value is the answer to a read, with nothing for a handler to decide.
func plainHit(v rows.Value) bool {
	return !v.Has(^rows.Flag(0)) && v.Fresh == 0 && v.Version.Committed()
}

// promote replaces a lookup by the task that the read would be by now, had its handler sent it.
func (w *world) promote(id uint32) *task {
	l := w.cache.lookups.At(id)
	t := w.newRequest(l.key, rows.Read, l.lane, l.route, l.tally, l.arrived, l.order, l.rand)
	t.attempted, t.attended, t.placed, t.deadline = true, true, true, l.arrived+w.System.App.Timeout
	t.instance = w.pick(l.route)
	t.instance.requests++
	t.Caller.Instance, t.Caller.Low = t.instance.index, w.streams[l.lane].low
	t.node, t.sentAt, t.trip = l.node, l.arrived, l.trip
	t.Assume(calls.Get, l.key)
	l.tally = nil
	w.cache.lookups.Give(id)
	return t
}

package app

// Most requests are reads that the first look in the cache answers. Where no part of the strategy wraps
// that lookup, the service sends it by itself, and a read becomes a task only if its handler has
// something to decide. The events are the same either way.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache"
	"github.com/cachedrill/cachedrill/sim/engine"
)

// lookup is a read on its way to the shared cache.
type lookup struct {
	key           rows.Key
	arrived, trip time.Duration
	tally         *measure.Tally
	node          *cache.Node
	order         engine.Order
	rand          random.Source
	route         uint32
	likelySlot    uint32
	stream        uint16
}

// sendLookups sends the lookups of a window, each as of its own arrival.
func (a *App) sendLookups(win *window) {
	count, detours := win.lookupCount, a.cache.Detours()
	ids, tallies := a.lookups.TakeMany(count), a.meter.Tallies()[a.firstStream:]
	// Field by field: the processor stalls on copying a struct that was just written.
	for nth, i := range win.lookups[:count] {
		arrival, l := &win.arrivals[i], a.lookups.At(ids[nth])
		l.key = arrival.Key
		l.arrived = arrival.At
		l.order = win.orderOf(i)
		l.rand = a.randOf(arrival)
		l.stream = arrival.Stream
		l.route = routeOf(arrival)
		l.likelySlot = win.likelySlots[i]
		l.tally, l.node = &tallies[arrival.Stream], win.nodes[i]
		if l.tally.Arrive(); detours {
			l.node = a.cache.Route(l.key, true, &l.rand)
		}
		// One that takes no time must come after all else of its instant, as its arrival does.
		if l.trip = l.node.RoundTrip(l.arrived, &l.rand); l.trip>>1 > a.patience || l.trip>>1 == 0 {
			a.engine.Schedule(l.arrived, engine.LastOrder, a.events.lookupStrays, ids[nth], 0)
		} else {
			a.engine.Schedule(l.arrived+l.trip>>1, l.order, a.events.lookupArrives, ids[nth], 0)
		}
	}
	a.inFlight += int64(count)
	a.Operations += int64(count)
}

func (a *App) serveLookup(id, _ uint32) {
	e, l := a.engine, a.lookups.At(id)
	n, leg := l.node, l.trip-l.trip>>1
	if !n.Healthy() || a.tap.Follows(l.arrived) {
		a.promote(id).commandArrives()
		return
	}
	e.Note(e.Now, l.order, uint64(l.key))
	entry := n.Read(l.key, l.likelySlot)
	if entry == nil {
		a.promote(id).missed(n.Work(1, 0))
		return
	}
	done := n.Work(1, entry.Value.Size())
	back := done + leg
	if back-l.arrived > a.patience || back >= a.aheadUntil || !entry.Value.Plain() {
		a.promote(id).found(calls.Answer{Value: entry.Value.From(rows.FromCache), Found: true}, done)
		return
	}
	e.Note(back, l.order, uint64(rows.FromCache))
	a.oracle.AnswerHit(l.tally, entry.Copy, l.arrived, back-l.arrived)
	a.lookups.Give(id)
	a.inFlight--
}

// found hands a lookup's answer to its handler, given when the node was done with it.
func (t *task) found(answer calls.Answer, done time.Duration) {
	x := &t.exchange
	x.Answer, x.Items = answer, nil
	t.Served(x.Node, &t.Call.Command, &x.Answer)
	t.app.cache.Finish(x, done)
}

// missed is found for a lookup that found nothing. Most handlers would now only ask for the row, so it does that for them.
func (t *task) missed(done time.Duration) {
	a, x := t.app, &t.exchange
	back := done + x.Trip - x.Trip>>1
	if !t.kind.PlainLoad || back-t.arrived > a.patience || back == t.now || a.tap.Watches(t.message.Key) {
		t.found(calls.Answer{}, done)
		return
	}
	t.Record()
	t.AssumeRead(t.message.Key)
	a.Operations++
	t.wait(running, back, a.events.callIsDue)
}

// promote replaces a lookup by the task that the read would be by now, had its handler sent it.
func (a *App) promote(id uint32) *task {
	l := a.lookups.At(id)
	t := a.newRequest(l.key, rows.Read, l.stream, l.route, l.tally, l.arrived, l.order, l.rand)
	t.attempted, t.attended, t.placed, t.deadline = true, true, true, l.arrived+a.config.Timeout
	t.instance = a.pick(l.route)
	t.instance.requests++
	t.Caller.Instance, t.Caller.Low = t.instance.index, a.low[l.stream]
	x := &t.exchange
	x.Server, x.Instance, x.Node, x.SentAt, x.Trip, x.Riding = nil, t.instance.index, l.node, l.arrived, l.trip, false
	t.Assume(calls.Get, l.key)
	a.lookups.Give(id)
	return t
}

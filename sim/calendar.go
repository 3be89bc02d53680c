package sim

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/sim/events"
)

// eventKind says what an event's id names, and what is due.
type eventKind uint8

const (
	lookupArrives eventKind = iota
	queryIsDue              // the clock has caught up with a task that asks for its row
	queryEnds
	commandArrives // a task's command reaches its cache node
	lookupStrays   // a lookup is sent that nobody will wait for
	callIsDue      // the clock has caught up with a task's call
	answerArrives  // a task's handler can go on
	waitIsOver     // a task's sleep or patience ends
	taskStarts
	batchEnds
	clientLeaves // a task's deadline; stamped with its token
	clientAsks   // one of a closed loop's
	replicaApplies
	foreignQueryIsDue
	callbackIsDue
)

const stampMask = 1<<24 - 1

// Events of one instant go by their Order: callbacks first, then what the service started, then arrivals,
// each in the order in which they were made. An even Order leaves the next one free for its deadline.
const (
	firstStarted events.Order = 1 << 62
	firstArrived events.Order = 1 << 63
	lastOrder    events.Order = 1<<64 - 1
)

func (w *world) nextOrder() events.Order {
	w.started += 2
	return firstStarted + w.started
}

// note adds an event to the checksum. It is a sum, so that a short cut may tell of an event early.
func (w *world) note(at time.Duration, order events.Order, what uint64) {
	if w.checksummed {
		w.checksum += random.Mix(random.Mix(random.Mix(uint64(at))+uint64(order)) + what)
	}
}

func (w *world) schedule(at time.Duration, order events.Order, kind eventKind, id, stamp uint32) {
	w.calendar.Push(at, order, events.Event(id)<<32|events.Event(stamp&stampMask)<<8|events.Event(kind))
}

// runUntil handles every event up to an instant, and moves the clock there.
func (w *world) runUntil(limit time.Duration) {
	for at, event := range w.calendar.Due(limit) {
		w.now = at
		switch id := uint32(event >> 32); eventKind(event) {
		case lookupArrives:
			w.serveLookup(id)
		case queryEnds:
			w.db.end(id)
		case queryIsDue:
			if t := w.awaiting(event); t != nil {
				t.now = at
				w.db.ask(t)
			}
		case commandArrives:
			if t := w.awaiting(event); t != nil {
				w.cache.serve(t)
			}
		case answerArrives:
			if t := w.awaiting(event); t != nil {
				t.now = at
				t.run()
			}
		default:
			w.handle(event)
		}
	}
	w.now = limit
}

// awaiting returns the task that an event is for, or nil if it has stopped waiting for it.
func (w *world) awaiting(event events.Event) *task {
	if t := w.tasks.all[event>>32]; t.turn&stampMask == stampOf(event) {
		return t
	}
	return nil
}

func stampOf(event events.Event) uint32 { return uint32(event) >> 8 }

// handle takes the rarer kinds of event, which keeps runUntil small
// enough for the calendar's loop to be inlined.
func (w *world) handle(event events.Event) {
	switch kind, id := eventKind(event), uint32(event>>32); kind {
	case callIsDue, waitIsOver, taskStarts, batchEnds:
		if t := w.awaiting(event); t != nil {
			t.proceed(kind)
		}
	case lookupStrays:
		w.cache.dispatch(w.promote(id))
	case clientLeaves:
		if t := w.tasks.all[id]; t.attended && t.deadline == w.now && t.Caller.Token&stampMask == stampOf(event) {
			t.timeOut()
		}
	case clientAsks:
		w.askAgain(id)
	case replicaApplies:
		w.cache.nodes[id].applyReplicated()
	case foreignQueryIsDue:
		w.db.sendForeign()
	case callbackIsDue:
		run := *w.callbacks.At(id)
		w.callbacks.Give(id)
		w.callbackTimes.DropFirst()
		run()
	}
}

// at runs a function at an instant. It allocates, so it is for what happens rarely.
// A window of arrivals ends before the next callback, so a request must not set one.
func (w *world) at(instant time.Duration, run func()) {
	w.callbackTimes.Add(instant)
	id := w.callbacks.Take()
	*w.callbacks.At(id) = run
	w.callbacksMade++
	w.schedule(instant, w.callbacksMade, callbackIsDue, id, 0)
}

// promise is at, for work that the end of the run waits for.
func (w *world) promise(instant time.Duration, run func()) {
	w.promised++
	w.at(instant, func() {
		w.promised--
		run()
	})
}

// Package engine is what every part of a simulation shares: the clock, the calendar of events, and the
// seed that all draws come from. It knows nothing of caches.
package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/sim/engine/events"
)

// Engine runs one simulation. One goroutine owns it.
type Engine struct {
	Now  time.Duration
	Seed uint64
	// Instant makes everything take no time, to set a run up.
	Instant bool
	// Reference tells every part to take no short cut.
	Reference bool
	// Checksum, unless nil, digests the events that Note is told of.
	Checksum *uint64

	ctx      context.Context
	calendar *events.Queue
	handlers []Handler
	loaders  []Loader // by kind, like the handlers; most are nil
	loaded   uint32   // keeps their loads from being optimised away
	started  Order

	callback      Kind
	callbacks     flat.Pool[func()]
	callbackTimes events.Instants
	changeTimes   events.Instants // of the callbacks that are not chores
	callbacksMade Order
	promised      int
}

// Handler takes one kind of event. The id and the stamp are those that it was scheduled with.
type Handler func(id, stamp uint32)

// Loader loads the memory that an event will need, and returns any sum of it. It changes nothing.
type Loader func(id uint32) uint32

// Kind names a registered Handler.
type Kind uint16

// An event is packed as its id, its stamp and its kind, from the top. Each region registers its own kinds.
const (
	kindBits  = 10
	stampBits = 24
	kindMask  = 1<<kindBits - 1
)

// StampMask is the part of a stamp that an event keeps.
const StampMask = 1<<stampBits - 1

// Order decides among the events of one instant: callbacks go first, then what the service started, then
// arrivals, each in the order in which they were made. Every Order is even, so that the one after it is
// free for its owner's deadline.
type Order = events.Order

// The first Order of all that the service starts, the first of all arrivals, and one that comes after all.
const (
	firstStarted Order = 1 << 62
	FirstArrived Order = 1 << 63
	LastOrder    Order = 1<<64 - 1
)

// New returns an engine. Its clock must be started before anything is scheduled.
func New(ctx context.Context, seed uint64) *Engine {
	e := &Engine{ctx: ctx, Seed: seed}
	e.callback = e.Register(e.runCallback)
	return e
}

// Start sets the clock. The calendar is fastest for events that are about so far apart.
func (e *Engine) Start(at, gap time.Duration) {
	e.Now, e.calendar = at, events.New(at, gap)
	e.calendar.Nearing = func(event events.Event) {
		if load := e.loaders[event&kindMask]; load != nil {
			e.loaded += load(uint32(event >> (stampBits + kindBits)))
		}
	}
}

// Tune fits the calendar to how fast events have come lately. It changes no figure.
func (e *Engine) Tune() { e.calendar.Tune(e.Now) }

// Register adds a kind of event.
func (e *Engine) Register(handler Handler) Kind {
	e.handlers, e.loaders = append(e.handlers, handler), append(e.loaders, nil)
	return Kind(len(e.handlers) - 1)
}

// Prefetch has a Loader called shortly before each event of a kind that was scheduled long ago.
func (e *Engine) Prefetch(kind Kind, load Loader) { e.loaders[kind] = load }

// NextOrder returns the Order of something that the service starts now.
func (e *Engine) NextOrder() Order {
	e.started += 2
	return firstStarted + e.started
}

// SkipOrders is NextOrder so many times.
func (e *Engine) SkipOrders(count int) { e.started += 2 * Order(count) }

// Schedule adds an event.
func (e *Engine) Schedule(at time.Duration, order Order, kind Kind, id, stamp uint32) {
	e.calendar.Push(at, order, events.Event(id)<<(stampBits+kindBits)|events.Event(stamp&StampMask)<<kindBits|events.Event(kind))
}

// RunUntil handles every event up to an instant, and moves the clock there.
func (e *Engine) RunUntil(limit time.Duration) {
	for at, event := range e.calendar.Due(limit) {
		e.Now = at
		e.handlers[event&kindMask](uint32(event>>(stampBits+kindBits)), uint32(event>>kindBits)&StampMask)
	}
	e.Now = limit
}

// LongestWait is how long RunWhile goes on at most.
const LongestWait = 48 * time.Hour

// RunWhile runs for as long as a condition holds. It looks at growing intervals, so that a long wait costs little.
func (e *Engine) RunWhile(condition func() bool) {
	began := e.Now
	for condition() && e.Now < began+LongestWait {
		e.CheckIn()
		e.RunUntil(e.Now + max(10*time.Millisecond, (e.Now-began)/64))
	}
}

// NextEvent returns when the first event is due, or the largest time if there is none.
func (e *Engine) NextEvent() time.Duration { return e.calendar.Next() }

// QuietUntil returns an instant before which no callback runs, and up to which events are cheap to add.
func (e *Engine) QuietUntil() time.Duration {
	return min(e.callbackTimes.First(), e.Now+e.calendar.Reach()/2)
}

// SteadyUntil returns an instant before which no callback runs but chores.
func (e *Engine) SteadyUntil() time.Duration { return e.changeTimes.First() }

// At runs a function at an instant. It allocates, so it is for what happens rarely, such as a fault.
// Reads are sent ahead of time up to the next callback, so a request must not set one.
func (e *Engine) At(instant time.Duration, run func()) {
	e.changeTimes.Add(instant)
	e.Chore(instant, func() {
		e.changeTimes.DropFirst()
		run()
	})
}

// Chore is At for a function that stops no handler, and changes neither where a command goes nor how long it travels.
// It may set no callback but another chore.
func (e *Engine) Chore(instant time.Duration, run func()) {
	e.callbackTimes.Add(instant)
	id := e.callbacks.Take()
	*e.callbacks.At(id) = run
	e.callbacksMade++
	e.Schedule(instant, e.callbacksMade, e.callback, id, 0)
}

func (e *Engine) runCallback(id, _ uint32) {
	run := *e.callbacks.At(id)
	e.callbacks.Give(id)
	e.callbackTimes.DropFirst()
	run()
}

// Promise is At for work that the end of the run waits for.
func (e *Engine) Promise(instant time.Duration, run func()) {
	e.promised++
	e.At(instant, func() {
		e.promised--
		run()
	})
}

// Promised reports whether any promise is still to be kept.
func (e *Engine) Promised() bool { return e.promised > 0 }

// Note adds an event to the checksum. That is a sum, so a short cut may tell of an event early.
func (e *Engine) Note(at time.Duration, order Order, what uint64) {
	if e.Checksum != nil {
		e.add(at, order, what)
	}
}

func (e *Engine) add(at time.Duration, order Order, what uint64) {
	*e.Checksum += random.Mix(random.Mix(random.Mix(uint64(at))+uint64(order)) + what)
}

// Source returns the random stream of one purpose, so that no purpose disturbs another's draws.
func (e *Engine) Source(purpose string, args ...any) random.Source {
	return random.New(e.Seed, "sim "+fmt.Sprintf(purpose, args...))
}

// Aborted is the panic that unwinds a run which cannot go on.
type Aborted struct{ Err error }

// CheckIn unwinds a run that was interrupted, and shows the watchdog that this one is alive.
func (e *Engine) CheckIn() {
	if err := e.ctx.Err(); err != nil {
		panic(Aborted{err})
	}
}

// NextMultiple returns the first multiple of a period that is not before an instant.
func NextMultiple(at, period time.Duration) time.Duration {
	if at > 0 {
		at += period - 1
	}
	return at - at%period
}

// Package strategies is what a caching pattern or defence is written with. The built-in ones, in
// package builtin, use nothing else.
//
// A strategy is plain sequential Go against Env. Its handlers must be pure functions of the
// answers that Env gives them, because a runtime runs a handler again from its start each time
// an answer arrives. State that changes belongs in a Table, and background work in a Job.
package strategies

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/rows"
)

// The types that handlers work with. Package rows documents the first four.
type (
	Key     = rows.Key
	Value   = rows.Value
	Write   = rows.Write
	Item    = rows.Item
	Message = calls.Message
	Caller  = calls.Caller
	Error   = calls.Error
)

// The errors that Env returns.
const (
	ErrParked  = calls.ErrParked  // the answer has not arrived: pass it on, and the handler is run again when it has
	ErrTimeout = calls.ErrTimeout // the client has left, and the handler is to stop
	ErrCache   = calls.ErrCache   // the cache refused, timed out or is full
	ErrDB      = calls.ErrDB      // the database refused or failed
	ErrQueue   = calls.ErrQueue   // the message was not accepted
	ErrSoldOut = calls.ErrSoldOut // a take found too little; the client sees an answer, not an error
	ErrWaited  = calls.ErrWaited  // Await timed out
	ErrRefused = calls.ErrRefused // for a strategy that turns a request away
)

// Filtered is the answer to a read that was turned away as nonexistent.
func Filtered() Value { return Value{}.With(rows.Absent).From(rows.FromFilter) }

// Missing is the answer "not found" from a pattern that did not ask the database.
func Missing() Value { return Value{}.With(rows.Absent).From(rows.FromMiss) }

// Default is a made-up answer in place of the row.
func Default() Value { return Value{} }

// Env is a handler's only access to the stores, the clock, random numbers and jobs.
type Env replaylog.Handle

func (e Env) log() *replaylog.Log { return replaylog.Handle(e).Log() }

// Caller describes the request or job that the handler runs for.
func (e Env) Caller() Caller { return e.log().Caller }

// Token returns a number, never 0, that no other handler has: the name to hold a lock or lease under.
func (e Env) Token() uint32 { return e.log().Caller.Token }

// Now returns the time since the measured run began. It is negative in a warm-up.
func (e Env) Now() time.Duration {
	return time.Duration(e.ask(calls.KindNow, 0).Value.Number)
}

// Chance returns a random number from 0 up to but not including 1.
func (e Env) Chance() float64 {
	return float64(e.ask(calls.KindChance, 0).Value.Number) / (1 << 53)
}

// InFlight returns how many requests this instance holds.
func (e Env) InFlight() int { return int(e.ask(calls.KindLoad, 0).Value.Number) }

// Sleep waits, or stands for work that takes this long.
func (e Env) Sleep(span time.Duration) error {
	return e.ask(calls.KindSleep, span).Err.OrNil()
}

// Poll calls try at an interval, until try is done or fails. A try that is not done must not change the handler's
// variables, because the runtime forgets that it ran.
func (e Env) Poll(every time.Duration, try func() (done bool, err error)) error {
	start := e.log().Position()
	if err := e.ask(calls.KindPoll, 0).Err.OrNil(); err != nil {
		return err // a stopped handler gets no further try
	}
	done, err := try()
	if e.log().Unwind() {
		return ErrParked
	}
	if done || err != nil {
		return err
	}
	e.log().Retry(start, max(every, time.Microsecond))
	return ErrParked
}

// Spawn starts a job on this instance after a delay. It dies with the instance.
func (e Env) Spawn(job Job, message Message, after time.Duration) {
	_ = e.send(calls.KindSpawn, job, message, after)
}

// Broadcast starts a job on every other instance. The message may be lost.
func (e Env) Broadcast(job Job, message Message) error {
	return e.send(calls.KindBroadcast, job, message, 0)
}

// Relay is Broadcast in order and without loss: a message waits out an outage.
func (e Env) Relay(job Job, message Message) error { return e.send(calls.KindRelay, job, message, 0) }

// Publish hands a job to the durable queue. Some instance runs it after the delay, and again
// until it returns no error.
func (e Env) Publish(job Job, message Message, after time.Duration) error {
	return e.send(calls.KindPublish, job, message, after)
}

// TellRegions starts a job on one instance of each other region. Nobody waits for it, and a partition loses it.
func (e Env) TellRegions(job Job, message Message) {
	_ = e.send(calls.KindTellRegions, job, message, 0)
}

// AfterReplication starts a job once this region's database replicas have all that has been committed to the
// message's row. Some instance runs it, and again until it returns no error.
func (e Env) AfterReplication(job Job, message Message) {
	_ = e.send(calls.KindAfterReplication, job, message, 0)
}

// Journal waits for one acknowledged append to the durable queue. Call it with each write to a Durable table, to
// account for that write's latency.
func (e Env) Journal() error { return e.ask(calls.KindJournal, 0).Err.OrNil() }

func (e Env) send(kind calls.Kind, job Job, message Message, after time.Duration) error {
	command := Command{Key: message.Key, Value: message.Value, TTL: after}
	return e.call(&calls.Call{Kind: kind, Target: uint8(job), Op: message.Op, Command: command, Count: message.Count}).Err.OrNil()
}

func (e Env) call(call *calls.Call) *calls.Answer {
	if answer := e.log().Known(call.Fingerprint()); answer != nil {
		return answer
	}
	e.log().Call = *call
	return e.log().Ask()
}

// ask is a faster form of call, for the kinds of call whose only argument is a duration.
func (e Env) ask(kind calls.Kind, span time.Duration) *calls.Answer {
	if answer := e.log().Known(uint64(kind)<<56 + uint64(span)); answer != nil {
		return answer
	}
	e.log().Call.Set(kind, 0, 0, 0, Value{}, span)
	return e.log().Ask()
}

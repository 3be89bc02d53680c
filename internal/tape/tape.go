// Package tape lets plain sequential handlers wait without coroutines.
//
// A handler is run again from its start against the answers it has had. Its first unanswered
// call goes to the runtime. If the runtime cannot answer at once the handler is parked: that call
// and every later one return ErrParked and do nothing, and what the handler returns is dropped.
package tape

import (
	"fmt"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/rows"
)

// MaxCalls bounds the calls of one handler. Running again costs their square, and a handler that
// passes the bound is looping.
const MaxCalls = 20_000

// Host is the runtime behind a tape.
type Host interface {
	// Perform starts the tape's Call. It reports whether it has already recorded the answer.
	Perform() bool
}

// Caller is what a handler may know about whom it runs for.
type Caller struct {
	Token    uint32        // differs between any two handlers that can meet
	Instance int           // where it runs
	Low      bool          // the request has low priority
	Began    time.Duration // when the request or job began
	WroteAt  time.Duration // when this client's write was acknowledged, if Wrote
	Wrote    bool
}

// Tape holds one handler's answers so far, and the call that it waits for.
type Tape struct {
	log        []Answer
	next       int
	known      int // answers that were there when this run began; one logged since may not have arrived
	parked     bool
	hoping     bool
	idle       int32 // calls made since it parked
	print      uint64
	Speculates bool // see AskHopefully
	Host       Host
	Call       Call
	Caller     Caller
	bulk       [][]rows.Item
	errands    []Errand
}

// Misuse is the panic that stops a handler which breaks the rules of replay.
type Misuse string

func (m Misuse) Error() string { return string(m) }

// Impure says that a handler did not repeat itself.
const Impure Misuse = "it made different calls when given the same answers, so it keeps state outside Env"

// NoTable says that a handler took a cache server for a table.
const NoTable Misuse = "it used a cache server as a table"

var parkedAnswer = Answer{Err: ErrParked}

// Clear forgets all answers, for a new handler.
func (t *Tape) Clear() {
	t.log, t.hoping = t.log[:0], false
	if t.bulk != nil {
		t.bulk, t.Call.Items, t.Call.Writes = nil, nil, nil
	}
}

// Rewind prepares to run the handler from its start.
func (t *Tape) Rewind() { t.next, t.known, t.parked, t.hoping, t.idle = 0, len(t.log), false, false, 0 }

// Parked reports whether the last run stopped at an unanswered call.
func (t *Tape) Parked() bool { return t.parked }

// Unwind reports whether the handler is parked, and if so counts as a call that it makes.
func (t *Tape) Unwind() bool {
	if t.parked {
		t.whileParked()
	}
	return t.parked
}

// CheckFinished panics if the run that just returned left answers unused.
func (t *Tape) CheckFinished() {
	if t.next < len(t.log) {
		panic(Impure)
	}
}

// Known returns the answer to the call with this fingerprint, or nil if the call is new.
// For a new call the caller fills in t.Call and calls Ask.
func (t *Tape) Known(print uint64) *Answer {
	if next := t.next; next < t.known {
		answer := &t.log[next]
		if t.next++; answer.print != print {
			panic(Impure)
		}
		return answer
	}
	if t.parked {
		return t.whileParked()
	}
	t.print = print
	return nil
}

func (t *Tape) whileParked() *Answer {
	if t.idle++; t.idle > 50*MaxCalls {
		panic(Misuse("it loops on errors without returning; retry with Env.Poll"))
	}
	return &parkedAnswer
}

// Ask hands t.Call to the runtime.
func (t *Tape) Ask() *Answer {
	if len(t.log) >= MaxCalls {
		panic(Misuse(fmt.Sprintf("it made over %d calls in one handler; wait with Env.Poll, and run long jobs a batch at a time", MaxCalls)))
	}
	if !t.Host.Perform() {
		t.parked = true
		return &parkedAnswer
	}
	t.next++
	return &t.log[t.next-1]
}

// Record logs the answer to t.Call, and returns it to be filled in.
func (t *Tape) Record() *Answer {
	t.log = append(t.log, Answer{})
	answer := &t.log[len(t.log)-1]
	answer.print = t.print
	return answer
}

// RecordItems logs a bulk answer to t.Call.
func (t *Tape) RecordItems(items []rows.Item) *Answer {
	t.bulk = append(t.bulk, items)
	answer := t.Record()
	answer.bulk = uint16(len(t.bulk))
	return answer
}

// Items returns a copy of an answer's items, which the handler may change.
func (t *Tape) Items(answer *Answer) []rows.Item {
	if answer.bulk == 0 {
		return nil
	}
	return slices.Clone(t.bulk[answer.bulk-1])
}

// Presume makes a command without a value the handler's first call, without running the handler.
func (t *Tape) Presume(verb Verb, key rows.Key) {
	t.print = Print(SharedCache, verb, key, rows.Value{}, 0)
	t.Call.Set(KindCommand, SharedCache, verb, key, rows.Value{}, 0)
}

// PresumeRead makes a read of the database the handler's next call, without running the handler.
func (t *Tape) PresumeRead(key rows.Key) {
	t.print, t.Call.Kind, t.Call.Key = QueryPrint(KindRead, key, rows.Value{}), KindRead, key
}

// Position returns how many answers this run has used.
func (t *Tape) Position() int { return t.next }

// Retry forgets the answers from position on, and parks the handler for a while. No answer is
// recorded for it, so the handler's next run makes the same calls afresh.
func (t *Tape) Retry(position int, after time.Duration) {
	t.CheckFinished()
	for _, answer := range t.log[position:] {
		if answer.bulk != 0 {
			t.bulk = t.bulk[:answer.bulk-1]
			break
		}
	}
	t.log, t.next, t.known = t.log[:position], position, 0
	t.Call.Kind, t.Call.TTL = KindRetry, after
	t.Host.Perform()
	t.parked = true
}

// Log returns the answers so far. They determine all that the handler will do.
func (t *Tape) Log() []Answer { return t.log }

// Fork returns a copy that shares nothing that either will change.
func (t *Tape) Fork() Tape {
	fork := *t
	fork.log, fork.bulk = slices.Clip(slices.Clone(t.log)), slices.Clone(t.bulk)
	fork.errands = nil
	return fork
}

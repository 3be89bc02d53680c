// Package replaylog lets plain sequential handlers wait without coroutines.
//
// A handler is run again from its start against the answers it has had. Its first unanswered
// call goes to the runtime. If the runtime cannot answer at once the handler is parked: that call
// and every later one return ErrParked and do nothing, and what the handler returns is dropped.
package replaylog

import (
	"fmt"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
)

// MaxCalls bounds the calls of one handler. Running again costs their square, and a handler that
// passes the bound is looping.
const MaxCalls = 20_000

// Host is the runtime behind a log.
type Host interface {
	// Perform starts the log's Call. It reports whether it has already recorded the answer.
	Perform() bool
}

// Log holds one handler's answers so far, and the call that it waits for.
type Log struct {
	answers     []calls.Answer
	next        int
	known       int // how many answers existed when this run began; a later one may still be in flight
	parked      bool
	speculating bool
	idle        int32 // calls made since it parked
	forgotten   int32 // answers that the last Retry dropped
	fingerprint uint64
	Speculates  bool // see AskSpeculating
	Host        Host
	Call        calls.Call
	Caller      calls.Caller
	bulk        [][]rows.Item
	deferred    []Deferred
}

// Misuse is the panic that stops a handler which breaks the rules of replay.
type Misuse string

func (m Misuse) Error() string { return string(m) }

// Impure says that a handler did not repeat itself.
const Impure Misuse = "it made different calls when given the same answers, so it keeps state outside Env"

// NoTable says that a handler took a cache server for a table.
const NoTable Misuse = "it used a cache server as a table"

var parkedAnswer = calls.Answer{Err: calls.ErrParked}

// Use gives a new log room for its first answers.
func (l *Log) Use(room []calls.Answer) { l.answers = room[:0] }

// Clear forgets all answers, for a new handler.
func (l *Log) Clear() {
	l.answers, l.speculating = l.answers[:0], false
	if l.bulk != nil {
		l.bulk, l.Call.Items, l.Call.Writes = nil, nil, nil
	}
}

// Rewind prepares to run the handler from its start.
func (l *Log) Rewind() {
	l.next, l.known, l.parked, l.speculating, l.idle = 0, len(l.answers), false, false, 0
}

// Parked reports whether the last run stopped at an unanswered call.
func (l *Log) Parked() bool { return l.parked }

// Unwind reports whether the handler is parked. If it is, this counts as one more call made while parked.
func (l *Log) Unwind() bool {
	if l.parked {
		l.whileParked()
	}
	return l.parked
}

// CheckFinished panics if the run that just returned left answers unused.
func (l *Log) CheckFinished() {
	if l.next < len(l.answers) {
		panic(Impure)
	}
}

// Known returns the answer to the call with this fingerprint, or nil if the call is new.
// For a new call the caller fills in l.Call and calls Ask.
func (l *Log) Known(fingerprint uint64) *calls.Answer {
	if next := l.next; next < l.known {
		answer := &l.answers[next]
		if l.next++; answer.Fingerprint != fingerprint {
			panic(Impure)
		}
		return answer
	}
	if l.parked {
		return l.whileParked()
	}
	l.fingerprint = fingerprint
	return nil
}

func (l *Log) whileParked() *calls.Answer {
	if l.idle++; l.idle > 50*MaxCalls {
		panic(Misuse("it loops on errors without returning; retry with Env.Poll"))
	}
	return &parkedAnswer
}

// Ask hands l.Call to the runtime.
func (l *Log) Ask() *calls.Answer {
	if len(l.answers) >= MaxCalls {
		panic(Misuse(fmt.Sprintf("it made over %d calls in one handler; wait with Env.Poll, and run long jobs a batch at a time", MaxCalls)))
	}
	if !l.Host.Perform() {
		l.parked = true
		return &parkedAnswer
	}
	l.next++
	return &l.answers[l.next-1]
}

// Record logs the answer to l.Call, and returns it to be filled in.
func (l *Log) Record() *calls.Answer {
	l.answers = append(l.answers, calls.Answer{})
	answer := &l.answers[len(l.answers)-1]
	answer.Fingerprint = l.fingerprint
	return answer
}

// RecordItems logs a bulk answer to l.Call.
func (l *Log) RecordItems(items []rows.Item) *calls.Answer {
	l.bulk = append(l.bulk, items)
	answer := l.Record()
	answer.Bulk = uint16(len(l.bulk))
	return answer
}

// Items returns a copy of an answer's items, which the handler may change.
func (l *Log) Items(answer *calls.Answer) []rows.Item { return slices.Clone(l.SharedItems(answer)) }

// SharedItems returns an answer's own items, which nobody may change.
func (l *Log) SharedItems(answer *calls.Answer) []rows.Item {
	if answer.Bulk == 0 {
		return nil
	}
	return l.bulk[answer.Bulk-1]
}

// Assume makes a command without a value the handler's first call, without running the handler.
func (l *Log) Assume(verb calls.Verb, key rows.Key) {
	l.fingerprint = calls.Fingerprint(calls.SharedCache, verb, key, rows.Value{}, 0)
	l.Call.Set(calls.KindCommand, calls.SharedCache, verb, key, rows.Value{}, 0)
}

// AssumeRead makes a read of the database the handler's next call, without running the handler.
func (l *Log) AssumeRead(key rows.Key) {
	l.fingerprint, l.Call.Kind, l.Call.Key = calls.QueryFingerprint(calls.KindRead, key, rows.Value{}), calls.KindRead, key
}

// Position returns how many answers this run has used.
func (l *Log) Position() int { return l.next }

// Retry forgets the answers from position on, and parks the handler for a while. No answer is
// recorded for it, so the handler's next run makes the same calls afresh.
func (l *Log) Retry(position int, after time.Duration) {
	l.CheckFinished()
	for _, answer := range l.answers[position:] {
		if answer.Bulk != 0 {
			l.bulk = l.bulk[:answer.Bulk-1]
			break
		}
	}
	l.answers, l.next, l.known, l.forgotten = l.answers[:position], position, 0, int32(len(l.answers)-position)
	l.Call.Kind, l.Call.TTL = calls.KindRetry, after
	l.Host.Perform()
	l.parked = true
}

// Forgotten returns the answers that Retry has just dropped.
func (l *Log) Forgotten() []calls.Answer {
	return l.answers[len(l.answers):][:l.forgotten]
}

// Repeat takes back the first of the Forgotten answers, as if the handler had tried again and got them again.
// Its call is then the next of that try, which must be this command to the shared cache.
func (l *Log) Repeat(answers int, command *calls.Command) {
	l.fingerprint = l.Forgotten()[answers].Fingerprint
	l.answers = l.answers[:len(l.answers)+answers]
	l.Call.Kind, l.Call.Target, l.Call.Command = calls.KindCommand, calls.SharedCache, *command
}

// Answers returns the answers so far. They determine all that the handler will do.
func (l *Log) Answers() []calls.Answer { return l.answers }

// Fork returns a copy that shares nothing that either will change.
func (l *Log) Fork() Log {
	fork := *l
	fork.answers, fork.bulk = slices.Clip(slices.Clone(l.answers)), slices.Clone(l.bulk)
	fork.deferred = nil
	return fork
}

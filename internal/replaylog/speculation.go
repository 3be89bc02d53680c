package replaylog

// Speculation saves most misses and writes their last run. A handler often ends with one write to the cache and a
// few writes to its tables. Instead of parking at the cache write, it is told that the write succeeded, and its
// table writes are deferred. If the real answer is a success too, the runtime applies the deferred writes and uses
// what the handler returned.

import "github.com/cachedrill/cachedrill/internal/calls"

var assumedAnswer = calls.Answer{Done: true}

// Deferred is a write to a table, whose answer the handler has no use for.
type Deferred struct {
	Kind   calls.Kind
	Target uint8
	Err    calls.Error
	calls.Command
	Count int64
}

const mostDeferred = 8

// AskSpeculating is Ask for a command that nearly always answers Done and nothing more.
func (l *Log) AskSpeculating() *calls.Answer {
	if answer := l.Ask(); !l.parked || !l.Speculates {
		return answer
	}
	l.speculating, l.deferred = true, l.deferred[:0]
	return &assumedAnswer
}

// Speculating reports whether the handler is running on an assumed success, with only deferred writes since.
func (l *Log) Speculating() bool {
	return l.speculating && l.idle == 0 && len(l.deferred) < mostDeferred
}

// Defer returns a new deferred write to fill in. The log must be Speculating.
func (l *Log) Defer(kind calls.Kind, target uint8) *Deferred {
	l.deferred = append(l.deferred, Deferred{})
	write := &l.deferred[len(l.deferred)-1]
	write.Kind, write.Target = kind, target
	return write
}

// Confirmed reports whether the handler's last run assumed a success, and the real answer has been one.
func (l *Log) Confirmed() bool {
	if !l.speculating {
		return false
	}
	answer := &l.answers[len(l.answers)-1]
	return answer.Done && !answer.Found && answer.Err == 0
}

// Settled reports whether the handler made no call after the assumed success, apart from deferred writes.
func (l *Log) Settled() bool { return l.idle == 0 }

// HasDeferred reports whether there are any deferred writes.
func (l *Log) HasDeferred() bool { return len(l.deferred) > 0 }

// RunDeferred hands each deferred write to the runtime, which must answer at once. It leaves the log as
// another run of the handler would.
func (l *Log) RunDeferred() {
	for i := range l.deferred {
		write, call := &l.deferred[i], &l.Call
		call.Set(write.Kind, write.Target, write.Verb, write.Key, write.Value, write.TTL)
		call.Err, call.Count = write.Err, write.Count
		l.fingerprint = call.ScalarFingerprint()
		if !l.Host.Perform() {
			panic(NoTable)
		}
	}
}

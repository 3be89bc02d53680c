package tape

// A handler must unwind when it parks, and often its last calls are a write to the cache and some
// notes in its tables. So it unwinds on the answer that such a write nearly always gets. If that
// comes true, the runtime runs its errands and takes what it returned, without running it again.

var hopedAnswer = Answer{Done: true}

// Errand is a call on a table whose answer the handler has no use for.
type Errand struct {
	Kind   Kind
	Target uint8
	Err    Error
	Command
	Count int64
}

// AskHopefully is Ask for a command that nearly always answers Done and no more.
func (t *Tape) AskHopefully() *Answer {
	if answer := t.Ask(); !t.parked || !t.Speculates {
		return answer
	}
	t.hoping, t.errands = true, t.errands[:0]
	return &hopedAnswer
}

// Hoping reports whether the handler is unwinding on a hope, and has made no call since but errands.
func (t *Tape) Hoping() bool { return t.hoping && t.idle == 0 && len(t.errands) < mostErrands }

const mostErrands = 8

// AddErrand returns a new errand to fill in. The tape must be Hoping.
func (t *Tape) AddErrand(kind Kind, target uint8) *Errand {
	t.errands = append(t.errands, Errand{})
	errand := &t.errands[len(t.errands)-1]
	errand.Kind, errand.Target = kind, target
	return errand
}

// Fulfilled reports whether the last run ended in a hope, which the answer recorded since has met.
func (t *Tape) Fulfilled() bool {
	if !t.hoping {
		return false
	}
	answer := &t.log[len(t.log)-1]
	return answer.Done && !answer.Found && answer.Err == 0
}

// Settled reports whether a fulfilled hope leaves nothing to do but the errands.
func (t *Tape) Settled() bool { return t.idle == 0 }

// HasErrands reports whether a fulfilled hope has any.
func (t *Tape) HasErrands() bool { return len(t.errands) > 0 }

// RunErrands hands each errand to the runtime, which must answer at once. It leaves the log as
// another run of the handler would.
func (t *Tape) RunErrands() {
	for i := range t.errands {
		errand, call := &t.errands[i], &t.Call
		call.Set(errand.Kind, errand.Target, errand.Verb, errand.Key, errand.Value, errand.TTL)
		call.Err, call.Count = errand.Err, errand.Count
		t.print = call.print()
		if !t.Host.Perform() {
			panic(NoTable)
		}
	}
}

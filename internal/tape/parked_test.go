package tape

import "testing"

// slowRefusal records its answer at once, but delivers it later.
type slowRefusal struct{ tape *Tape }

func (h slowRefusal) Perform() bool {
	h.tape.Record().Err = ErrDB
	return false
}

func TestParkedHandlerDoesNotSeeAnAnswerRecordedEarly(t *testing.T) {
	var tape Tape
	tape.Host = slowRefusal{&tape}
	tape.Known(1)
	tape.Ask()
	if got := tape.Known(2).Err; got != ErrParked {
		t.Errorf("the call after parking got %v", got)
	}
	tape.Rewind()
	if got := tape.Known(1).Err; got != ErrDB {
		t.Errorf("the next run got %v", got)
	}
}

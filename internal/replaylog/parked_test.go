package replaylog

import (
	"testing"

	"github.com/cachedrill/cachedrill/internal/calls"
)

// slowRefusal records its answer at once, but delivers it later.
type slowRefusal struct{ log *Log }

func (h slowRefusal) Perform() bool {
	h.log.Record().Err = calls.ErrDB
	return false
}

func TestParkedHandlerDoesNotSeeAnAnswerRecordedEarly(t *testing.T) {
	var log Log
	log.Host = slowRefusal{&log}
	log.Known(1)
	log.Ask()
	if got := log.Known(2).Err; got != calls.ErrParked {
		t.Errorf("the call after parking got %v", got)
	}
	log.Rewind()
	if got := log.Known(1).Err; got != calls.ErrDB {
		t.Errorf("the next run got %v", got)
	}
}

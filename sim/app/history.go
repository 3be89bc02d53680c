package app

// This file lets the requests of a drawn history come out as they were drawn.

import (
	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/calls"
)

// History is a drawn history that is being replayed. An arrival's Route is then the chance that its
// handler draws, and its Marks say which of its commands may be lost.
type History struct {
	Loss float64 // the chance with which a command was marked
}

// chance returns 53 random bits.
func (t *task) chance() int64 {
	if t.app.History != nil && !t.isJob {
		return int64(t.route>>16) << (53 - 16)
	}
	return int64(t.rand.Uint64() >> 11)
}

// Loses implements cache.Sender.
func (t *task) Loses(verb calls.Verb, lost *faults.Chance) bool {
	drawn := t.app.History
	if drawn == nil || t.isJob && !t.job.forRead {
		return lost.Samples(t.rand.Float)
	}
	if verb.Reads() {
		return false
	}
	marked := t.unlucky&1 != 0
	t.unlucky >>= 1
	return marked && t.rand.Float()*drawn.Loss < lost.Total()
}

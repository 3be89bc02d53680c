package history

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
)

// Tap is where the parts of a runtime tell their steps. The zero Tap listens to nothing.
type Tap struct {
	Observe func(Step)
	Watch   *Watch // narrows what Observe is told, unless nil
}

// On reports whether anything listens.
func (t *Tap) On() bool { return t.Observe != nil }

// Watches reports whether Observe is to hear of a key.
func (t *Tap) Watches(key rows.Key) bool {
	return t.Observe != nil && (t.Watch == nil || t.Watch.Covers(key))
}

// Follows reports whether Observe is to hear every step of the reads that arrived at an instant.
func (t *Tap) Follows(arrived time.Duration) bool {
	return t.Observe != nil && (t.Watch == nil || t.Watch.Follows(arrived))
}

package measure

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
)

// SampleSize is the most stale reads that a run keeps. A share of that many is within 5 points of
// the whole run's, 19 times in 20.
const SampleSize = 400

// Incident says where a replay of the same seed finds something that went wrong.
type Incident struct {
	Key  rows.Key
	Done time.Duration // when the write that was missed or lost was done; never, if that is unknown
	At   time.Duration // when the read began, or when the copy was found gone
	Span time.Duration // the read's age, or the window's length up to the end of the measured time
	Open bool          // the window outlasted the measured time

	Served bool // the window is that of a copy which ordinary reads do not reach, and which was served all the same
}

// Incidents are the examples that a run keeps, for a replay to explain. One that did not happen is nil.
type Incidents struct {
	Read, Window, Lost *Incident // the oldest stale read, the longest stale window, the first lost write
	StaleReads         int64
	Sample             []Incident // drawn evenly from the stale reads
}

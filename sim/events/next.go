package events

import (
	"math/bits"
	"time"
)

// Next returns when the first event is due, or the largest time if there is none.
func (q *Queue) Next() time.Duration {
	for word := q.word; word < q.word+wordCount; word++ {
		if occupied := q.occupied[word&(wordCount-1)]; occupied != 0 {
			first := q.slots[(word<<6+int64(bits.TrailingZeros64(occupied)))&(slotCount-1)].first
			return min(q.nodes[first].at, q.farAt)
		}
	}
	return q.farAt
}

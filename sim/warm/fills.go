package warm

// This file is the history's short cut. Most rows' past is one read that missed, and then hits. Such a row's
// entry is stored directly, without running a handler.

import (
	"iter"
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/rows"
)

// fill is a row whose entry follows from one miss.
type fill struct {
	key  rows.Key
	age  float32 // in seconds, at the history's end
	life uint16  // among those of its sketch
	kind uint16  // the index of that sketch
}

// fills keeps fills by how long their rows have gone unread, to within 2%. That is all the order that a
// policy needs, and it costs far less than sorting. The leading bits of a float32 are the group's number.
type fills struct{ groups [groupCount][][]fill }

const (
	groupShift     = 23 - 6 // of a float32's 23 binary places, 6 remain
	shortestUnread = 0x1p-10
	longestUnread  = 0x1p24 // twice the longest uptime
	groupCount     = (10+24)<<6 + 1
	longestChunk   = 8192 // a group grows by chunks, so that it is never copied
)

var firstGroup = math.Float32bits(shortestUnread) >> groupShift

func (f *fills) add(unread float64, row fill) {
	group := &f.groups[math.Float32bits(float32(min(max(unread, shortestUnread), longestUnread)))>>groupShift-firstGroup]
	last := len(*group) - 1
	if last < 0 || len((*group)[last]) == cap((*group)[last]) {
		last++
		*group = append(*group, make([]fill, 0, min(4<<min(last, 16), longestChunk)))
	}
	(*group)[last] = append((*group)[last], row)
}

// oldestFirst yields a few fills at a time, with the least time for which they have gone unread.
func (f *fills) oldestFirst() iter.Seq2[float64, []fill] {
	return func(yield func(float64, []fill) bool) {
		for i, group := range slices.Backward(f.groups[:]) {
			unread := float64(math.Float32frombits((uint32(i) + firstGroup) << groupShift))
			if i == 0 {
				unread = 0
			}
			for _, chunk := range group {
				if !yield(unread, chunk) {
					return
				}
			}
		}
	}
}

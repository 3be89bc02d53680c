// Package events is the simulator's calendar: it gives events back in order of time, and those of
// one instant in the order they were added.
package events

import (
	"math"
	"math/bits"
	"time"
)

// Event is whatever its owner packs into a word.
type Event uint64

const (
	slotCount = 1 << 12
	wordCount = slotCount / 64
)

type node struct {
	at    time.Duration
	event Event
	next  uint32
}

type slot struct{ first, last uint32 }

// Queue is a timing wheel for the near future, whose slots are sorted lists, and a heap beyond it.
type Queue struct {
	shift    uint8
	word     int64 // no earlier word of the bitmap has an event
	near     int
	nodes    []node
	free     uint32
	farAt    time.Duration
	far      heap
	occupied [wordCount]uint64
	slots    [slotCount]slot
}

// New returns a queue that starts at an instant, tuned for events about gap apart.
func New(start, gap time.Duration) *Queue {
	q := &Queue{nodes: make([]node, 1), farAt: math.MaxInt64}
	q.shift = uint8(min(max(bits.Len64(uint64(gap))-1, 8), 30))
	q.word = int64(start) >> (q.shift + 6)
	return q
}

// Push adds an event, at an instant no earlier than the last that Pop reached.
func (q *Queue) Push(at time.Duration, event Event) {
	tick := int64(at) >> (q.shift & 63)
	if tick>>6-q.word >= wordCount {
		q.far.push(at, event)
		q.farAt = min(q.farAt, at)
		return
	}
	id := q.free
	if id == 0 {
		id = uint32(len(q.nodes))
		q.nodes = append(q.nodes, node{})
	}
	nodes := q.nodes
	n := &nodes[id]
	q.free = n.next
	*n = node{at: at, event: event}
	q.near++
	index := tick & (slotCount - 1)
	s := &q.slots[index]
	switch {
	case s.first == 0:
		q.occupied[index>>6] |= 1 << (index & 63)
		s.first, s.last = id, id
	case nodes[s.last].at <= at:
		nodes[s.last].next, s.last = id, id
	default:
		link := &s.first
		for nodes[*link].at <= at {
			link = &nodes[*link].next
		}
		n.next, *link = *link, id
	}
}

// Pop removes the first event if it is due by limit. If there is none, time has reached limit.
func (q *Queue) Pop(limit time.Duration) (at time.Duration, event Event, ok bool) {
	// At one instant a far event goes first: it was added before the wheel reached that far.
	end := min(limit, q.farAt-1)
	lastWord := int64(end) >> ((q.shift + 6) & 63)
	for q.near > 0 {
		if occupied := &q.occupied[q.word&(wordCount-1)]; *occupied != 0 {
			bit := bits.TrailingZeros64(*occupied)
			s := &q.slots[(q.word<<6+int64(bit))&(slotCount-1)]
			id := s.first
			n := &q.nodes[id]
			if n.at > end {
				break
			}
			s.first = n.next
			*occupied &^= uint64(int64(n.next)-1) >> 63 << (bit & 63)
			n.next, q.free = q.free, id
			q.near--
			return n.at, n.event, true
		}
		if q.word >= lastWord {
			break
		}
		q.word++
	}
	if q.near == 0 {
		q.word = max(q.word, lastWord)
	}
	if q.farAt > limit {
		return 0, 0, false
	}
	at, event = q.far.pop()
	q.farAt = q.far.first()
	return at, event, true
}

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
	n.at, n.event, n.next = at, event, 0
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
	word := q.word & (wordCount - 1)
	occupied := q.occupied[word]
	if occupied == 0 {
		return q.popBeyondWord(limit)
	}
	s := &q.slots[(word<<6+int64(bits.TrailingZeros64(occupied)))&(slotCount-1)]
	id := s.first
	n := &q.nodes[id]
	if n.at > end {
		if q.farAt > limit {
			return 0, 0, false
		}
		return q.popFar()
	}
	// The slot's bit is the word's lowest, and goes if this was its last event.
	q.occupied[word] = occupied & (occupied - uint64(int64(n.next)-1)>>63)
	s.first, n.next, q.free = n.next, q.free, id
	return n.at, n.event, true
}

// popBeyondWord moves on to the next word of the bitmap that has an event, but not beyond the limit.
func (q *Queue) popBeyondWord(limit time.Duration) (time.Duration, Event, bool) {
	last := int64(min(limit, q.farAt-1)) >> (q.shift + 6)
	for stop := min(last, q.word+wordCount); q.word < stop; {
		if q.word++; q.occupied[q.word&(wordCount-1)] != 0 {
			return q.Pop(limit)
		}
	}
	if q.word = max(q.word, last); q.farAt > limit {
		return 0, 0, false
	}
	return q.popFar()
}

func (q *Queue) popFar() (time.Duration, Event, bool) {
	at, event := q.far.pop()
	q.farAt = q.far.first()
	return at, event, true
}

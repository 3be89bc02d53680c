package events

import (
	"math"
	"time"
)

// heap has four children to a parent, which halves its depth. container/heap would allocate for each item.
type heap struct {
	items []slot
}

func (h *heap) first() time.Duration {
	if len(h.items) == 0 {
		return math.MaxInt64
	}
	return h.items[0].at
}

func (h *heap) push(added slot) {
	h.items = append(h.items, added)
	hole := len(h.items) - 1
	for hole > 0 {
		parent := (hole - 1) / 4
		if !added.before(&h.items[parent]) {
			break
		}
		h.items[hole], hole = h.items[parent], parent
	}
	h.items[hole] = added
}

func (h *heap) pop() slot {
	size := len(h.items) - 1
	top, moved := h.items[0], h.items[size]
	hole := 0
	for child := 1; child < size; child = 4*hole + 1 {
		for sibling, end := child+1, min(child+4, size); sibling < end; sibling++ {
			if h.items[sibling].before(&h.items[child]) {
				child = sibling
			}
		}
		if !h.items[child].before(&moved) {
			break
		}
		h.items[hole], hole = h.items[child], child
	}
	h.items[hole] = moved
	h.items = h.items[:size]
	return top
}

// Instants is a heap of times alone. The zero Instants is empty.
type Instants struct{ heap heap }

// Add adds an instant, which may be there already.
func (s *Instants) Add(at time.Duration) { s.heap.push(slot{at: at}) }

// First returns the earliest, or the largest time if there is none.
func (s *Instants) First() time.Duration { return s.heap.first() }

// DropFirst removes the earliest.
func (s *Instants) DropFirst() { s.heap.pop() }

// Heap holds events in the calendar's order, for a part that keeps a clock of its own. The zero Heap is empty.
type Heap struct{ heap heap }

// Len returns the number of events.
func (h *Heap) Len() int { return len(h.heap.items) }

// Push adds an event.
func (h *Heap) Push(at time.Duration, order Order, event Event) { h.heap.push(slot{at, order, event}) }

// First returns the time and order of the earliest event, of a Heap that has one.
func (h *Heap) First() (time.Duration, Order) { return h.heap.items[0].at, h.heap.items[0].order }

// Pop removes and returns the earliest event.
func (h *Heap) Pop() Event { return h.heap.pop().event }

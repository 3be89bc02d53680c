package evict

// queue names one of the lists in a queues.
type queue uint8

// maxQueues is how many lists one queues can hold.
const maxQueues = 3

// queues holds doubly linked lists of slots, each a ring from its oldest entry to its newest. A slot
// is in at most one. The first links are the rings' anchors, so no operation has a special case.
type queues struct{ links []link }

type link struct{ older, newer uint32 }

// place is the index of a slot's link.
func place(slot Slot) uint32 { return slot + maxQueues - 1 }

// slotAt is the inverse of place. It gives 0 for an anchor.
func slotAt(place uint32) Slot { return max(place, maxQueues-1) - (maxQueues - 1) }

func newQueues() queues {
	links := make([]link, maxQueues)
	for i := range links {
		links[i] = link{uint32(i), uint32(i)}
	}
	return queues{links}
}

// oldest returns 0 if the queue is empty.
func (q *queues) oldest(in queue) Slot { return slotAt(q.links[in].newer) }

// newer returns the next slot of the same queue, or 0 after the newest.
func (q *queues) newer(slot Slot) Slot { return slotAt(q.links[place(slot)].newer) }

// older returns the previous slot of the same queue, or 0 before the oldest.
func (q *queues) older(slot Slot) Slot { return slotAt(q.links[place(slot)].older) }

// add makes a slot that is in no queue the newest of one.
func (q *queues) add(to queue, slot Slot) {
	extend(&q.links, place(slot))
	q.linkBefore(uint32(to), slot)
}

// move makes a slot that is in some queue the newest of one.
func (q *queues) move(to queue, slot Slot) {
	q.remove(slot)
	q.linkBefore(uint32(to), slot)
}

func (q *queues) linkBefore(newer uint32, slot Slot) {
	links, at := q.links, place(slot)
	older := links[newer].older
	links[at] = link{older, newer}
	links[older].newer, links[newer].older = at, at
}

func (q *queues) remove(slot Slot) {
	links := q.links
	l := links[place(slot)]
	links[l.older].newer, links[l.newer].older = l.newer, l.older
}

// pop removes and returns the oldest slot, or 0.
func (q *queues) pop(from queue) Slot {
	slot := q.oldest(from)
	if slot != 0 {
		q.remove(slot)
	}
	return slot
}

// extend makes index valid. Tables grow with the entries, so an unused capacity costs nothing.
func extend[T any](table *[]T, index uint32) {
	for int(index) >= len(*table) {
		var zero T
		*table = append(*table, zero)
	}
}

// segments are queues that know their entries and their total weights.
type segments struct {
	queues
	members []member // by slot
	weight  [maxQueues]int64
}

type member struct {
	key    uint64
	weight int64
	in     queue
}

func (s *segments) enter(to queue, slot Slot, key uint64, weight int64) {
	extend(&s.members, slot)
	s.members[slot] = member{key, weight, to}
	s.weight[to] += weight
	s.add(to, slot)
}

// shift makes a member the newest of a queue, which may be its own.
func (s *segments) shift(to queue, slot Slot) {
	m := &s.members[slot]
	s.weight[m.in] -= m.weight
	s.weight[to] += m.weight
	m.in = to
	s.move(to, slot)
}

func (s *segments) reweigh(slot Slot, weight int64) {
	m := &s.members[slot]
	s.weight[m.in] += weight - m.weight
	m.weight = weight
}

// Remove implements Policy for those that embed segments.
func (s *segments) Remove(slot Slot) {
	m := &s.members[slot]
	s.weight[m.in] -= m.weight
	s.remove(slot)
}

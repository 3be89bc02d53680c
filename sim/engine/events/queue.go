// Package events is the simulator's calendar: it gives events back in order of time, and those of
// one instant by the Order that each was given.
package events

import (
	"iter"
	"math"
	"math/bits"
	"time"
)

// Event is whatever its owner packs into a word.
type Event uint64

// Order decides among the events of one instant: the lowest goes first. It does not depend on when an
// event was added, so adding one early changes nothing.
type Order uint64

const (
	slotCount = 1 << 14
	wordCount = slotCount / 64
	// longestShift is how many events may move to make room for one. A longer run goes to the heap.
	longestShift = 32
	// reach keeps the wheel's far end out of the 64 slots that one look at the bitmap covers.
	reach = slotCount - 64

	// slotsPerEvent is a balance: with fewer, events often want the same slot; with more, one look
	// at the bitmap often finds none.
	slotsPerEvent = 12
)

type slot struct {
	at    time.Duration
	order Order
	event Event
}

func (a *slot) before(b *slot) bool { return a.at < b.at || a.at == b.at && a.order < b.order }

// Queue is a timing wheel for the near future, with buckets and a heap beyond it. A slot holds one event. The
// later of two that want the same slot moves on to the next, so the wheel is always in order.
type Queue struct {
	// Nearing, if set, is told of an event from the buckets shortly before it is due, so that its memory can be loaded.
	Nearing func(Event)

	shift, widest uint8 // a slot spans 2 to this many nanoseconds
	added         int   // to the wheel since tunedAt
	tunedAt       time.Duration
	later         *buckets      // nil until they are needed
	tick          int64         // no earlier slot has an event
	near          int           // events in the wheel
	farAt         time.Duration // no event beyond the wheel is earlier
	far           heap
	occupied      [wordCount]uint64
	slots         [slotCount]slot
}

// New returns a queue that starts at an instant, tuned for events about gap apart.
func New(start, gap time.Duration) *Queue {
	q := &Queue{farAt: math.MaxInt64, shift: shiftFor(gap), widest: shiftFor(gap), tunedAt: start}
	q.tick = q.tickOf(start)
	return q
}

func shiftFor(gap time.Duration) uint8 {
	return uint8(min(max(bits.Len64(uint64(gap/slotsPerEvent))-1, 6), 30))
}

// Tune narrows the slots while events come far faster than the queue was made for, and widens them again afterwards.
// No event is earlier than now.
func (q *Queue) Tune(now time.Duration) {
	const fewestEvents = 1 << 14
	if q.added < fewestEvents {
		return
	}
	shift := min(shiftFor((now-q.tunedAt)/time.Duration(q.added))+1, q.widest)
	if q.added, q.tunedAt = 0, now; shift == q.shift || shift == q.shift+1 && shift < q.widest {
		return
	}
	all := q.far.items
	for tick := range int64(slotCount) {
		if q.taken(tick) {
			all = append(all, *q.slot(tick))
		}
	}
	if q.later != nil {
		for _, list := range &q.later.lists {
			all = append(all, list...)
		}
	}
	q.shift, q.near, q.farAt, q.far, q.later, q.occupied = shift, 0, math.MaxInt64, heap{}, nil, [wordCount]uint64{}
	q.tick = q.tickOf(now)
	for _, s := range all {
		q.Push(s.at, s.order, s.event)
	}
	q.added = 0
}

func (q *Queue) tickOf(at time.Duration) int64 { return int64(at) >> (q.shift & 63) }
func (q *Queue) slot(tick int64) *slot         { return &q.slots[uint64(tick)%slotCount] }
func (q *Queue) word(tick int64) *uint64       { return &q.occupied[uint64(tick)/64%wordCount] }
func (q *Queue) taken(tick int64) bool         { return *q.word(tick)&(1<<(tick&63)) != 0 }

// ahead returns a bit for each of the 64 slots from a tick on.
func (q *Queue) ahead(tick int64) uint64 {
	return *q.word(tick)>>(tick&63) | *q.word(tick + 64)<<1<<(^tick&63)
}

// Reach returns about how far ahead an event is cheap to add.
func (q *Queue) Reach() time.Duration { return reach << q.shift }

// Push adds an event, at an instant no earlier than the last that Due reached.
func (q *Queue) Push(at time.Duration, order Order, event Event) {
	tick := q.tickOf(at)
	if uint64(tick-q.tick) >= reach || q.taken(tick) {
		q.pushAside(slot{at, order, event})
		return
	}
	s := q.slot(tick)
	s.at, s.order, s.event = at, order, event
	q.occupy(tick)
}

func (q *Queue) occupy(tick int64) {
	*q.word(tick) |= 1 << (tick & 63)
	q.near++
	q.added++
}

// pushAside adds an event that cannot have its own slot.
func (q *Queue) pushAside(added slot) {
	first := max(q.tickOf(added.at), q.tick)
	if first-q.tick >= reach {
		q.pushFar(added)
		return
	}
	tick := first + int64(bits.TrailingZeros64(^q.ahead(first)))
	if tick-first > longestShift || tick-q.tick >= reach {
		q.spill(first)
		tick = first
	}
	q.occupy(tick)
	for ; tick > first && added.before(q.slot(tick-1)); tick-- {
		*q.slot(tick) = *q.slot(tick - 1)
	}
	*q.slot(tick) = added
}

// spill moves the whole run of events around a slot to the heap.
func (q *Queue) spill(tick int64) {
	for tick > q.tick && q.taken(tick-1) {
		tick--
	}
	for ; q.taken(tick); tick++ {
		q.pushFar(*q.slot(tick))
		q.empty(tick)
	}
}

func (q *Queue) empty(tick int64) {
	*q.word(tick) &^= 1 << (tick & 63)
	q.near--
}

// Due removes and yields each event that is due by limit, also those that are added meanwhile.
// Once there is none, time has reached limit.
func (q *Queue) Due(limit time.Duration) iter.Seq2[time.Duration, Event] {
	return func(yield func(time.Duration, Event) bool) {
		for {
			ahead := q.ahead(q.tick)
			if ahead == 0 && q.skipGap(limit) {
				continue
			}
			tick := q.tick + int64(bits.TrailingZeros64(ahead))
			first := q.slot(tick)
			at, event := first.at, first.event
			if ahead != 0 && at <= limit && (at < q.farAt || at == q.farAt && !q.bucketIsFirst() && first.order < q.far.items[0].order) {
				q.tick = tick + 1 // a later event of this instant must not get ahead of those that moved on
				q.empty(tick)
			} else if q.farAt > limit {
				return
			} else if q.bucketIsFirst() {
				q.openBucket()
				continue
			} else {
				at, event = q.popFar()
			}
			if !yield(at, event) {
				return
			}
		}
	}
}

// skipGap turns the wheel towards the limit, and reports whether an event came into view.
func (q *Queue) skipGap(limit time.Duration) bool {
	last := q.tickOf(min(limit, q.farAt))
	if q.near == 0 {
		q.tick = last // which goes back, if many events of one instant have turned the wheel
	}
	for q.tick+64 <= last {
		if q.tick += 64; q.ahead(q.tick) != 0 {
			return true
		}
	}
	q.tick = max(q.tick, last)
	return false
}

func (q *Queue) popFar() (time.Duration, Event) {
	first := q.far.pop()
	q.findFarAt()
	return first.at, first.event
}

// Next returns when the first event is due, or the largest time if there is none.
func (q *Queue) Next() time.Duration {
	for tick := q.tick; q.near > 0; tick += 64 {
		if ahead := q.ahead(tick); ahead != 0 {
			return min(q.slot(tick+int64(bits.TrailingZeros64(ahead))).at, q.firstFar())
		}
	}
	return q.firstFar()
}

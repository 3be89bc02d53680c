package events

// This file holds the events that lie beyond the wheel. They wait unsorted in buckets, each of which
// goes into the wheel when its time begins. Only what lies beyond the buckets too is kept in a heap.

import (
	"math"
	"math/bits"
	"time"
)

const (
	bucketShift = 12 // a bucket spans a quarter of the wheel
	bucketCount = 1 << 12
	// fewestForBuckets is how many events the heap takes first. So few cost it little, and a quiet run needs no buckets.
	fewestForBuckets = 16
)

type buckets struct {
	count   int
	firstAt time.Duration // when the first that has events begins, or the largest time
	filled  [bucketCount / 64]uint64
	lists   [bucketCount][]slot
	spare   [][]slot
}

// pushFar adds an event that has no slot in the wheel.
func (q *Queue) pushFar(added slot) {
	tick := q.tickOf(added.at)
	if ahead := tick>>bucketShift - q.tick>>bucketShift; ahead < 2 || ahead >= bucketCount-1 || len(q.far.items) < fewestForBuckets && q.later == nil {
		q.far.push(added)
		q.farAt = min(q.farAt, added.at)
		return
	}
	if q.later == nil {
		q.later = &buckets{firstAt: math.MaxInt64}
	}
	b, index := q.later, uint64(tick>>bucketShift)%bucketCount
	if last := len(b.spare) - 1; b.lists[index] == nil && last >= 0 {
		b.lists[index], b.spare = b.spare[last], b.spare[:last]
	}
	b.lists[index] = append(b.lists[index], added)
	b.filled[index/64] |= 1 << (index % 64)
	b.count++
	b.firstAt = min(b.firstAt, q.startOf(tick>>bucketShift))
	q.farAt = min(q.farAt, b.firstAt)
}

func (q *Queue) startOf(bucket int64) time.Duration {
	return time.Duration(bucket << bucketShift << (q.shift & 63))
}

// bucketIsFirst reports whether a bucket must be opened before any event at farAt or later is due.
func (q *Queue) bucketIsFirst() bool {
	return q.later != nil && q.later.firstAt == q.farAt && q.later.count > 0
}

// openBucket moves the first bucket's events into the wheel, which has turned up to its beginning.
func (q *Queue) openBucket() {
	b := q.later
	bucket := q.tickOf(b.firstAt) >> bucketShift
	index := uint64(bucket) % bucketCount
	list := b.lists[index]
	b.lists[index], b.count, b.firstAt = nil, b.count-len(list), math.MaxInt64
	b.filled[index/64] &^= 1 << (index % 64)
	for b.count > 0 {
		index = uint64(bucket) % bucketCount
		if rest := b.filled[index/64] >> (index % 64); rest != 0 {
			b.firstAt = q.startOf(bucket + int64(bits.TrailingZeros64(rest)))
			break
		}
		bucket += 64 - int64(index%64)
	}
	q.findFarAt()
	for i := 0; i < len(list) && q.Nearing != nil; i++ {
		q.Nearing(list[i].event)
	}
	for _, s := range list {
		q.Push(s.at, s.order, s.event)
	}
	b.spare = append(b.spare, list[:0])
}

func (q *Queue) findFarAt() {
	if q.farAt = q.far.first(); q.later != nil {
		q.farAt = min(q.farAt, q.later.firstAt)
	}
}

// firstFar returns when the first event beyond the wheel is due, or the largest time.
func (q *Queue) firstFar() time.Duration {
	first := q.far.first()
	if b := q.later; b != nil && b.count > 0 {
		for _, s := range b.lists[uint64(q.tickOf(b.firstAt)>>bucketShift)%bucketCount] {
			first = min(first, s.at)
		}
	}
	return first
}

package flat

// Queue is a first-in, first-out ring. The zero Queue is empty.
type Queue[T any] struct {
	ring        []T // its length is a power of two
	first, size int
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return q.size }

// Push adds an item at the back.
func (q *Queue[T]) Push(item T) {
	if q.size == len(q.ring) {
		ring := make([]T, max(2, 2*q.size))
		copy(ring[copy(ring, q.ring[q.first:]):], q.ring[:q.first])
		q.ring, q.first = ring, 0
	}
	q.ring[(q.first+q.size)&(len(q.ring)-1)] = item
	q.size++
}

// At returns the item that has i others before it.
func (q *Queue[T]) At(i int) *T { return &q.ring[(q.first+i)&(len(q.ring)-1)] }

// Front returns the oldest item of a queue that is not empty.
func (q *Queue[T]) Front() *T { return &q.ring[q.first] }

// Pop removes and returns the oldest item of a queue that is not empty.
func (q *Queue[T]) Pop() T {
	item := q.ring[q.first]
	q.first = (q.first + 1) & (len(q.ring) - 1)
	q.size--
	return item
}

package flat

import "iter"

// Pool hands out numbered slots of one slice. Slot 0 is never handed out, so it can mean "none"
// and absorb writes to a list's end. The zero Pool is empty.
type Pool[T any] struct {
	items []T
	free  []uint32
}

// Take returns a free slot, which still holds what it held. It may move the items, so pointers
// from At do not survive it.
func (p *Pool[T]) Take() uint32 {
	if last := len(p.free) - 1; last >= 0 {
		slot := p.free[last]
		p.free = p.free[:last]
		return slot
	}
	return p.grow()
}

// TakeMany is Take for n slots. The list of them lasts until the next Give.
func (p *Pool[T]) TakeMany(n int) []uint32 {
	for len(p.free) < n {
		p.Give(p.grow())
	}
	rest := len(p.free) - n
	taken := p.free[rest:]
	p.free = p.free[:rest]
	return taken
}

func (p *Pool[T]) grow() uint32 {
	if len(p.items) == cap(p.items) {
		p.Reserve(max(4, len(p.items)*3/2))
	}
	p.items = p.items[:len(p.items)+1]
	return uint32(len(p.items) - 1)
}

// Reserve makes room for n slots in all.
func (p *Pool[T]) Reserve(n int) {
	if n >= cap(p.items) {
		items := make([]T, max(1, len(p.items)), n+1)
		preferHugePages(items)
		copy(items, p.items)
		p.items = items
	}
}

// Make returns a slice for items that are read at random.
func Make[T any](n int) []T {
	items := make([]T, n)
	preferHugePages(items)
	return items
}

// Reserve makes room in such a slice for the indexes up to n.
func Reserve[T any](table *[]T, n int) {
	if n >= cap(*table) {
		*table = append(Make[T](n + 1)[:0], *table...)
	}
}

// Give returns a slot to the pool.
func (p *Pool[T]) Give(slot uint32) { p.free = append(p.free, slot) }

// At returns a slot's item.
func (p *Pool[T]) At(slot uint32) *T { return &p.items[slot] }

// Try is At for a slot that may be 0 or beyond the pool, for which it returns nil.
func (p *Pool[T]) Try(slot uint32) *T {
	if slot == 0 || uint(slot) >= uint(len(p.items)) {
		return nil
	}
	return &p.items[slot]
}

// Len returns how many slots are taken.
func (p *Pool[T]) Len() int { return int(p.Last()) - len(p.free) }

// Last returns the highest slot that was ever taken.
func (p *Pool[T]) Last() uint32 { return uint32(max(len(p.items), 1) - 1) }

// Slots yields every slot that was ever taken, free ones too.
func (p *Pool[T]) Slots() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for slot := uint32(1); slot <= p.Last() && yield(slot); slot++ {
		}
	}
}

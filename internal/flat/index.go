// Package flat holds tables without pointers, which the garbage collector never has to scan.
package flat

import "math/bits"

// Index maps any key to a value other than 0, by linear probing. The zero Index is empty.
type Index struct {
	cells []cell
	count int
	room  int // how many keys fit before it must grow
}

// cell splits its key so that it takes 12 bytes instead of 16. It is free when its value is 0.
type cell struct{ low, high, value uint32 }

func (c *cell) key() uint64 { return uint64(c.low) | uint64(c.high)<<32 }

// home is the first cell that a key may be in. Two rounds keep strided keys from clustering.
func home(key uint64, cells int) uint {
	key *= 0x9e3779b97f4a7c15
	at, _ := bits.Mul64((key^key>>32)*0xd6e8feb86659fd93, uint64(cells))
	return uint(at)
}

// Len returns the number of keys.
func (x *Index) Len() int { return x.count }

// Peek loads the key's first cell, to bring it into the processor's cache ahead of a Get. The
// result may belong to another key; keep it somewhere, or the compiler drops the load.
func (x *Index) Peek(key uint64) uint32 {
	if at := home(key, len(x.cells)); at < uint(len(x.cells)) { // stands in for the bounds check
		return x.cells[at].value
	}
	return 0
}

// Get returns the key's value, or 0 if it is absent.
func (x *Index) Get(key uint64) uint32 {
	cells := x.cells
	for at := home(key, len(cells)); at < uint(len(cells)); at = after(at, len(cells)) {
		if c := &cells[at]; c.key() == key || c.value == 0 {
			return c.value
		}
	}
	return 0
}

// Put sets the key's value, which must not be 0.
func (x *Index) Put(key uint64, value uint32) {
	if value == 0 {
		panic("flat: 0 is not a value")
	}
	if x.count == x.room && x.Get(key) == 0 {
		x.grow()
	}
	c := &x.cells[x.find(key)]
	if c.value == 0 {
		x.count++
	}
	*c = cell{uint32(key), uint32(key >> 32), value}
}

// Delete removes the key, if it is there.
func (x *Index) Delete(key uint64) {
	if x.count == 0 {
		return
	}
	cells, gap := x.cells, x.find(key)
	if cells[gap].value == 0 {
		return
	}
	// Pull back the later keys whose search passes the gap, so that no tombstone is needed.
	// The unsigned differences order cells correctly across the table's end.
	for at := after(gap, len(cells)); cells[at].value != 0; at = after(at, len(cells)) {
		if at-home(cells[at].key(), len(cells)) >= at-gap {
			cells[gap], gap = cells[at], at
		}
	}
	cells[gap] = cell{}
	x.count--
}

// Clear removes every key and keeps the memory.
func (x *Index) Clear() {
	clear(x.cells)
	x.count = 0
}

// Reserve makes room for n keys in all. A small table is kept sparse, which makes it fast; a large
// one is filled to 70%, since there memory counts for more.
func (x *Index) Reserve(n int) {
	if n <= x.room {
		return
	}
	old := x.cells
	x.cells, x.room = make([]cell, max(min(4*n, 1<<18), min(2*n, 1<<21), n*10/7+1)), n
	preferHugePages(x.cells)
	for i := range old {
		if c := &old[i]; c.value != 0 {
			x.cells[x.find(c.key())] = *c
		}
	}
}

func (x *Index) grow() { x.Reserve(x.room + max(4, min(x.room, 1<<19), x.room/2)) }

// find returns the key's cell, or the free one where it belongs.
func (x *Index) find(key uint64) uint {
	cells := x.cells
	at := home(key, len(cells))
	for cells[at].value != 0 && cells[at].key() != key {
		at = after(at, len(cells))
	}
	return at
}

func after(at uint, cells int) uint {
	if at++; at == uint(cells) {
		return 0
	}
	return at
}

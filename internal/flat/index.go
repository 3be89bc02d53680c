// Package flat holds tables without pointers, which the garbage collector never has to scan.
package flat

import (
	"math/bits"
	"slices"
	"unsafe"
)

// Index maps any key to a value other than 0. The zero Index is empty.
//
// A key's bucket is one cache line, and is searched without a branch: with linear probing, the
// processor's wrong guesses cost more than the memory does. A full bucket passes keys on to the next.
type Index struct {
	buckets []bucket
	count   int
	room    int // how many keys fit before it must grow
}

const cells = 5

type bucket struct {
	keys   [cells]uint64
	values [cells]uint32 // 0 in a free cell, whatever its key
	state  uint32        // a bit for each cell in use, and above them a count of the keys that it passed on
}

const (
	allCells = 1<<cells - 1
	passedOn = 1 << cells
)

// holding returns the bit of the cell that has the key, or 0.
func (b *bucket) holding(key uint64) uint32 {
	k := &b.keys
	return b.state & uint32(bit(k[0] == key)+2*(bit(k[1] == key)+2*(bit(k[2] == key)+2*(bit(k[3] == key)+2*bit(k[4] == key)))))
}

// bit is an if statement that is small enough for holding to be inlined.
func bit(set bool) uint8 { return *(*uint8)(unsafe.Pointer(&set)) }

// home is the first bucket that a key may be in. Two rounds keep strided keys from clustering.
func home(key uint64, buckets int) uint {
	key *= 0x9e3779b97f4a7c15
	at, _ := bits.Mul64((key^key>>32)*0xd6e8feb86659fd93, uint64(buckets))
	return uint(at)
}

func after(at uint, buckets int) uint {
	if at++; at == uint(buckets) {
		return 0
	}
	return at
}

// Len returns the number of keys.
func (x *Index) Len() int { return x.count }

// Touch loads the key's bucket, to bring it into the processor's cache ahead of a Get. Keep the
// result somewhere, or the compiler drops the load.
func (x *Index) Touch(key uint64) uint32 {
	if at := home(key, len(x.buckets)); at < uint(len(x.buckets)) { // stands in for the bounds check
		return x.buckets[at].state
	}
	return 0
}

// Peek is a Touch that also guesses the value, without waiting for it. The guess is 0 or some key's value.
func (x *Index) Peek(key uint64) uint32 {
	if at := home(key, len(x.buckets)); at < uint(len(x.buckets)) {
		b := &x.buckets[at]
		return b.values[bits.TrailingZeros32(b.holding(key)|1<<(cells-1))]
	}
	return 0
}

// Get returns the key's value, or 0 if it is absent.
func (x *Index) Get(key uint64) uint32 {
	buckets := x.buckets
	for at, left := home(key, len(buckets)), len(buckets); left > 0; at, left = after(at, len(buckets)), left-1 {
		b := &buckets[at]
		if cell := b.holding(key); cell != 0 {
			return b.values[bits.TrailingZeros32(cell)]
		}
		if b.state < passedOn {
			break
		}
	}
	return 0
}

// Put sets the key's value, which must not be 0, and returns the one before, or 0.
func (x *Index) Put(key uint64, value uint32) (before uint32) {
	if value == 0 {
		panic("flat: 0 is not a value")
	}
	buckets := x.buckets
	for at, left := home(key, len(buckets)), len(buckets); left > 0; at, left = after(at, len(buckets)), left-1 {
		b := &buckets[at]
		if cell := b.holding(key); cell != 0 {
			held := &b.values[bits.TrailingZeros32(cell)]
			before, *held = *held, value
			return before
		}
		if b.state < passedOn {
			break
		}
	}
	x.Add(key, value)
	return 0
}

// Add is Put for a key that is known to be absent.
func (x *Index) Add(key uint64, value uint32) {
	if x.count == x.room {
		x.Reserve(x.room + max(4, min(x.room, 1<<19), x.room/2))
	}
	x.count++
	buckets := x.buckets
	at := home(key, len(buckets))
	for ; buckets[at].state&allCells == allCells; at = after(at, len(buckets)) {
		buckets[at].state += passedOn
	}
	b := &buckets[at]
	cell := bits.TrailingZeros32(^b.state)
	b.keys[cell], b.values[cell], b.state = key, value, b.state|(b.state+1)
}

// Delete removes the key, if it is there.
func (x *Index) Delete(key uint64) {
	buckets := x.buckets
	first := home(key, len(buckets))
	for at, left := first, len(buckets); left > 0; at, left = after(at, len(buckets)), left-1 {
		b := &buckets[at]
		if cell := b.holding(key); cell != 0 {
			b.values[bits.TrailingZeros32(cell)], b.state = 0, b.state&^cell
			for x.count--; first != at; first = after(first, len(buckets)) {
				buckets[first].state -= passedOn
			}
			return
		}
		if b.state < passedOn {
			return
		}
	}
}

// Rewrite replaces every value, in no particular order. A key whose new value is 0 is removed.
func (x *Index) Rewrite(change func(value uint32) uint32) {
	for i := range x.buckets {
		b := &x.buckets[i]
		for used := b.state & allCells; used != 0; used &= used - 1 {
			cell := bits.TrailingZeros32(used)
			if b.values[cell] = change(b.values[cell]); b.values[cell] == 0 {
				x.Delete(b.keys[cell])
			}
		}
	}
}

// Clone returns a copy that shares nothing.
func (x *Index) Clone() Index {
	return Index{buckets: slices.Clone(x.buckets), count: x.count, room: x.room}
}

// Clear removes every key and keeps the memory.
func (x *Index) Clear() {
	clear(x.buckets)
	x.count = 0
}

// Reserve makes room for n keys in all. A small table is kept sparse, which makes it fast; a large
// one is filled to two thirds, since there memory counts for more.
func (x *Index) Reserve(n int) {
	if n <= x.room {
		return
	}
	old := x.buckets
	*x = Index{buckets: make([]bucket, max(min(4*n, 1<<13), min(2*n, 1<<21), n*3/2)/cells+1), room: n}
	preferHugePages(x.buckets)
	for i := range old {
		for used := old[i].state & allCells; used != 0; used &= used - 1 {
			cell := bits.TrailingZeros32(used)
			x.Add(old[i].keys[cell], old[i].values[cell])
		}
	}
}

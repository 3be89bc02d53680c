package flat

import "math/bits"

// Directory is an Index that can give each of the lowest keys a cell of its own, which is found
// without a search. The zero Directory is empty, and has no such cells.
type Directory struct {
	covered, mask uint64
	direct        []uint32
	rest          Index
}

// scatter is odd, so no two covered keys meet in a cell, and neighbours end up far apart.
const scatter = 0x7f4a7c15

// Reserve makes room for n keys, most of them below a bound. If that costs little more than a hash
// table and the Directory is empty, the keys below it get their own cells.
func (d *Directory) Reserve(n int, below uint64) {
	if !d.Cover(n, below) {
		d.rest.Reserve(n)
	}
}

// Cover is Reserve without the hash table, and reports whether any keys have their own cells.
func (d *Directory) Cover(n int, below uint64) bool {
	const spareCells = 1 << 22
	size := uint64(1) << bits.Len64(max(below, 1)-1)
	if below > 0 && size <= min(16*uint64(n), 4*uint64(n)+spareCells) && d.direct == nil && d.rest.Len() == 0 {
		d.covered, d.mask, d.direct = below, size-1, make([]uint32, size)
		preferHugePages(d.direct)
	}
	return d.direct != nil
}

// Get returns the key's value, or 0 if it is absent.
func (d *Directory) Get(key uint64) uint32 {
	if key < d.covered {
		return d.direct[key*scatter&d.mask]
	}
	return d.rest.Get(key)
}

// Add sets the value, which must not be 0, of a key that is absent.
func (d *Directory) Add(key uint64, value uint32) {
	if key < d.covered {
		d.direct[key*scatter&d.mask] = value
	} else {
		d.rest.Add(key, value)
	}
}

// Delete removes the key, if it is there.
func (d *Directory) Delete(key uint64) {
	if key < d.covered {
		d.direct[key*scatter&d.mask] = 0
	} else {
		d.rest.Delete(key)
	}
}

// Guess gives each key 0 or some key's value, most likely its own, with all loads on the way at once.
func (d *Directory) Guess(keys []uint64, guesses []uint32) {
	if d.direct == nil {
		d.rest.Guess(keys, guesses)
		return
	}
	guesses = guesses[:len(keys)]
	direct, mask := d.direct, d.mask
	for i, key := range keys {
		guesses[i] = direct[key*scatter&mask]
	}
}

// Touch is Index.Touch.
func (d *Directory) Touch(key uint64) uint32 {
	if d.direct != nil {
		return d.direct[key*scatter&d.mask]
	}
	return d.rest.Touch(key)
}

// Peek is Index.Peek.
func (d *Directory) Peek(key uint64) uint32 {
	if d.direct != nil {
		return d.direct[key*scatter&d.mask]
	}
	return d.rest.Peek(key)
}

// cellsPerPart gives a part of the covered keys about as many values as a bucket has.
const cellsPerPart = 16

// Parts returns how many parts the values are dealt into. Their order says nothing about the keys.
func (d *Directory) Parts() int {
	return max(len(d.rest.buckets), (len(d.direct)+cellsPerPart-1)/cellsPerPart)
}

// AppendPart appends the values of one part.
func (d *Directory) AppendPart(values []uint32, part int) []uint32 {
	parts := d.Parts()
	share := func(whole int) (from, to int) { return part * whole / parts, (part + 1) * whole / parts }
	appendUsed := func(cells []uint32) {
		for _, value := range cells {
			if value != 0 {
				values = append(values, value)
			}
		}
	}
	from, to := share(len(d.direct))
	appendUsed(d.direct[from:to])
	if from, to = share(len(d.rest.buckets)); from < to {
		appendUsed(d.rest.buckets[from].values[:])
	}
	return values
}

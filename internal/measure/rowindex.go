package measure

import (
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/rows"
)

// rowIndex finds the tracked rows. Most rows that are asked for are not among them, so each of the
// lowest keys has a bit that says so, in a table small enough for the processor's cache.
type rowIndex struct {
	present []uint64
	ids     flat.Index
}

// mostBits takes 1 MiB.
const mostBits = 1 << 23

func newRowIndex(keys uint64) rowIndex {
	if keys > mostBits {
		return rowIndex{}
	}
	return rowIndex{present: make([]uint64, keys/64+1)}
}

func (x *rowIndex) hasBit(key rows.Key) bool { return uint64(key)/64 < uint64(len(x.present)) }

// lacks reports whether the row is sure not to be tracked.
func (x *rowIndex) lacks(key rows.Key) bool {
	return x.hasBit(key) && x.present[key/64]>>(key%64)&1 == 0
}

// get returns the row's id, or 0.
func (x *rowIndex) get(key rows.Key) uint32 {
	if x.lacks(key) {
		return 0
	}
	return x.ids.Get(uint64(key))
}

func (x *rowIndex) add(key rows.Key, id uint32) {
	if x.ids.Add(uint64(key), id); x.hasBit(key) {
		x.present[key/64] |= 1 << (key % 64)
	}
}

func (x *rowIndex) delete(key rows.Key) {
	if x.ids.Delete(uint64(key)); x.hasBit(key) {
		x.present[key/64] &^= 1 << (key % 64)
	}
}

// Prefetch loads the memory that a look at each row will need. Keep the result somewhere, or the
// compiler drops the loads.
func (t *Truth) Prefetch(keys []uint64) (loaded uint32) {
	if present := t.index.present; len(t.frontier) == 1 && present != nil {
		for _, key := range keys {
			if word := key / 64; word < uint64(len(present)) {
				loaded += uint32(present[word])
			}
		}
		return loaded
	}
	for _, key := range keys {
		loaded += t.index.ids.Touch(key)
	}
	return loaded
}

// PrefetchTracked is Prefetch for rows that are about to be written, whose whole record is needed.
func (t *Truth) PrefetchTracked(keys []uint64) (loaded uint32) {
	for _, key := range keys {
		loaded += t.index.ids.Touch(key)
	}
	for _, key := range keys {
		r := t.rows.At(t.index.ids.Peek(key))
		loaded += uint32(r.key) + uint32(r.pending)
	}
	return loaded
}

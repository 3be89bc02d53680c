package measure

import (
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/rows"
)

// rowIndex finds the tracked rows. Most rows that are asked for are not among them, so each of the
// lowest keys has a bit that says so, in a table small enough for the processor's cache.
type rowIndex struct {
	present flat.Bits
	ids     flat.Index
}

// mostBits takes 1 MiB.
const mostBits = 1 << 23

func newRowIndex(keys uint64) rowIndex {
	if keys > mostBits {
		return rowIndex{}
	}
	return rowIndex{present: make(flat.Bits, keys/64+1)}
}

// get returns the row's id, or 0.
func (x *rowIndex) get(key rows.Key) uint32 {
	if x.present.Covers(uint64(key)) && !x.present.Has(uint64(key)) {
		return 0
	}
	return x.ids.Get(uint64(key))
}

func (x *rowIndex) add(key rows.Key, id uint32) {
	x.ids.Add(uint64(key), id)
	x.present.Add(uint64(key))
}

func (x *rowIndex) delete(key rows.Key) {
	x.ids.Delete(uint64(key))
	x.present.Delete(uint64(key))
}

// Prefetch loads the memory that a look at each row will need. Keep the result somewhere, or the
// compiler drops the loads.
func (t *Truth) Prefetch(keys []uint64) (loaded uint32) {
	if present := t.index.present; len(t.frontier) == 1 && present != nil {
		return present.Touch(keys)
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

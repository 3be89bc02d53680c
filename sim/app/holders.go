package app

// This file tells which instances may hold a key in a tier, so that a write need not ask each of hundreds.

import (
	"iter"
	"math/bits"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/store"
)

// holders has a row of bits for each hash of a key, with one bit for each instance. A bit is set when its instance
// stores such a key, and stays set when the entry goes. So it may name too many instances, and never too few.
type holders struct {
	tables []*Table // by instance; nil until it is opened
	words  int      // in a row
	shift  uint8    // of a hash, to give its row
	bits   []uint64
	left   int // how many keys may be added before the bits are worked out afresh
}

// bitsPerKey keeps the instances that are named in vain at about one in a hundred.
const bitsPerKey = 128

func newHolders(instances int) *holders {
	h := &holders{tables: make([]*Table, instances), words: (instances + 63) / 64}
	h.rebuild()
	return h
}

func (h *holders) row(key rows.Key) []uint64 {
	first := int(uint64(key)*0x9e3779b97f4a7c15>>h.shift) * h.words
	return h.bits[first : first+h.words]
}

// follow adds an instance's table.
func (h *holders) follow(instance int, tb *Table) {
	h.tables[instance], tb.holders = tb, h
	tb.Adding = func(key rows.Key) {
		if h.left--; h.left < 0 {
			h.rebuild()
		}
		h.row(key)[instance/64] |= 1 << (instance % 64)
	}
}

// rebuild drops the bits of entries that have gone, and makes room for as many keys again as there are.
func (h *holders) rebuild() {
	h.left = len(h.tables)
	for _, tb := range h.tables {
		if tb != nil {
			h.left += tb.Len()
		}
	}
	width := bits.Len(uint(bitsPerKey * h.left / len(h.tables)))
	if h.shift = uint8(64 - width); len(h.bits) == h.words<<width {
		clear(h.bits)
	} else {
		h.bits = flat.Make[uint64](h.words << width)
	}
	h.left *= 2
	for instance, tb := range h.tables {
		if tb != nil {
			tb.Each(func(_ uint32, e *store.Entry) { h.row(e.Key)[instance/64] |= 1 << (instance % 64) })
		}
	}
}

// of yields, in the order of their instances, the tables that may hold a key. Nil holders yield none.
func (h *holders) of(key rows.Key) iter.Seq2[int, *Table] {
	return func(yield func(int, *Table) bool) {
		if h == nil {
			return
		}
		for i, word := range h.row(key) {
			for ; word != 0; word &= word - 1 {
				if instance := 64*i + bits.TrailingZeros64(word); !yield(instance, h.tables[instance]) {
					return
				}
			}
		}
	}
}

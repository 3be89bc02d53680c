// Package bloom is the Bloom filter behind a strategy's Filter store.
package bloom

import (
	"math/bits"
	"slices"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/random"
)

// Filter derives a key's bits from two hashes (Kirsch and Mitzenmacher, 2006). Keys are already
// numbers, and a library's filter spends ten times as long hashing their bytes.
type Filter struct {
	words  []uint64
	added  flat.Bits // a bit for each low key, which answers for most that are there with one load
	size   uint64    // in bits
	hashes uint
	shared bool // another filter has the same words, so they are copied before a change
}

// New returns an empty filter of so many bits.
func New(size, hashes uint) *Filter {
	return &Filter{words: make([]uint64, (size+63)/64), added: make(flat.Bits, size/64/4), size: uint64(size), hashes: hashes}
}

// Share makes the filter equal to another.
func (f *Filter) Share(other *Filter) {
	f.words, f.added, f.shared, other.shared = other.words, other.added, true, true
}

// walk returns where a key's bits begin and the step between them, as shares of the filter.
func walk(key uint64) (hash, step uint64) { return random.Mix(key), random.Mix(^key) }

// Add puts a key in.
func (f *Filter) Add(key uint64) {
	if f.shared {
		f.words, f.added, f.shared = slices.Clone(f.words), slices.Clone(f.added), false
	}
	f.added.Add(key)
	hash, step := walk(key)
	for range f.hashes {
		position, _ := bits.Mul64(hash, f.size)
		f.words[position/64] |= 1 << (position % 64)
		hash += step
	}
}

// Has reads all of the key's bits without a branch, so that their loads overlap.
func (f *Filter) Has(key uint64) bool {
	if f.added.Has(key) {
		return true
	}
	hash, step := walk(key)
	all := uint64(1)
	for range f.hashes {
		position, _ := bits.Mul64(hash, f.size)
		all &= f.words[position/64] >> (position % 64)
		hash += step
	}
	return all == 1
}

// Prefetch loads the memory that Has will need for each key, if other filters share it.
func (f *Filter) Prefetch(keys []uint64) uint32 {
	if !f.shared {
		return 0
	}
	return f.added.Touch(keys)
}

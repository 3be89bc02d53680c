// Package bloom is the Bloom filter behind a strategy's Filter store.
package bloom

import (
	"math/bits"
	"slices"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/random"
)

// Family is the filters of one size on all instances. They mostly hold the same keys, and then share their bits.
type Family struct {
	size   uint64 // in bits
	hashes uint
	first  uint64 // the lowest key that a row can have
	latest Filter // the last whose bits were worked out
}

// NewFamily returns a family of filters of so many bits, for rows whose keys count up from first.
func NewFamily(size, hashes uint, first uint64) *Family {
	return &Family{size: uint64(size), hashes: hashes, first: first}
}

// Filter derives a key's bits from two hashes (Kirsch and Mitzenmacher, 2006). Keys are already
// numbers, and a library's filter spends ten times as long hashing their bytes.
//
// A key that was added is always found, so the bits are needed only for one that was not. They are worked out then.
type Filter struct {
	family *Family
	added  flat.Bits // a bit for each low key, from the family's first
	words  []uint64  // nil while added has all the keys, and nobody has asked for another
	shared bool      // another filter has the same slices, so they are copied before a change
}

// New returns an empty filter.
func (f *Family) New() *Filter { return &Filter{family: f, added: make(flat.Bits, f.size/64/4)} }

// Share makes the filter equal to another.
func (f *Filter) Share(other *Filter) {
	other.shared = true
	*f = *other
}

// walk returns where a key's bits begin and the step between them, as shares of the filter.
func walk(key uint64) (hash, step uint64) { return random.Mix(key), random.Mix(^key) }

// Add puts a key in.
func (f *Filter) Add(key uint64) {
	low := key - f.family.first
	if f.added.Has(low) {
		return
	}
	if f.words == nil && !f.added.Covers(low) {
		f.workOutBits()
	}
	if f.shared {
		f.words, f.added, f.shared = slices.Clone(f.words), slices.Clone(f.added), false
	}
	if f.added.Add(low); f.words != nil {
		f.setBits(key)
	}
}

// AddRun puts so many keys in, from one on.
func (f *Filter) AddRun(key, count uint64) {
	if low := key - f.family.first; f.words == nil && !f.shared && f.added.Covers(low) && f.added.Covers(low+count) {
		f.added.AddRun(low, count)
		return
	}
	for i := range count {
		f.Add(key + i)
	}
}

func (f *Filter) setBits(key uint64) {
	hash, step := walk(key)
	for range f.family.hashes {
		position, _ := bits.Mul64(hash, f.family.size)
		f.words[position/64] |= 1 << (position % 64)
		hash += step
	}
}

func (f *Filter) workOutBits() {
	latest := &f.family.latest
	if latest.words != nil && slices.Equal(latest.added, f.added) {
		f.Share(latest)
		return
	}
	f.words = make([]uint64, (f.family.size+63)/64)
	for i, word := range f.added {
		for ; word != 0; word &= word - 1 {
			f.setBits(f.family.first + uint64(64*i+bits.TrailingZeros64(word)))
		}
	}
	latest.Share(f)
}

// Has reads all of the key's bits without a branch, so that their loads overlap.
func (f *Filter) Has(key uint64) bool {
	if f.added.Has(key - f.family.first) {
		return true
	}
	if f.words == nil {
		f.workOutBits()
	}
	hash, step := walk(key)
	all := uint64(1)
	for range f.family.hashes {
		position, _ := bits.Mul64(hash, f.family.size)
		all &= f.words[position/64] >> (position % 64)
		hash += step
	}
	return all == 1
}

// Prefetch loads the memory that Has will need for each key, if other filters share it.
func (f *Filter) Prefetch(keys []uint64) uint32 {
	if !f.shared || f.family.first != 0 {
		return 0
	}
	return f.added.Touch(keys)
}

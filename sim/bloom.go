package sim

import (
	"math/bits"

	"github.com/cachedrill/cachedrill/internal/random"
)

// bloomFilter derives a key's bits from two hashes (Kirsch and Mitzenmacher, 2006). Keys are already
// numbers, and a library's filter spends ten times as long hashing their bytes.
type bloomFilter struct {
	words  []uint64
	size   uint64 // in bits
	hashes uint
}

func newBloomFilter(size, hashes uint) *bloomFilter {
	return &bloomFilter{make([]uint64, (size+63)/64), uint64(size), hashes}
}

// visit reports whether all of a key's bits were set, and sets them if add is 1.
func (f *bloomFilter) visit(key, add uint64) bool {
	hash, step, all := random.Mix(key), random.Mix(^key), uint64(1)
	for range f.hashes {
		position, _ := bits.Mul64(hash, f.size)
		word := &f.words[position/64]
		all &= *word >> (position % 64)
		*word |= add << (position % 64)
		hash += step
	}
	return all == 1
}

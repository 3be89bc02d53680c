package flat

import "math/bits"

// Bits is a bitset of the keys below a bound. It ignores higher keys.
type Bits []uint64

// Covers reports whether the key is below the bound.
func (b Bits) Covers(key uint64) bool { return key/64 < uint64(len(b)) }

// Has reports whether the key is in the set.
func (b Bits) Has(key uint64) bool { return b.Covers(key) && b[key/64]>>(key%64)&1 != 0 }

// Add puts the key in the set.
func (b Bits) Add(key uint64) {
	if b.Covers(key) {
		b[key/64] |= 1 << (key % 64)
	}
}

// AddRun puts so many keys in the set, from one on, and returns how many were new. It must cover them all.
func (b Bits) AddRun(key, count uint64) (added int) {
	for end := key + count; key < end; key = (key | 63) + 1 {
		mask := ^uint64(0) << (key % 64)
		if end-(key&^63) < 64 {
			mask &= 1<<(end%64) - 1
		}
		added += bits.OnesCount64(mask &^ b[key/64])
		b[key/64] |= mask
	}
	return added
}

// Delete takes the key out of the set.
func (b Bits) Delete(key uint64) {
	if b.Covers(key) {
		b[key/64] &^= 1 << (key % 64)
	}
}

// Touch prefetches the keys' bits. Keep the result somewhere, or the compiler drops the loads.
func (b Bits) Touch(keys []uint64) (loaded uint32) {
	for _, key := range keys {
		if b.Covers(key) {
			loaded += uint32(b[key/64])
		}
	}
	return loaded
}

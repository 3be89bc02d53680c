package flat

import (
	"slices"
)

// Set is a set of keys, most of which count up from First. Those take a bit each. The zero Set is empty.
type Set struct {
	First uint64
	low   Bits
	rest  Index
	count int
}

// mostLow is how many keys from First may have a bit, which takes 128 MiB.
const mostLow = 1 << 30

// Len returns the number of keys.
func (s *Set) Len() int { return s.count }

// Has reports whether the key is in the set.
func (s *Set) Has(key uint64) bool {
	if key-s.First < mostLow {
		return s.low.Has(key - s.First)
	}
	return s.rest.Get(key) != 0
}

// Add puts so many keys in the set, from one on.
func (s *Set) Add(key, count uint64) {
	if from := key - s.First; from < mostLow && from+count <= mostLow {
		if missing := int((from+count+63)/64) - len(s.low); missing > 0 {
			s.low = append(s.low, make(Bits, missing)...)
		}
		s.count += s.low.AddRun(from, count)
		return
	}
	for end := key + count; key < end; key++ {
		if key-s.First < mostLow {
			s.Add(key, 1)
		} else if s.rest.Put(key, 1) == 0 {
			s.count++
		}
	}
}

// Delete takes the key out of the set.
func (s *Set) Delete(key uint64) {
	if s.Has(key) {
		s.low.Delete(key - s.First)
		s.rest.Delete(key)
		s.count--
	}
}

// Clone returns a copy that shares nothing.
func (s *Set) Clone() Set { return Set{s.First, slices.Clone(s.low), s.rest.Clone(), s.count} }

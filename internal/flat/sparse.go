package flat

// SparseIndex is an Index that holds few of the keys it is asked for. Each of the lowest keys has a bit
// that says whether it is there, in a table small enough for the processor's cache.
type SparseIndex struct {
	present Bits
	covered bool // the bits stand for nearly all keys that are asked for
	values  Index
}

// mostBits takes 4 MiB.
const mostBits = 1 << 25

// NewSparseIndex returns an empty index, given how many keys each kind of data has. The first kind's keys count from 0.
func NewSparseIndex(keys []uint64) SparseIndex {
	if keys[0] > mostBits {
		return SparseIndex{}
	}
	return SparseIndex{present: make(Bits, keys[0]/64+1), covered: len(keys) == 1}
}

// Get returns the key's value, or 0 if it is absent.
func (x *SparseIndex) Get(key uint64) uint32 {
	if x.present.Covers(key) && !x.present.Has(key) {
		return 0
	}
	return x.values.Get(key)
}

// Add sets the value of a key that is absent.
func (x *SparseIndex) Add(key uint64, value uint32) {
	x.values.Add(key, value)
	x.present.Add(key)
}

// Delete removes the key, if it is there.
func (x *SparseIndex) Delete(key uint64) {
	x.values.Delete(key)
	x.present.Delete(key)
}

// Prefetch loads what Get needs for keys that are likely to be absent. Keep the result somewhere, or
// the compiler drops the loads.
func (x *SparseIndex) Prefetch(keys []uint64) uint32 {
	if x.covered {
		return x.present.Touch(keys)
	}
	return x.Touch(keys)
}

// Touch is Prefetch for keys that are likely to be there.
func (x *SparseIndex) Touch(keys []uint64) (loaded uint32) {
	for _, key := range keys {
		loaded += x.values.Touch(key)
	}
	return loaded
}

// Peek is Index.Peek.
func (x *SparseIndex) Peek(key uint64) uint32 { return x.values.Peek(key) }

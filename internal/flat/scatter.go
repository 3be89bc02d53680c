package flat

import "math/bits"

// Scatter is a permutation of the keys below a power of two, which moves neighbours far apart. Higher keys stay
// above that bound. The zero Scatter moves no key.
type Scatter struct{ times, mask uint64 }

// NewScatter returns an order for at least the keys below a bound.
func NewScatter(below uint64) Scatter {
	width := bits.Len64(max(below, 1) - 1)
	const golden = 0x9e3779b97f4a7c15
	return Scatter{times: uint64(golden)>>(64-width) | 1, mask: 1<<width - 1}
}

// Size returns how many keys it orders.
func (s Scatter) Size() uint64 { return s.mask + 1 }

// Place returns a key's position in the permutation.
func (s Scatter) Place(key uint64) uint64 { return key*s.times&s.mask | key&^s.mask }

// Span is the keys whose positions in a Scatter lie in one range. The zero Span is empty.
type Span struct {
	Scatter
	From, To uint64
}

// Whole returns the span of all the keys that it orders.
func (s Scatter) Whole() Span { return Span{s, 0, s.Size()} }

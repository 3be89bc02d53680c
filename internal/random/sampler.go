package random

import (
	"math/bits"

	"github.com/cachedrill/cachedrill/units"
)

// A curved distribution is drawn from a table of its quantiles, joined by straight lines. The
// outermost cells bend too much for that and are computed.
const (
	cellBits  = 10
	cells     = 1 << cellBits
	lowCells  = 4
	highCells = 16

	fractionBits = 8 // of the table's values
	tableLimit   = 1 << (63 - fractionBits)
)

type form uint8

const (
	constant form = iota
	uniform
	curved
)

// Sampler draws from a distribution. The zero Sampler always gives 0.
type Sampler struct {
	form    form
	low     int64  // of a constant or uniform one
	values  uint64 // how many a uniform one has
	table   *[cells + 1]uint64
	tabled  uint64 // how many cells, from lowCells on, the table serves
	mean    float64
	inverse func(u float64) float64
}

// NewSampler prepares a distribution that has passed its Check, or the zero Distribution.
func NewSampler[T ~int64](d units.Distribution[T]) Sampler {
	s := Sampler{mean: d.Mean(), inverse: d.Inverse()}
	switch {
	case d.Constant != nil:
		s.low = int64(*d.Constant)
	case d.Uniform != nil:
		s.form, s.low, s.values = uniform, int64(d.Uniform[0]), uint64(d.Uniform[1]-d.Uniform[0])+1
	case d.Exponential != nil || d.Median != nil || d.Quantiles != nil:
		s.form = curved
		s.tabulate()
	}
	return s
}

func (s *Sampler) tabulate() {
	s.table = new([cells + 1]uint64)
	for edge := lowCells; edge <= cells-highCells; edge++ {
		value := s.inverse(float64(edge)/cells) + 0.5 // so that dropping the fraction rounds
		if value >= tableLimit {
			return
		}
		s.table[edge] = max(uint64(value*(1<<fractionBits)), s.table[edge-1])
		s.tabled = uint64(edge - lowCells)
	}
}

// Draw returns one value, at most units.Never. A constant takes nothing from the source.
func (s *Sampler) Draw(source *Source) int64 {
	switch s.form {
	case constant:
		return s.low
	case uniform:
		return s.low + int64(source.Below(s.values))
	}
	word := source.Uint64()
	if !s.serves(word) {
		return s.compute(word)
	}
	return s.interpolate(word)
}

// For returns the value that belongs to a hash: the same every time, and distributed like Draw.
func (s *Sampler) For(hash uint64) int64 { return s.Draw(&Source{hash}) }

func (s *Sampler) serves(word uint64) bool { return word>>(64-cellBits)-lowCells < s.tabled }

func (s *Sampler) interpolate(word uint64) int64 {
	low, high := s.table[word>>(64-cellBits)], s.table[word>>(64-cellBits)+1]
	rise, _ := bits.Mul64(high-low, word<<cellBits)
	return int64((low + rise) >> fractionBits)
}

func (s *Sampler) compute(word uint64) int64 { return whole(s.inverse(fraction(word))) }

// Quantile returns the value that a share u of the draws lie below.
func (s *Sampler) Quantile(u float64) int64 {
	if s.form == constant {
		return s.low
	}
	return whole(s.inverse(min(u, 1-0x1p-53)))
}

// Mean returns the average of the draws.
func (s *Sampler) Mean() float64 { return s.mean }

func whole(value float64) int64 {
	if value < float64(units.Never) {
		return int64(value + 0.5)
	}
	return int64(units.Never)
}

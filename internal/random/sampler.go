package random

import (
	"github.com/cachedrill/cachedrill/units"
)

// A curved distribution is drawn from a table of its quantiles, joined by straight lines. The
// outermost cells bend too much for that and are computed.
const (
	cellBits  = 10
	cells     = 1 << cellBits
	lowCells  = 4
	highCells = 16
)

type form uint8

const (
	constant form = iota
	exponential
	uniform
	curved
)

// Sampler draws from a distribution. The zero Sampler always gives 0.
type Sampler struct {
	form    form
	low     int64  // of a constant or uniform one
	values  uint64 // how many a uniform one has
	mean    float64
	table   *[cells + 1]float32
	inverse func(u float64) float64
}

// NewSampler prepares a distribution that has passed its Check, or the zero Distribution.
func NewSampler[T ~int64](d units.Distribution[T]) Sampler {
	s := Sampler{mean: d.Mean(), inverse: d.Inverse()}
	switch {
	case d.Constant != nil:
		s.low = int64(*d.Constant)
	case d.Exponential != nil:
		s.form = exponential
	case d.Uniform != nil:
		s.form, s.low, s.values = uniform, int64(d.Uniform[0]), uint64(d.Uniform[1]-d.Uniform[0])+1
	case d.Median != nil || d.Quantiles != nil:
		s.form, s.table = curved, new([cells + 1]float32)
		for i := range s.table {
			s.table[i] = float32(s.inverse(float64(i) / cells))
		}
	}
	return s
}

// Draw returns one value, at most units.Never. A constant takes nothing from the source.
func (s *Sampler) Draw(source *Source) int64 {
	if s.form == constant {
		return s.low
	}
	return s.draw(source)
}

// For returns the value that belongs to a hash: the same every time, and distributed like Draw.
func (s *Sampler) For(hash uint64) int64 { return s.Draw(&Source{hash}) }

func (s *Sampler) draw(source *Source) int64 {
	switch s.form {
	case exponential:
		return whole(source.Exp() * s.mean)
	case uniform:
		return s.low + int64(source.Below(s.values))
	}
	word := source.Uint64()
	cell := word >> (64 - cellBits)
	if cell-lowCells >= cells-lowCells-highCells {
		return whole(s.inverse(fraction(word)))
	}
	low, high := float64(s.table[cell]), float64(s.table[cell+1])
	return whole(low + (high-low)*fraction(word<<cellBits))
}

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

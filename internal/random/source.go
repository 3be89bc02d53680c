// Package random holds the seeded sources and samplers that runs draw from. It is the project's own
// so that a seed means the same on every Go version, and so that draws inline.
package random

import (
	"math"
	"math/bits"
)

// Source is a stream of random numbers (Wang Yi's wyrand). A copy repeats the original's draws.
type Source struct{ state uint64 }

// New returns the stream that a seed gives to one purpose. Streams are independent of each other.
func New(seed uint64, purpose string) Source {
	state := Mix(seed)
	for i := range len(purpose) {
		state = Mix(state ^ uint64(purpose[i]))
	}
	return Source{state}
}

// Mix is a hash that maps no two inputs to one output (a step of SplitMix64).
func Mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

const step = 0xa0761d6478bd642f

// Skip is Uint64 so many times.
func (s *Source) Skip(draws int) { s.state += uint64(draws) * step }

// Uint64 returns 64 random bits.
func (s *Source) Uint64() uint64 {
	s.state += step
	high, low := bits.Mul64(s.state, s.state^0xe7037ed1a0b428db)
	return high ^ low
}

// Float returns a uniform number in [0, 1).
func (s *Source) Float() float64 { return fraction(s.Uint64()) }

// Below returns a uniform number in [0, n), with a bias of at most n/2⁶⁴. It always takes one draw.
func (s *Source) Below(n uint64) uint64 {
	high, _ := bits.Mul64(s.Uint64(), n)
	return high
}

// fraction turns the top 53 bits into a number in [0, 1).
func fraction(word uint64) float64 { return float64(int64(word>>11)) * 0x1p-53 }

// layerEdges are the widths of 256 layers of equal area that cover the exponential density, from
// the bottom (Marsaglia and Tsang, "The Ziggurat Method for Generating Random Variables", 2000).
var layerEdges, layerHeights = func() (edges, heights [257]float64) {
	const tailStart = 7.69711747013104972
	edges[0], edges[1] = tailStart+1, tailStart
	heights[1] = math.Exp(-tailStart)
	area := edges[0] * heights[1]
	for i := 2; i < 256; i++ {
		heights[i] = heights[i-1] + area/edges[i-1]
		edges[i] = -math.Log(heights[i])
	}
	heights[256] = 1
	return edges, heights
}()

// Exp returns an exponential number with mean 1.
func (s *Source) Exp() float64 {
	word := s.Uint64()
	layer := word & 255
	x := fraction(word) * layerEdges[layer]
	if x < layerEdges[layer+1] {
		return x
	}
	return s.expAtEdge(layer, x)
}

// expAtEdge settles a draw that fell where its layer may stick out of the density.
func (s *Source) expAtEdge(layer uint64, x float64) float64 {
	if layer == 0 {
		return layerEdges[1] + s.Exp() // the tail has no memory
	}
	if low, high := layerHeights[layer], layerHeights[layer+1]; low+(high-low)*s.Float() < math.Exp(-x) {
		return x
	}
	return s.Exp()
}

// For returns the stream that belongs to a number, such as a request's. It takes no draw from the source.
func (s Source) For(number uint64) Source { return Source{Mix(s.state + number)} }

// Fork returns another stream, at the cost of one draw.
func (s *Source) Fork() Source { return Source{s.Uint64()} }

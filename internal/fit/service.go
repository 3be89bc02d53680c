package fit

// This file is the model of a running service, and what theory says of it. Times are seconds, and rates per second.

import (
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/fit/theory"
)

// A popularity may bend at the ranks 10, 30, 90 and so on, into so many pieces with an exponent each.
const (
	firstBend  = 10
	bendFactor = 3
	mostPieces = 12
)

// traffic is what is asked of a kind of data.
type traffic struct {
	keys          float64
	exponents     [mostPieces]float64
	pieces        int // 1 is Zipf's law
	reads, writes float64
	writeSkew     float64 // a key's writes follow its reads to this power
	size          float64 // the mean of its values
	tiered        bool    // its sizes and writes follow the capture rank by rank
}

// kind is a kind of data. Solving changes its numbers, and leaves what the files say of it.
type kind struct {
	traffic
	theory.Rules
	*prefix
}

// service is the kinds of data with the cache that they share.
type service struct {
	kinds    []kind
	eviction theory.Eviction
	overhead float64 // bytes for each entry
	capacity float64 // in bytes, or infinite
}

func (s service) clone() service {
	s.kinds = slices.Clone(s.kinds)
	return s
}

// bands cuts the ranks into runs whose last key is about a sixth further down than the first.
func (t *traffic) bands() []theory.Band {
	bands := make([]theory.Band, 0, 128)
	var reads, writes, atBend float64
	piece, from, to := 0, 0.0, math.Log(firstBend)
	for first := 0.0; first < t.keys; first += bands[len(bands)-1].Keys {
		width := min(max(1, math.Floor(first/6)), t.keys-first)
		rank := math.Log(first + (width+1)/2)
		for ; rank > to && piece < t.pieces-1; piece++ {
			atBend, from, to = atBend-t.exponents[piece]*(to-from), to, to+math.Log(bendFactor)
		}
		weight := max(atBend-t.exponents[piece]*(rank-from), -60)
		b := theory.Band{Keys: width, Reads: math.Exp(weight), Writes: math.Exp(t.writeSkew * weight), Size: t.size}
		bands, reads, writes = append(bands, b), reads+width*b.Reads, writes+width*b.Writes
	}
	for i := range bands {
		bands[i].Reads *= t.reads / reads
		bands[i].Writes *= t.writes / writes
	}
	return bands
}

// shape is a kind of data's bands, with the counts that a capture of it would have.
type shape struct {
	bands  []theory.Band
	counts counts
}

func (k *kind) shape() shape {
	s := shape{bands: k.bands()}
	if k.prefix != nil && k.captured != nil {
		s.counts = k.captured.expect(s.bands, k.tiered)
	}
	return s
}

// prediction is a service's figures in some condition.
type prediction struct{ reads, misses, entries, memory, evictions float64 }

func (p prediction) hitRatio() float64 { return max(0, 1-p.misses/p.reads) }

// predict returns the steady state under a load and a capacity, by theory alone.
func (s service) predict(load, capacity float64) prediction {
	var reads float64
	bands := make([][]theory.Band, len(s.kinds))
	for i := range s.kinds {
		bands[i], reads = s.kinds[i].shape().bands, reads+load*s.kinds[i].reads
		for j := range bands[i] {
			bands[i][j].Reads *= load
			bands[i][j].Writes *= load
		}
	}
	at := func(age float64) prediction {
		var all theory.State
		for i, k := range s.kinds {
			all.Add(k.Steady(bands[i], theory.Eviction{Age: age, Random: s.eviction.Random}))
		}
		return prediction{reads, all.Misses, all.Entries, all.Bytes + all.Entries*s.overhead, all.Evictions}
	}
	return at(theory.AgeFor(capacity, func(age float64) float64 { return at(age).memory }))
}

func (s service) today() prediction { return s.predict(1, s.capacity) }

// times multiplies each figure but the reads by the ratio of two others. A ratio with no divisor counts as 1.
func (p prediction) times(a, b prediction) prediction {
	by := func(figure, a, b float64) float64 {
		if b <= 1e-9 {
			return figure
		}
		return figure * a / b
	}
	return prediction{p.reads, min(p.reads, by(p.misses, a.misses, b.misses)), by(p.entries, a.entries, b.entries), by(p.memory, a.memory, b.memory), by(p.evictions, a.evictions, b.evictions)}
}

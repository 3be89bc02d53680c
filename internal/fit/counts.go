package fit

// This file sorts a capture's keys by how often they were read, and says what a model expects of that.

import (
	"math"
	"math/bits"

	"github.com/cachedrill/cachedrill/internal/fit/theory"
)

// The bins hold the keys with 0, 1, 2, 3–4, 5–8 reads and so on. The last has all the rest.
const bins = 16

func binOf(reads int64) int {
	if reads == 0 {
		return 0
	}
	return min(1+bits.Len64(uint64(reads-1)), bins-1)
}

// counts is keys, and the writes that they got, by bin.
type counts struct{ keys, writes [bins]float64 }

// capture is what a trace shows of a prefix.
type capture struct {
	counts
	seconds              float64
	all                  []key
	reads, writes, fills float64
	sizes                [bins]float64 // the mean, if they follow popularity
	sizesFollow          bool
}

func newCapture(keys []key, seconds float64) *capture {
	c := &capture{seconds: seconds, all: keys}
	for i := range keys {
		k := &keys[i]
		c.keys[binOf(k.reads)]++
		c.counts.writes[binOf(k.reads)] += float64(k.writes)
		c.reads, c.writes, c.fills = c.reads+float64(k.reads), c.writes+float64(k.writes), c.fills+float64(max(k.fills, k.missed))
	}
	c.compareSizes()
	return c
}

// moments sums up some numbers.
type moments struct{ n, sum, squares float64 }

func (m moments) plus(o moments) moments {
	return moments{m.n + o.n, m.sum + o.sum, m.squares + o.squares}
}
func (m moments) mean() float64         { return m.sum / m.n }
func (m moments) squaredError() float64 { return (m.squares/m.n - m.mean()*m.mean()) / m.n }

// compareSizes finds whether the keys above some bin are clearly larger or smaller than the rest.
func (c *capture) compareSizes() {
	const enough = 8
	var byBin [bins]moments
	var all, below, pool moments
	for i := range c.all {
		if size := float64(c.all[i].size); size > 0 {
			bin, one := max(1, binOf(c.all[i].reads)), moments{1, size, size * size}
			byBin[bin], all = byBin[bin].plus(one), all.plus(one)
		}
	}
	from, last := 0, all.mean()
	for bin, m := range byBin {
		below, pool = below.plus(m), pool.plus(m)
		above := moments{all.n - below.n, all.sum - below.sum, all.squares - below.squares}
		if a, b := above.mean(), below.mean(); min(above.n, below.n) >= enough && max(a, b) > 1.5*min(a, b) {
			c.sizesFollow = c.sizesFollow || (a-b)*(a-b) > 16*(above.squaredError()+below.squaredError())
		}
		if pool.n >= enough/2 {
			last = pool.mean()
		}
		for ; from <= bin && (pool.n >= enough/2 || bin == bins-1); from++ {
			c.sizes[from] = last
		}
		if from > bin {
			pool = moments{}
		}
	}
}

// chances returns how likely each bin is, for a Poisson count with this mean.
func chances(mean float64) (of [bins]float64) {
	const exact = 5 // bins, which go up to 8 reads
	term, rest := math.Exp(-mean), -math.Expm1(-mean)
	of[0] = term
	for count := int64(1); count <= 8 && term > 0; count++ {
		term *= mean / float64(count)
		of[binOf(count)], rest = of[binOf(count)]+term, rest-term
	}
	for bin := exact; bin < bins && rest > 1e-12; bin++ {
		beyond := 0.0
		if least := float64(int(1)<<(bin-1) + 1); bin < bins-1 && mean > least/8 { // Wilson and Hilferty's approximation
			beyond = min(rest, math.Erfc(-3*math.Sqrt(least/2)*(math.Cbrt(mean/least)-1+1/(9*least)))/2)
		}
		of[bin], rest = rest-beyond, beyond
	}
	return of
}

// expect returns the counts that such bands would give. To follow the capture, it then changes each band's
// size and writes towards those of the bins that its keys fall in.
func (c *capture) expect(bands []theory.Band, follow bool) (expected counts) {
	falls := make([][bins]float64, len(bands))
	tally := func() (all counts) {
		for i, b := range bands {
			for bin, chance := range &falls[i] {
				all.keys[bin] += b.Keys * chance
				all.writes[bin] += b.Keys * chance * b.Writes * c.seconds
			}
		}
		return all
	}
	for i, b := range bands {
		falls[i] = chances(b.Reads * c.seconds)
	}
	if expected = tally(); !follow {
		return expected
	}
	const slack = 2 // writes in a bin that chance explains
	var before, after float64
	for i := range bands {
		b, writes := &bands[i], 0.0
		for bin, chance := range &falls[i] {
			writes += chance * (c.counts.writes[bin] + slack) / (expected.writes[bin] + slack)
		}
		before, after, b.Writes = before+b.Keys*b.Writes, after+b.Keys*b.Writes*writes, b.Writes*writes
	}
	for i := range bands {
		bands[i].Writes *= before / max(after, 1e-300)
	}
	if c.sizesFollow {
		c.followSizes(bands, falls, expected)
	}
	return expected
}

// followSizes repeats its step, since a popular key that chance put in a low bin blurs that bin's size.
func (c *capture) followSizes(bands []theory.Band, falls [][bins]float64, expected counts) {
	for range 6 {
		var bytes [bins]float64
		for i, b := range bands {
			for bin, chance := range &falls[i] {
				bytes[bin] += b.Keys * chance * b.Size
			}
		}
		for i := range bands {
			var seen, factor float64
			for bin := 1; bin < bins; bin++ { // no size is known of a key that was not read
				if chance := falls[i][bin]; chance > 0 {
					seen, factor = seen+chance, factor+chance*c.sizes[bin]*expected.keys[bin]/bytes[bin]
				}
			}
			if seen > 0 {
				bands[i].Size *= factor / seen
			}
		}
	}
}

package workload

import (
	"math"
	"math/bits"

	"github.com/cachedrill/cachedrill/internal/random"
)

// rankSampler draws ranks from an exact distribution, from tables that stay small for any number of keys.
// Walker's alias method picks a range as if all its ranks were as popular as its first, and
// rejection corrects that.
type rankSampler struct {
	columns  []aliasColumn
	ranges   []sampledRange
	exponent float64
	latest   bool
}

// aliasColumn gives its own range to draws below keep, and the range `other` to the rest.
type aliasColumn struct{ keep, other uint32 }

type sampledRange struct {
	rankRange
	sure uint64 // a chance below this accepts any rank of the range
}

func newRankSampler(l rankDistribution) *rankSampler {
	s := &rankSampler{exponent: l.exponent(), latest: l.latest()}
	var weights []float64
	for _, r := range l.ranges() {
		s.ranges = append(s.ranges, sampledRange{r, scaled(s.acceptance(r.first, r.count-1))})
		weights = append(weights, float64(r.count)*l.weight(rankRange{r.first, 1}))
	}
	s.columns = aliasColumns(weights)
	return s
}

// scaled returns the bound that 64 random bits stay below with the given chance.
func scaled(chance float64) uint64 {
	if chance >= 1 {
		return math.MaxUint64
	}
	return uint64(chance * 0x1p64)
}

// aliasColumns levels the weights into equal columns of at most two ranges each (Vose, 1991).
func aliasColumns(weights []float64) []aliasColumn {
	total := 0.0
	for _, w := range weights {
		total += w
	}
	columns := make([]aliasColumn, len(weights))
	var short, tall []int
	for i := range weights {
		columns[i].other = uint32(i)
		if weights[i] *= float64(len(weights)) / total; weights[i] < 1 {
			short = append(short, i)
		} else {
			tall = append(tall, i)
		}
	}
	for ; len(short) > 0 && len(tall) > 0; short = short[1:] {
		taker, giver := short[0], tall[0]
		columns[taker] = aliasColumn{uint32(scaled(weights[taker]) >> 32), uint32(giver)}
		if weights[giver] = max(0, weights[giver]-(1-weights[taker])); weights[giver] < 1 {
			short, tall = append(short, giver), tall[1:]
		}
	}
	return columns
}

func (s *rankSampler) draw(source *random.Source) uint64 {
	var rank [1]uint64
	s.fill(source, rank[:])
	return rank[0]
}

func (s *rankSampler) fill(source *random.Source, ranks []uint64) {
	for i := 0; i < len(ranks); {
		// The low half of each product is the leftover fraction, which serves as a second uniform random number.
		pick, height := bits.Mul64(source.Uint64(), uint64(len(s.columns)))
		column := &s.columns[pick]
		own := uint64((int64(height>>32) - int64(column.keep)) >> 63) // a branch here would be unpredictable
		r := &s.ranges[pick&own|uint64(column.other)&^own]
		offset, chance := bits.Mul64(source.Uint64(), r.count)
		ranks[i] = r.first + offset
		if chance <= r.sure || s.accepts(r.first, offset, float64(chance>>11)*0x1p-53) {
			i++
		}
	}
}

func (s *rankSampler) acceptance(first, offset uint64) float64 {
	return math.Pow(float64(first+1)/float64(first+1+offset), s.exponent)
}

// accepts is the test of rejection sampling. It first tries upper and lower bounds from a Taylor series, which
// nearly always avoids computing a power.
func (s *rankSampler) accepts(first, offset uint64, chance float64) bool {
	x := float64(offset) / float64(first+1)
	low := 1 - s.exponent*x
	high := low + s.exponent*(s.exponent+1)*x*x/2
	return chance < low || chance < high && chance < s.acceptance(first, offset)
}

package measure

import (
	"math"
	"math/bits"
	"time"

	"github.com/cachedrill/cachedrill/units"
)

// subBits gives each power of two 64 buckets, so a quantile is off by under 1.6%, and far less
// where values spread evenly through their bucket.
const subBits = 6

// histogram counts durations that are not negative.
type histogram struct {
	counts []int64
	total  int64
	sum    float64
	// The least value is kept inverted, so that the zero histogram needs no special case.
	leastInverted, most time.Duration
}

func bucket(d time.Duration) int {
	shift := bits.Len64(uint64(d)|1<<subBits) - subBits - 1
	return shift<<subBits + int(d>>(shift&63))
}

func bucketStart(index int) time.Duration {
	shift := max(0, index>>subBits-1)
	return time.Duration(index-shift<<subBits) << shift
}

func (h *histogram) least() time.Duration { return math.MaxInt64 - h.leastInverted }

func (h *histogram) add(d time.Duration, count int64) {
	h.widen(d)
	h.counts[bucket(d)] += count
	h.total += count
	h.sum += float64(d) * float64(count)
}

// addOne is add for the path of every request.
func (h *histogram) addOne(d time.Duration) {
	index := uint(bucket(d))
	if d > h.most || d < h.least() || index >= uint(len(h.counts)) {
		h.add(d, 1)
		return
	}
	h.counts[index]++
	h.total++
	h.sum += float64(d)
}

func (h *histogram) widen(d time.Duration) {
	if index := bucket(d); index >= len(h.counts) {
		h.reach(index)
	}
	h.leastInverted, h.most = max(h.leastInverted, math.MaxInt64-d), max(h.most, d)
}

func (h *histogram) reach(index int) {
	h.counts = append(h.counts, make([]int64, index+1-len(h.counts))...)
}

func (h *histogram) merge(other *histogram) {
	if other.total == 0 {
		return
	}
	first, last := bucket(other.least()), bucket(other.most)
	if last >= len(h.counts) {
		h.reach(last)
	}
	into := h.counts[first : last+1]
	for i, count := range other.counts[first : last+1] {
		into[i] += count
	}
	h.total += other.total
	h.sum += other.sum
	h.leastInverted, h.most = max(h.leastInverted, other.leastInverted), max(h.most, other.most)
}

func (h *histogram) reset() {
	if h.total > 0 {
		clear(h.counts[bucket(h.least()) : bucket(h.most)+1])
		*h = histogram{counts: h.counts}
	}
}

// quantile returns, in seconds, the least value that a share q of the values do not exceed. It is
// NaN without values.
func (h *histogram) quantile(q float64) float64 {
	if h.total == 0 {
		return math.NaN()
	}
	rank := max(1, int64(math.Ceil(q*float64(h.total)-1e-9)))
	if rank == h.total {
		return seconds(h.most)
	}
	index := bucket(h.least())
	for ; rank > h.counts[index]; index++ {
		rank -= h.counts[index]
	}
	low, high := max(bucketStart(index), h.least()), min(bucketStart(index+1)-1, h.most)
	return seconds(low + time.Duration(float64(high-low)*(float64(rank)-0.5)/float64(h.counts[index])))
}

func (h *histogram) mean() float64 { return h.sum / float64(h.total) / float64(time.Second) }

func seconds(d time.Duration) float64 {
	if d >= units.Never/2 {
		return math.Inf(1)
	}
	return d.Seconds()
}

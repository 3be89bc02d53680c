package measure

import (
	"math"
	"sort"
)

// Lengths sums up one run's ages or windows, so that those of several runs can be pooled. A mean of
// each run's percentiles would not do: where most runs have one window or none, it is far too low.
type Lengths struct {
	Count      int64
	Seen, Most Quantiles // Most has those that the end cut short at the length they could reach
}

// Quantiles holds a length in seconds for each of shares.
type Quantiles []float64

// shares are the quantiles that a run keeps. They are closest together around the 99th percentile.
var shares = func() (all []float64) {
	for percent := 0; percent <= 96; percent += 2 {
		all = append(all, float64(percent)/100)
	}
	return append(all, 0.97, 0.975, 0.98, 0.985, 0.99, 0.9925, 0.995, 0.9975, 0.999, 1)
}()

func (h *histogram) quantiles() Quantiles {
	all := make(Quantiles, len(shares))
	for i, share := range shares {
		all[i] = h.quantile(share)
	}
	return all
}

// ShareUpTo returns the share of the lengths that are at most the given length.
func (q Quantiles) ShareUpTo(length float64) float64 {
	above := sort.Search(len(q), func(i int) bool { return q[i] > length })
	switch above {
	case 0:
		return 0
	case len(q):
		return 1
	}
	part := (length - q[above-1]) / (q[above] - q[above-1])
	return shares[above-1] + part*(shares[above]-shares[above-1])
}

// Pooled returns a quantile of the lengths of all runs together, such as the median for a share of 0.5. If most is
// true, a length that the end of its run cut short counts as the length that it could have reached.
func Pooled(runs []Lengths, share float64, most bool) float64 {
	const rounding = 1e-12
	// Floats that are not negative sort like their bit patterns, so a binary search on the bits is exact.
	low, high := uint64(0), math.Float64bits(math.Inf(1))
	for low < high {
		middle := low + (high-low)/2
		var within, all float64
		for _, run := range runs {
			quantiles := run.Seen
			if most {
				quantiles = run.Most
			}
			within += float64(run.Count) * quantiles.ShareUpTo(math.Float64frombits(middle))
			all += float64(run.Count)
		}
		if within >= share*all*(1-rounding) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return math.Round(math.Float64frombits(low)*1e9) / 1e9
}

package fit

import (
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/units"
)

const largestValue = 512 << 20

// sizesOf describes the keys whose size is not 0, or returns nil if there are none.
func sizesOf(keys []key, size func(*key) uint32) *results.FitSizes {
	var sizes []uint32
	sum := 0.0
	for i := range keys {
		if s := size(&keys[i]); s > 0 {
			sizes, sum = append(sizes, s), sum+float64(s)
		}
	}
	if len(sizes) == 0 {
		return nil
	}
	slices.Sort(sizes)
	at := func(share float64) int64 { return int64(sizes[max(0, int(math.Ceil(share*float64(len(sizes))))-1)]) }
	return &results.FitSizes{
		Keys: int64(len(sizes)), Mean: sum / float64(len(sizes)),
		Min: at(0), P50: at(0.5), P75: at(0.75), P90: at(0.9), P99: at(0.99), Max: at(1),
	}
}

// withMean scales sizes so that a scenario draws them with this mean, which decides how many fit in a cache.
// Few keys all get the mean itself, since their draws would miss it.
func withMean(s results.FitSizes, mean float64, keys int64) *results.FitSizes {
	const enoughKeys = 1000
	b := func(size int64) *units.Bytes { return new(units.Bytes(size)) }
	drawn := units.Distribution[units.Bytes]{Quantiles: &units.Quantiles[units.Bytes]{Min: b(s.Min), P50: b(s.P50), P75: b(s.P75), P90: b(s.P90), P99: b(s.P99), Max: b(s.Max)}}.Mean()
	for _, size := range []*int64{&s.Min, &s.P50, &s.P75, &s.P90, &s.P99, &s.Max} {
		scaled := float64(*size) * mean / drawn
		if keys < enoughKeys {
			scaled = mean
		}
		*size = max(1, int64(math.Round(scaled)))
	}
	return &s
}

package study

// This file keeps a cache that never stops growing from meeting a limit on its memory.

import (
	"math"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
)

func neverStopsGrowing(run *measure.Result) bool {
	return slices.ContainsFunc(run.Warnings, func(w string) bool { return strings.HasPrefix(w, measure.GrowthWarning) })
}

// withGrowth lets the figure reach any size, if it is the memory of a cache that never stops growing.
func (m sample) withGrowth(f figure) figure {
	if f.reading.Metric != "cache_bytes_peak" && f.reading.Metric != "cache_entries_peak" || !slices.ContainsFunc(m.runs, neverStopsGrowing) {
		return f
	}
	f.reading.Ceiling = new(results.Number(math.Inf(1)))
	for i := range f.seeds {
		f.seeds[i].Most = math.Inf(1)
	}
	return f
}

package study

import (
	"slices"
	"testing"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/sim"
)

func TestACacheThatNeverStopsGrowingMissesAMemoryLimit(t *testing.T) {
	r := figuresOf(t, `
duration: 5s
runs: 2
data: {keys: 100}
workload: {rate: 50/s, mix: {read: 80%, insert: 20%}}
strategies: [{name: endless, pattern: update-after, ttl: never}, {name: bounded, pattern: update-after, ttl: 10s}]
slo: [cache_bytes_peak < 1GiB, cache_entries_peak < 1M, cache_entries_peak > 10]
expect:
  - cache_bytes_peak["endless"] < 1GiB`, sim.Run, Options{})
	met, missed := results.Met, results.Missed
	got := standings(slices.Concat(r.Strategies[0].SLO, r.Strategies[1].SLO, r.Expect))
	if want := []results.Standing{missed, missed, met, met, met, met, missed}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if _, err := results.Marshal(r); err != nil {
		t.Error(err)
	}
}

package sim_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cachedrill/cachedrill/internal/simtest"
)

// A key read at rate r is cached for a share rT/(1+rT) of the time, so 20,000 entries are live and 200
// expire between sweeps. A sweep ends at the first round that finds at most 2 of 20 expired, so
// expired entries pile up to the share at which it takes 200 before that.
func TestActiveExpiryKeepsUpAfterAColdStart(t *testing.T) {
	entries := simtest.Run(t, `
duration: 10s
warmup: 60s
data: {keys: 40k}
workload: {rate: 4k/s, popularity: uniform, mix: {read: 100%}}
cache: {start: cold}
strategies: [{pattern: cache-aside, ttl: 10s}]`)["cache-aside"].Get("cache_entries_peak")
	expired := 0.0
	for 20*expired/(distuv.Binomial{N: 20, P: expired + 1e-9}).CDF(2) < 200 {
		expired += 0.001
	}
	if want := 20_000 / (1 - expired); math.Abs(entries/want-1) > 0.05 {
		t.Errorf("the cache held %g entries, want %.0f", entries, want)
	}
}

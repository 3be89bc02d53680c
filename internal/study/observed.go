package study

import (
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
)

// How far production may lie outside the simulated interval before the two disagree. All but the first are shares of the observed figure.
const (
	hitRatioLeeway = 0.02
	loadLeeway     = 0.15 // for queries and evictions
	sizeLeeway     = 0.10
	latencyLeeway  = 0.25
)

// observations compares the figures observed in production with the simulated ones. It returns none if `load` is not
// 1, since production was observed at that load only.
func observations(s *scenario.Scenario, samples []sample) (all []results.Observation) {
	for _, o := range s.Observed {
		i := slices.Index(s.StrategyNames(), o.Strategy)
		if i < 0 || s.Load != 1 {
			continue // it was not among those chosen to run
		}
		scope := max(samples[i].undisturbed, 0)
		seconds := samples[i].scopes[scope].To.Seconds()
		compare := func(name string, observed, leeway float64) {
			if math.IsNaN(observed) {
				return
			}
			e := samples[i].estimate(scope, name)
			if !e.Margin().IsNull() {
				leeway += float64(e.Margin())
			}
			all = append(all, results.Observation{
				Strategy: o.Strategy, Metric: name, Observed: results.Number(observed), Simulated: e,
				Agrees: math.Abs(observed-float64(e.Mean)) <= leeway,
			})
		}
		within := func(name string, observed, share float64) { compare(name, observed, share*observed) }
		compare("hit_ratio", given(o.HitRatio), hitRatioLeeway)
		within("db_qps_mean", given(o.DBQPSMean), loadLeeway)
		within("cache_entries_peak", given(o.Entries), sizeLeeway)
		within("cache_bytes_peak", given(o.Memory), sizeLeeway)
		// Evictions are what is left of the fills after expiries and deletes, so a few are known only roughly.
		evictions, fills := given(o.Evictions)*seconds, float64(samples[i].estimate(scope, "db_reads").Mean)
		compare("evictions", evictions, loadLeeway*max(evictions, fills/3))
		within("latency_mean", given(o.LatencyMean)/1e9, latencyLeeway)
		within("latency_p50", given(o.LatencyP50)/1e9, latencyLeeway)
		within("latency_p99", given(o.LatencyP99)/1e9, latencyLeeway)
	}
	return all
}

// given returns NaN for a figure that was left out.
func given[T ~int64 | ~float64](figure *T) float64 {
	if figure == nil {
		return math.NaN()
	}
	return float64(*figure)
}

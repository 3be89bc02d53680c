package study

import (
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
)

// How far production may lie outside the simulated interval before the two disagree.
const (
	hitRatioLeeway = 0.02
	loadLeeway     = 0.15 // of the observed load
)

func observations(s *scenario.Scenario, samples []sample) (all []results.Observation) {
	for _, o := range s.Observed {
		i := slices.Index(s.StrategyNames(), o.Strategy)
		if i < 0 {
			continue // it was not among those chosen to run
		}
		compare := func(name string, observed, leeway float64) {
			e := samples[i].estimate(max(samples[i].undisturbed, 0), name)
			if !e.Margin().IsNull() {
				leeway += float64(e.Margin())
			}
			all = append(all, results.Observation{
				Strategy: o.Strategy, Metric: name, Observed: results.Number(observed), Simulated: e,
				Agrees: math.Abs(observed-float64(e.Mean)) <= leeway,
			})
		}
		if o.HitRatio != nil {
			compare("hit_ratio", float64(*o.HitRatio), hitRatioLeeway)
		}
		if o.DBQPSMean != nil {
			compare("db_qps_mean", float64(*o.DBQPSMean), loadLeeway*float64(*o.DBQPSMean))
		}
	}
	return all
}

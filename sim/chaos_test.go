package sim_test

import (
	"fmt"
	"testing"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
)

// Run itself fails unless every request ended exactly once.
func TestRandomFaultsEndEveryRequestAndRepeatExactly(t *testing.T) {
	eachRandomScenario(t, func(t *testing.T, s *scenario.Scenario) {
		config := sim.StartingBriefly(study.Config(s, 0, 0))
		first, err := sim.Run(t.Context(), config)
		if err != nil {
			t.Error(err)
			return
		}
		for _, m := range metric.All {
			if _, ok := first.Scopes[0].Values[m.Name]; !ok {
				t.Errorf("%s was not measured", m.Name)
			}
		}
		if v := first.Scopes[0].Values; v["reads"] > 0 && v["error_ratio"] >= 0 {
			shares := v["hit_ratio"] + v["coalesced_ratio"] + v["db_ratio"] + v["filtered_ratio"] + v["missing_ratio"] + v["degraded_ratio"] + v["read_error_ratio"]
			near(t, "the shares of the outcomes", shares, 1, 1e-9)
		}
		// Observing gives every lookup a handler, so this also shows that the short cut changes nothing.
		config.Observe = func(history.Step) {}
		second, err := sim.Run(t.Context(), config)
		if err != nil {
			t.Error(err)
			return
		}
		sameFigures(t, "a second run", second, first)
	})
}

func sameFigures(t *testing.T, what string, got, want *measure.Result) {
	t.Helper()
	for i, scope := range want.Scopes {
		for name, value := range scope.Values {
			if other := got.Scopes[i].Values[name]; fmt.Sprint(other) != fmt.Sprint(value) {
				t.Errorf("%s gives %s = %v in scope %d, not %v", what, name, other, i, value)
			}
		}
		if a, b := fmt.Sprint(got.Scopes[i].Series, got.Scopes[i].Ceilings), fmt.Sprint(scope.Series, scope.Ceilings); a != b {
			t.Errorf("%s gives other series or ceilings in scope %d:\n%s\n%s", what, i, a, b)
		}
	}
}

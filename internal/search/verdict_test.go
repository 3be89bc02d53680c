package search

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
)

func tuningOf(t *testing.T, text string, perform study.Runtime, allow ...string) *results.Tuning {
	t.Helper()
	space, err := NewSpace(sourceOf(text), Rules{Allow: allow, TTLs: []string{"5m"}})
	if err != nil {
		t.Fatal(err)
	}
	found, err := Tune(t.Context(), space, Budget{Runs: 100}, perform, study.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// While the cache is down, only a breaker that fails most requests keeps the load this low.
func TestErrorsRuleADesignOutUnlessTheSLOAllowsThem(t *testing.T) {
	const text = `
duration: 20s
runs: 3
data: {keys: 20k}
workload: {rate: 1k/s}
db: {capacity: 500/s}
faults: [{kind: cache-crash, at: 2s, for: 15s}]
strategies: [cache-aside]
slo: [db_qps_mean < 450, db_utilization < 90%`
	if found := tuningOf(t, text+"]", sim.Run, "cache-aside", "breaker"); len(found.Winners) != 0 || !slices.Contains(found.Nearest[0].Harms, "error_ratio") {
		t.Errorf("%d winners, and the nearest has the harms %q", len(found.Winners), found.Nearest[0].Harms)
	}
	if found := tuningOf(t, text+", error_ratio < 90%]", sim.Run, "cache-aside", "breaker"); len(found.Winners) != 1 {
		t.Errorf("%d winners where errors are allowed, want 1", len(found.Winners))
	}
}

// wobbly reports a load equal to the number of connections, 10 more and 10 less in turn, and a warning.
func wobbly(_ context.Context, c sim.Config) (*measure.Result, error) {
	result := &measure.Result{Warnings: []string{"Mind the gap."}}
	load := float64(c.System.DB.Connections) + []float64{-10, 10}[c.Seed/1e9%2]
	for range c.Scopes {
		result.Scopes = append(result.Scopes, measure.Figures{Values: map[string]float64{"requests": 1, "db_qps_mean": load}})
	}
	return result, nil
}

const nearTheLimit = "runs: 6\nworkload: {rate: 1k/s}\ndb: {connections: 99}\nstrategies: [cache-aside]\nslo: [db_qps_mean < 100]"

func TestTuneTakesNothingThatIsTooCloseToCall(t *testing.T) {
	found := tuningOf(t, nearTheLimit, wobbly, "cache-aside", "jitter")
	if len(found.Winners) != 0 || found.Nearest[0].Standing() != results.TooClose || !slices.Contains(found.Warnings, "Mind the gap.") {
		t.Errorf("winners %v, nearest %v, warnings %q", found.Winners, found.Nearest, found.Warnings)
	}
}

// The margin over these six seeds is 2.571 × 10.95 / √6, or 11.5.
func TestALimitIsTheLastValueThatClearlyMeetsTheSLO(t *testing.T) {
	for span, want := range map[string]results.Limit{
		"20..200": {Outcome: results.HoldsBelow, Limit: 88, High: 112},
		"20..99":  {Outcome: results.HoldsBelow, Limit: 88, High: 99},
		"90..200": {Outcome: results.NeverDecided},
	} {
		r, err := NewRange(sourceOf(nearTheLimit), "db.connections="+span)
		if err != nil {
			t.Fatal(err)
		}
		found, err := Limits(t.Context(), r, wobbly, study.Options{})
		if err != nil {
			t.Fatal(err)
		}
		got := found.Results[0]
		if got.Outcome != want.Outcome || want.Limit > 0 && (got.Limit != want.Limit || got.High != want.High) || !strings.Contains(strings.Join(found.Warnings, " "), "gap") {
			t.Errorf("%s: %s at %v, up to %v, with the warnings %q", span, got.Outcome, got.Limit, got.High, found.Warnings)
		}
	}
}

package strategies_test

import (
	"math"
	"testing"

	"github.com/cachedrill/cachedrill/internal/simtest"
)

func errorCount(run *simtest.Outcome) float64 {
	return math.Round(run.Get("error_ratio") * run.Get("requests"))
}

var oneKey = readOnly.with("data: {keys: 1}", "app: {instances: 1, timeout: 5s}", "cache: {start: cold}", "workload: {rate: 200/s, mix: {read: 100%}}")

func TestFusionCacheFollowsItsSource(t *testing.T) {
	const eager = "fusioncache, ttl: 3s, eager_refresh: 50%"
	five := oneKey.with("app: {instances: 5}", "db: {read: 0s}", "queue: {latency: 0s}", "cache: {start: cold, latency: 0s}", "workload: {rate: 500/s, mix: {read: 100%}}")
	checkClaims(t, []claim{
		// The first load, one failed refresh at 1.5s, the load at 3s, and its refresh at 4.5s.
		{oneKey.with("duration: 5s", "faults: [{kind: db-errors, chance: 100%, at: 1s, for: 1900ms}]"), eager, "db_reads", 4, 4},
		// A load, and three refreshes on every instance; with a backplane, on the first to be asked.
		{five, eager + ", backplane: false", "db_reads", 1 + 3*5, 1 + 3*5},
		{five, eager, "db_reads", 1 + 3, 1 + 3},
	})
	if run := oneKey.with("db: {read: 500ms}").run(t, "fusioncache, hard_timeout: 100ms")[0]; errorCount(run) != 1 || run.Get("db_reads") != 1 {
		t.Errorf("%g reads failed and %g queried, want only the one that loads", errorCount(run), run.Get("db_reads"))
	}
}

func TestSpringWithLettuceNeverSeesAnEvictFail(t *testing.T) {
	lost := calm.with("duration: 2s", "cache: {start: cold}", "faults: [{kind: lost-op, at: 0s, chance: 100%, ops: [delete]}]")
	checkClaims(t, []claim{
		{lost, "spring", "error_ratio", 0, 0},
		{lost, "spring", "stale_ratio", 0.1, 1},
		{lost, "spring, immediate_writes: true", "stale_reads", 0, 0},
		{lost, "spring, before_invocation: true", "stale_reads", 0, 0},
		{lost.with("faults: [{kind: lost-op, at: 0s, chance: 100%, ops: [set]}]"), "spring", "error_ratio", 0, 0},
	})
}

func TestSymfonyFailsTheReadWhoseEarlyRefreshFails(t *testing.T) {
	runs := oneKey.with("db: {read: 1s}", "cache: {start: preloaded}", "faults: [{kind: db-outage, at: 0s}]").run(t, "symfony, ttl: 7s", "ttl: 7s, early_refresh: true")
	if failed, errors := runs[0].Get("db_reads"), errorCount(runs[0]); failed < 1 || errors != failed || errorCount(runs[1]) != 0 {
		t.Errorf("%g refreshes and %g reads failed, and %g reads under early_refresh", failed, errors, errorCount(runs[1]))
	}
}

func TestRailsCutsItsRaceConditionTTLToSeconds(t *testing.T) {
	runs := hotExpiry.with("duration: 3s").run(t, "rails", "rails, race_condition_ttl: 900ms", "rails, race_condition_ttl: 1900ms", "rails, race_condition_ttl: 1s")
	if none, under, over, one := runs[0].Get("db_reads"), runs[1].Get("db_reads"), runs[2].Get("db_reads"), runs[3].Get("db_reads"); under != none || over != one || one >= none {
		t.Errorf("queries: %g without, %g with 900ms, %g with 1.9s, %g with 1s", none, under, over, one)
	}
}

// The writes end at 1s, and their first retries fail too. The second ones are not due before the instance stops.
func TestGoZeroRunsItsPendingRetriesAtAShutdown(t *testing.T) {
	const lost = "faults: [{kind: lost-op, at: 0s, for: 2500ms, chance: 100%, ops: [delete]}, "
	w := calm.with("app: {instances: 1}", "cache: {start: preloaded}", "workload: {rate: 300/s, for: 1s, popularity: uniform, mix: {update: 100%}}")
	checkClaims(t, []claim{
		{w.with(lost + "{kind: app-restart, at: 3s}]"), "go-zero", "stale_copies_at_end", 0, 0},
		{w.with(lost + "{kind: app-crash, at: 3s, for: 1s}]"), "go-zero", "stale_copies_at_end", 150, 300},
	})
}

func TestRocksCacheKeepsATaggedValueWhileItsReloadsFail(t *testing.T) {
	w := oneKey.with("cache: {start: preloaded}", "workload: [{name: r, rate: 100/s, mix: {read: 100%}}, {name: w, rate: 100/s, for: 200ms, mix: {update: 100%}}]",
		"faults: [{kind: db-errors, at: 0s, chance: 100%, ops: [read]}]")
	checkClaims(t, []claim{{w, "rockscache, delay: 1s", "error_ratio", 0, 0}})
}

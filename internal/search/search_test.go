package search

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	_ "github.com/cachedrill/cachedrill/internal/simtest" // for its setting of the collector
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
)

func sourceOf(text string) study.Source {
	return func(overrides ...scenario.Override) (*scenario.Scenario, error) {
		return scenario.Parse("test.yaml", []byte(text), overrides...)
	}
}

func limitOf(t *testing.T, text, vary string) results.Limit {
	t.Helper()
	span, err := NewRange(sourceOf(text), vary)
	if err != nil {
		t.Fatal(err)
	}
	found, err := Limits(t.Context(), span, sim.Run, study.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return found.Results[0]
}

const queue = `
runs: 4
duration: %s
workload: {rate: %s, mix: {read: 100%%}}
app: {timeout: never}
db: {connections: 1, read: {exponential: 10ms}}
strategies: [no-cache]
slo: [%s]`

// In an M/M/1 queue the time in the system is exponential with mean 1/(μ−λ).
func TestLimitFindsWhereAnMM1QueueBreaks(t *testing.T) {
	for _, c := range []struct {
		slo, vary string
		want      float64
	}{
		{"latency_mean < 40ms", "workload.rate=5/s..99/s", 100 - 1/0.04},
		{"latency_p99 < 100ms", "workload.rate=20..150", 100 - math.Log(100)/0.1},
		{"latency_mean < 40ms", "db.read.exponential=1ms..19ms", 1 / (50 + 1/0.04)},
	} {
		got := limitOf(t, fmt.Sprintf(queue, "10m", "50/s", c.slo), c.vary)
		t.Logf("%s: %.4g (%.4g to %.4g), theory %.4g", c.vary, got.Limit, got.Low, got.High, c.want)
		if !(math.Abs(float64(got.Limit)/c.want-1) < 0.04) || got.Outcome != results.HoldsBelow || got.BrokenBy != c.slo {
			t.Errorf("%s: got %v, %q, broken by %q; want %.4g", c.vary, got.Limit, got.Outcome, got.BrokenBy, c.want)
		}
		if !(got.Low <= got.Limit && got.Limit < got.High && float64(got.High-got.Low) < 0.25*c.want) {
			t.Errorf("%s: the interval %v to %v does not fit %v", c.vary, got.Low, got.High, got.Limit)
		}
	}
}

func TestLimitSearchesDownwardsAndInWholeNumbers(t *testing.T) {
	// 1,000 reads a second of 10 ms keep 10 connections busy, which is under 60% of 17.
	got := limitOf(t, fmt.Sprintf(queue, "30s", "1k/s", "db_utilization < 60%"), "db.connections=2..200")
	if got.Limit != 17 || got.Outcome != results.HoldsAbove {
		t.Errorf("got %v, %q; want it to hold down to 17", got.Limit, got.Outcome)
	}
}

func TestARangeTellsBytesFromBillions(t *testing.T) {
	source := sourceOf(fmt.Sprintf(queue, "1s", "1/s", "reads > 0"))
	for vary, want := range map[string]string{
		"data.value_size=100B..900B": "100 to 900 bytes", "data.value_size=100..900B": "100 to 900 bytes",
		"cache.capacity=200B..900B": "200 to 900 bytes", "data.keys=1B..5B": "1e+09 to 5e+09 count",
		"workload.rate=10..1k": "10 to 1000 per second",
	} {
		r, err := NewRange(source, vary)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintf("%g to %g %s", r.low, r.high, r.scale.Name); got != want {
			t.Errorf("%s: got %s, want %s", vary, got, want)
		}
	}
	if _, err := NewRange(source, "cache.capacity=1000..1GiB"); err == nil {
		t.Error("a range from entries to bytes was taken")
	}
}

func TestLimitSaysWhenThereIsNone(t *testing.T) {
	for slo, want := range map[string]string{
		"latency_mean < 1s": results.AlwaysHolds, "latency_mean < 1ms": results.NeverHolds,
		"db_qps_mean > 20, db_qps_mean < 40": results.NotMonotonic,
	} {
		if got := limitOf(t, fmt.Sprintf(queue, "30s", "1/s", slo), "workload.rate=10/s..60/s"); got.Outcome != want || !got.Limit.IsNull() {
			t.Errorf("%s: got %q at %v, want %q", slo, got.Outcome, got.Limit, want)
		}
	}
}

const shop = `
runs: 2
duration: 10s
data: {keys: 20}
workload:
  - {name: users, rate: 1k/s, popularity: uniform, mix: {read: 99%%, update: 1%%}}
  - {attack: penetration, rate: 500/s, pool: 10}
db: {read: 50ms, write: 2ms, capacity: unlimited, connections: 1000}
faults: [{kind: cache-flush, at: 2s, every: 200ms}]
strategies: [cache-aside]
slo: [%s]`

func tuned(t *testing.T, slo string, rules Rules, runs int) (*Space, *results.Tuning) {
	t.Helper()
	space, err := NewSpace(sourceOf(fmt.Sprintf(shop, slo)), rules)
	if err != nil {
		t.Fatal(err)
	}
	found, err := Tune(t.Context(), space, Budget{Runs: runs}, sim.Run, study.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return space, found
}

func TestTuneFindsWhatEnumerationFinds(t *testing.T) {
	patterns, defences := []string{"ttl-only", "cache-aside", "lease"}, []string{"bloom", "jitter", "single_flight"}
	for _, slo := range []string{"stale_ratio < 50%", "db_qps_mean < 450", "db_qps_mean < 450, stale_reads == 0", "db_qps_mean < 170"} {
		space, found := tuned(t, slo, Rules{Allow: slices.Concat(patterns, defences), TTLs: []string{"1m"}}, 1000)
		byParts := map[int][]string{}
		for _, pattern := range patterns {
			for set := range 1 << len(defences) {
				d := design{pattern: pattern, ttl: "1m"}
				for i, defence := range defences {
					if set>>i&1 == 1 {
						d = d.with(defence)
					}
				}
				s := space.scenario(d, 0, 2)
				runs, err := study.Perform(t.Context(), study.Tasks(s), sim.Run, study.Options{})
				if err != nil {
					t.Fatal(err)
				}
				if parts := len(d.list()) + strings.Count(pattern, "lease"); *study.Summarise(s, runs).Strategies[0].MeetsSLO {
					byParts[parts] = append(byParts[parts], d.name())
				}
			}
		}
		var want, got []string
		for parts := 0; want == nil && parts <= 4; parts++ {
			want = byParts[parts]
		}
		for _, winner := range found.Winners {
			got = append(got, winner.Name)
			for _, less := range winner.Without {
				if len(less.Missed) == 0 {
					t.Errorf("%s: %s does as well without %s", slo, winner.Name, less.Defence)
				}
			}
		}
		t.Logf("%s: %q", slo, got)
		stray := slices.ContainsFunc(got, func(name string) bool { return !slices.Contains(want, name) })
		if want == nil || stray || len(got) != min(len(want), mostShown) || !found.Exhaustive {
			t.Errorf("%s: tune found %q, and enumeration %q", slo, got, want)
		}
	}
}

func TestTuneLetsNoDesignWinByNotAnswering(t *testing.T) {
	_, found := tuned(t, "db_reads == 0", Rules{Allow: []string{"full-cache", "jitter"}}, 100)
	if len(found.Winners) != 0 || !slices.Contains(found.Nearest[0].Harms, "false_absent") {
		t.Errorf("winners = %v, nearest = %v; a flushed full cache denies rows that exist", found.Winners, found.Nearest[0].Harms)
	}
}

func TestTuneKeepsToItsBudgetAndSaysWhatTheNearestMisses(t *testing.T) {
	_, found := tuned(t, "latency_p50 < 1ns", Rules{Exclude: []string{"local", "hot_keys"}}, 40)
	if found.Designs > 40+batchSize || found.Exhaustive || len(found.Nearest) != mostShown || len(found.Nearest[0].Unmet()) != 1 {
		t.Errorf("it tried %d designs, exhaustive %v, with %d nearest", found.Designs, found.Exhaustive, len(found.Nearest))
	}
}

func TestLimitSaysWhenTheSettingPassesAStrategyBy(t *testing.T) {
	const text = "runs: 1\nduration: 1s\nworkload: {rate: 50/s}\nslo: [error_ratio < 1%]\nstrategies: "
	for strategy, want := range map[string]bool{"[no-cache]": false, "[{pattern: no-cache, db: {connections: 8}}]": true} {
		if got := limitOf(t, text+strategy, "db.connections=1..4").Unaffected; got != want {
			t.Errorf("%s: unaffected = %v", strategy, got)
		}
	}
}

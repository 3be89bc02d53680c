package diff

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
)

func run(t *testing.T, seed int, change string) *results.Results {
	t.Helper()
	s := simtest.Parse(t, fmt.Sprintf(`
seed: %d
duration: 4s
data: {keys: 200}
workload: {rate: 500/s, popularity: uniform, read_back: 20%%}
faults: [{kind: db-errors, at: 1s, for: 1s, chance: 5%%}]
strategies: [cache-aside, delete-first]
slo: [hit_ratio > 70%%]
%s`, seed, change))
	return simulate(t, s)
}

func simulate(t *testing.T, s *scenario.Scenario) *results.Results {
	t.Helper()
	runs, err := study.Perform(t.Context(), study.Tasks(s), sim.Run, study.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return study.Summarise(s, runs)
}

func compare(t *testing.T, before, after *results.Results) *results.Diff {
	t.Helper()
	d, err := Compare(before, after)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestNoiseRarelyRaisesAnAlarmAndAHalvedHitRatioAlwaysDoes(t *testing.T) {
	alarms := 0
	for try := range 100 {
		before := run(t, 3*try+1, "")
		if len(compare(t, before, run(t, 3*try+2, "")).Moves) > 0 {
			alarms++
		}
		// Half the keys fit, under the same seed or another.
		d := compare(t, before, run(t, 3*try+1+try%2*2, "cache: {capacity: 95}"))
		seen := slices.ContainsFunc(d.Moves, func(s results.Shift) bool { return s.Metric == "hit_ratio" && s.Worse && s.To < 0.55*s.From })
		if !seen || !d.Regression {
			t.Errorf("try %d missed the halved hit ratio: %+v", try, d.Moves)
		}
	}
	if t.Logf("%d false alarms in 100", alarms); alarms > 5 {
		t.Error("that is over 5%")
	}
}

func TestAnImprovementIsNoRegression(t *testing.T) {
	d := compare(t, run(t, 1, "cache: {latency: 2ms}"), run(t, 1, "cache: {latency: 1.9ms}"))
	if want := (results.SettingChange{Path: "cache.latency", Old: "2ms", New: "1.9ms"}); len(d.Settings) != 1 || d.Settings[0] != want {
		t.Errorf("settings = %+v", d.Settings)
	}
	if d.Regression || !slices.ContainsFunc(d.Moves, func(s results.Shift) bool { return s.Metric == "latency_p50" && s.Better }) {
		t.Errorf("moves = %+v", d.Moves)
	}
}

// Small counts often tie in two seeds.
func TestTwoSeedsRarelyRaiseAnAlarm(t *testing.T) {
	simtest.OnlyInFull(t)
	alarms, before := 0, run(t, 1, "runs: 2")
	for seed := 2; seed <= 501; seed++ {
		after := run(t, seed, "runs: 2")
		if moves := compare(t, before, after).Moves; len(moves) > 0 {
			t.Logf("seed %d: %+v", seed, moves)
			alarms++
		}
		before = after
	}
	if alarms > 25 {
		t.Errorf("%d false alarms in 500, which is over 5%%", alarms)
	}
}

func TestOpenWindowsAreComparedAtTheirFullLength(t *testing.T) {
	withTTL := func(ttl, duration string) *results.Results {
		s := simtest.Parse(t, fmt.Sprintf("duration: %s\nworkload: {rate: 500/s}\ncache: {start: cold}\nstrategies: [{pattern: ttl-only, ttl: %s}]", duration, ttl))
		return simulate(t, s)
	}
	worse := func(before, after *results.Results) bool {
		return slices.ContainsFunc(compare(t, before, after).Moves, func(s results.Shift) bool { return s.Metric == "stale_window_max" && s.Worse })
	}
	if !worse(withTTL("1m", "3s"), withTTL("1h", "3s")) {
		t.Error("copies that stay stale for an hour, not a minute, are no regression")
	}
	if worse(withTTL("1m", "3s"), withTTL("1m", "6s")) {
		t.Error("watching the same windows for longer is a regression")
	}
}

// A race that one seed in 160 has can fall into the first five seeds by chance.
func TestOneIncidentAmongFewSeedsIsNoMove(t *testing.T) {
	m, _ := metric.Lookup("stale_reads")
	side := func(seeds, first int) *results.Results {
		r, runs := &results.Results{Duration: 1}, make([]results.Number, seeds)
		for i := range runs {
			r.Seeds = append(r.Seeds, uint64(first+i))
		}
		runs[0] = 100
		e := results.NewRareEstimate(m, runs, results.Incidents{Squares: 1e4, Largest: 100, Unseen: 100})
		r.Strategies = []results.Strategy{{Name: "a", Metrics: results.Metrics{m.Name: e}}}
		return r
	}
	if d, err := Compare(side(160, 1), side(5, 1000)); err != nil || len(d.Moves) > 0 {
		t.Errorf("got %+v, %v", d, err)
	}
}

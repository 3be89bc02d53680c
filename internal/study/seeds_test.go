package study

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/sim"
)

func figuresOf(t *testing.T, text string, perform Runtime, options Options) *results.Results {
	t.Helper()
	options.FiguresOnly = true
	r, err := planOf(t, text, false).Run(t.Context(), Journal{}, perform, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// noisyLoad has a true db_qps_mean of 100, with a standard deviation of 10 between seeds.
func noisyLoad(study uint64) Runtime {
	return scripted(func(_ string, run int, _ measure.Scope, f *measure.Figures) {
		f.Values["db_qps_mean"] = 100 + 10*rand.New(rand.NewPCG(study, uint64(run))).NormFloat64()
	})
}

func TestSeedsAreAddedUntilDecidedOrTheBudgetEnds(t *testing.T) {
	const text = "duration: 100s\nworkload: {rate: %s}\nstrategies: [ttl-only]\nslo: [db_qps_mean < %d]\n%s"
	for _, c := range []struct {
		rate, more  string
		limit       int
		least, most int
		want        results.Standing
	}{
		{"1k", "", 200, 5, 5, results.Met},
		{"1k", "", 104, 10, 320, results.Met},
		{"1k", "", 96, 10, 320, results.Missed},
		{"100", "", 100, maxSeeds, maxSeeds, results.TooClose},
		{"19900", "", 100, 40, 40, results.TooClose}, // a run costs 2 million of the 80
		{"1k", "runs: 5", 104, 5, 5, results.TooClose},
	} {
		r := figuresOf(t, fmt.Sprintf(text, c.rate, c.limit, c.more), noisyLoad(1), Options{})
		if got := r.Strategies[0].Standing(); got != c.want || len(r.Seeds) < c.least || len(r.Seeds) > c.most {
			t.Errorf("%+v: %s after %d seeds", c, got, len(r.Seeds))
		}
	}
}

// Stopping as soon as a 95% interval is clear of the limit would decide about one tie in five.
func TestLookingAfterEveryRoundSeldomDecidesATie(t *testing.T) {
	const studies = 200
	s, decided := parse(t, "duration: 100s\nworkload: {rate: 4990}\nstrategies: [ttl-only]\nslo: [db_qps_mean < 100]"), 0
	for study := range uint64(studies) {
		sampled, runs, err := Sample(t.Context(), s, noisyLoad(study), Options{Jobs: 1})
		if err != nil {
			t.Fatal(err)
		}
		if briefs, _ := brief(sampled, runs); *briefs[0].Decided {
			decided++
		}
	}
	if t.Logf("%d of %d", decided, studies); decided > studies/10 {
		t.Error("too many ties were decided")
	}
}

func TestAddedSeedsGiveTheSameBytesOnAnyCoresAndAfterAnInterruption(t *testing.T) {
	const text = "duration: 2s\ndata: {keys: 50}\nworkload: {rate: 100/s, mix: {read: 100%}}\nstrategies: [no-cache]\nslo: [db_qps_mean < 104]\nvary: {workload.rate: [100, 103, 200]}"
	var shares []float64
	r := figuresOf(t, text, sim.Run, Options{Jobs: 1, Progress: func(share float64) { shares = append(shares, share) }})
	seeds := func(point int) int { return len(r.Sweep.Points[point].Strategies[0].Metrics["requests"].Runs) }
	if len(r.Seeds) <= 5 || seeds(0) != len(r.Seeds) || seeds(1) <= seeds(0) || seeds(2) != 5 {
		t.Errorf("%d seeds as written, and %d, %d and %d at the points", len(r.Seeds), seeds(0), seeds(1), seeds(2))
	}
	for i := 1; i < len(shares); i++ {
		if shares[i] < shares[i-1]-1e-9 || shares[i] > 1+1e-9 {
			t.Fatalf("the progress went from %v to %v", shares[i-1], shares[i])
		}
	}
	p, journal, left := planOf(t, text, false), Journal{Folder: t.TempDir()}, 17
	if _, err := p.Run(t.Context(), journal, func(ctx context.Context, config sim.Config) (*measure.Result, error) {
		if left--; left < 0 {
			return nil, context.Canceled
		}
		return sim.Run(ctx, config)
	}, Options{Jobs: 1}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	resumed, err := p.Run(t.Context(), journal, sim.Run, Options{Jobs: 7, FiguresOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	want, _ := results.Marshal(r)
	if got, _ := results.Marshal(resumed); !bytes.Equal(got, want) {
		t.Error("the results differ")
	}
}

// About one seed in thirty has a window of over 10s, so five seeds usually meet this slo.
func TestARareRaceIsFoundByDefault(t *testing.T) {
	r := figuresOf(t, smallShop+"strategies: [cache-aside]\nslo: [stale_window_max < 10s]", sim.Run, Options{})
	stale := r.Strategies[0].Metrics["stale_ratio"]
	if got := r.Strategies[0].Standing(); got != results.Missed || stale.Low == 0 {
		t.Errorf("%s after %d seeds, with a stale ratio of %v to %v", got, len(r.Seeds), stale.Low, stale.High)
	}
}

func standings(all []results.Judgement) (standings []results.Standing) {
	for _, j := range all {
		standings = append(standings, j.Standing())
	}
	return standings
}

func TestWhatIsDecided(t *testing.T) {
	r := figuresOf(t, `
runs: 3
workload: {rate: 1k}
strategies: [cache-aside, lease]
slo:
  - stale_reads == 0
  - lost_writes == 0
  - stale_ratio < 0.0001%
  - stale_window_max < 1m
  - db_qps_peak < 130
expect:
  - db_qps_mean["cache-aside"] < db_qps_mean["lease"]
  - meets_slo["lease"]
  - db_qps_mean < 1`, scripted(func(pattern string, run int, _ measure.Scope, f *measure.Figures) {
		f.Values = map[string]float64{"stale_reads": 0, "lost_writes": 0, "stale_ratio": 0, "stale_window_max": 1, "db_qps_peak": float64(100 + 10*run)}
		f.Clumps = map[string]measure.Clumps{"stale_reads": {Step: 1}, "lost_writes": {Step: 1}, "stale_ratio": {Step: 1e-5}}
		if f.Values["db_qps_mean"] = float64(100 + 10*run); pattern == "lease" {
			f.Values["db_qps_mean"]++ // far inside both intervals, but so in every seed
		}
		if run == 1 {
			f.Ceilings["stale_window_max"] = 300
		}
	}), Options{})
	met, missed, tooClose := results.Met, results.Missed, results.TooClose
	if got, want := standings(slices.Concat(r.Strategies[0].SLO, r.Expect)), []results.Standing{met, met, tooClose, tooClose, tooClose, met, tooClose, missed}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// From 0s on, one delete in twenty is lost, and its copy then stays for most of an hour.
func TestAnAgeThatTheEndCutShortMeetsNoBound(t *testing.T) {
	r := figuresOf(t, `
runs: 3
duration: 30s
data: {keys: 2k}
workload: {rate: 200/s, popularity: uniform}
faults: [{kind: lost-op, at: 0s, ops: [delete], chance: 5%}]
strategies: [{pattern: lease, ttl: 1h}]
slo: [stale_age_max < 3m, stale_age_p99 < 3m, stale_age_max < 2h, {that: stale_age_max < 3m, during: [0s, 20s]}]`, sim.Run, Options{})
	if got, want := standings(r.Strategies[0].SLO), []results.Standing{results.Missed, results.Missed, results.Met, results.Met}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSeedsAreNotAddedForWhatCannotChange(t *testing.T) {
	// cache-aside has one stale read in five seeds, which is vague. ttl-only has a steady 10%, and more load.
	rare := scripted(func(pattern string, run int, _ measure.Scope, f *measure.Figures) {
		f.Values = map[string]float64{"stale_ratio": 0, "lost_writes": 0, "writes": 10, "db_qps_mean": 10}
		f.Clumps = map[string]measure.Clumps{"stale_ratio": {}, "lost_writes": {Step: 1}}
		if pattern == "ttl-only" {
			f.Values["stale_ratio"], f.Values["db_qps_mean"] = 0.1, 50
		} else if run%5 == 0 {
			f.Values["stale_ratio"] = 0.001
		}
	})
	for text, adds := range map[string]bool{
		"strategies: [cache-aside, ttl-only]\nslo: [db_qps_mean < 100]":      false,
		"strategies: [cache-aside, lease]\nslo: [db_qps_mean < 100]":         true,
		"strategies: [cache-aside]":                                          true,
		"strategies: [ttl-only]\nslo: [db_qps_mean < 20, lost_writes == 0]":  false,
		"strategies: [ttl-only]\nslo: [db_qps_mean < 100, lost_writes == 0]": true,
	} {
		if r := figuresOf(t, "workload: {rate: 10k}\n"+text, rare, Options{}); len(r.Seeds) > 5 != adds {
			t.Errorf("%q: %d seeds", text, len(r.Seeds))
		}
	}
}

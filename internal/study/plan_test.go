package study

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/sim"
)

const swept = `
runs: 3
duration: 3s
data: {keys: 100}
workload: {rate: 500/s}
db: {connections: 4}
strategies: [no-cache, ttl-only]
slo: [db_utilization < 70%]
vary: {db.connections: [1, 4], strategies.ttl-only.ttl: [1s, 2s]}`

func planOf(t *testing.T, text string, sensitivity bool) *Plan {
	t.Helper()
	p, err := NewPlan(func(o ...scenario.Override) (*scenario.Scenario, error) {
		return scenario.Parse("a.yaml", []byte(text), o...)
	}, nil, sensitivity)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func concluded(t *testing.T, p *Plan) *results.Results {
	t.Helper()
	r, err := p.Run(t.Context(), Journal{}, sim.Run, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestASweepsPointEqualsARunWithThoseSettings(t *testing.T) {
	p := planOf(t, swept, false)
	// The second axis does not touch no-cache, and one of its points is the scenario as written.
	if got, want := p.Count(Shard{}), 3*(2+1+4); got != want {
		t.Errorf("the plan has %d runs, want %d", got, want)
	}
	point := concluded(t, p).Sweep.Points[1]
	text, _, _ := strings.Cut(strings.NewReplacer("connections: 4}", "connections: 1}", "ttl-only]", "{pattern: ttl-only, ttl: 2s}]").Replace(swept), "vary:")
	for i, want := range concluded(t, planOf(t, text, false)).Strategies {
		got, _ := results.Marshal(point.Strategies[i].Metrics)
		alone, _ := results.Marshal(want.Metrics)
		if !bytes.Equal(got, alone) || point.Strategies[i].Meets() != *want.MeetsSLO || !slices.Equal(point.Values, []string{"1", "2s"}) {
			t.Errorf("%s differs at %v", want.Name, point.Values)
		}
	}
}

func TestShardsThatWereKilledAndResumedMergeToTheSameBytes(t *testing.T) {
	p := planOf(t, swept, false)
	want, _ := results.Marshal(concluded(t, p))
	all := Runs{}
	var performed atomic.Int64
	for index := 1; index <= 3; index++ {
		journal, left := Journal{Folder: t.TempDir()}, 3
		counting := func(ctx context.Context, config sim.Config) (*measure.Result, error) {
			if left--; left == -1 {
				return nil, context.Canceled
			}
			performed.Add(1)
			return sim.Run(ctx, config)
		}
		if _, err := p.Perform(t.Context(), Shard{index, 3}, journal, counting, Options{Jobs: 1}); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		// The kill also cut one run's file short.
		files, _ := filepath.Glob(filepath.Join(journal.Folder, "*"))
		if err := os.Truncate(files[0], 500); err != nil {
			t.Fatal(err)
		}
		runs, err := p.Perform(t.Context(), Shard{index, 3}, journal, counting, Options{Jobs: 1})
		if err != nil {
			t.Fatal(err)
		}
		maps.Copy(all, runs)
	}
	if got, want := int(performed.Load()), p.Count(Shard{})+3; got != want {
		t.Errorf("%d runs were performed, want %d", got, want)
	}
	r, err := p.Conclude(t.Context(), all, sim.Run, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := results.Marshal(r); !bytes.Equal(got, want) {
		t.Error("the merged results differ")
	}
}

// Reads keep 2 of 4 connections busy, so only twice the keys or twice the read time can take them past 70%.
func TestSensitivityNamesTheDefaultThatDecides(t *testing.T) {
	r := concluded(t, planOf(t, "runs: 2\nduration: 5s\nworkload: {rate: 480/s, mix: {read: 100%}}\ndb: {connections: 4}\nstrategies: [no-cache]\nslo: [db_utilization < 70%]", true))
	var decisive []string
	for _, p := range r.Sensitivity {
		if len(p.Changes) > 0 {
			decisive = append(decisive, p.Path+"="+p.Tried)
		}
	}
	if want := []string{"workload.users.batch=2", "db.read={median: 6ms, p99: 40ms}"}; !slices.Equal(decisive, want) || len(r.Sensitivity) < 20 {
		t.Errorf("of %d probes, %q changed the verdict; want %q", len(r.Sensitivity), decisive, want)
	}
}

func TestScalingAValue(t *testing.T) {
	for value, want := range map[string]string{
		"1h30m": "45m", "100k": "50000", "1KiB": "512B", "{zipf: 0.99}": "{zipf: 0.495}", "[1m, 5m]": "[30s, 2m30s]", "20%": "10%",
		"{read: 95%, update: 5%}": "{read: 97.5%, update: 2.5%}", "10Gbit/s": "5Gbit/s", "s3fifo": "s3fifo", "never": "never", "0s": "0s",
	} {
		if got := scaled(value, 0.5, false); got != want {
			t.Errorf("half of %s is %s, want %s", value, got, want)
		}
	}
}

func TestObservedFiguresAreSetBesideTheCalmPartOfTheRun(t *testing.T) {
	// Each key is read once a second and kept for 3 s, so 3 reads in 4 hit, until the crash.
	r := concluded(t, planOf(t, `
duration: 20s
data: {keys: 500}
workload: {rate: 500/s, popularity: uniform, mix: {read: 100%}}
faults: [{kind: cache-crash, at: 10s}]
strategies: [{pattern: ttl-only, ttl: 3s}]
observed: {hit_ratio: 75%, db_qps_mean: 200/s}`, false))
	if len(r.Observed) != 2 || !r.Observed[0].Agrees || r.Observed[1].Agrees {
		t.Errorf("observed = %+v, want the hit ratio to agree and 200 queries not to agree with 125", r.Observed)
	}
}

func TestASweepWarnsOfAStrategyThatItPassesBy(t *testing.T) {
	got := planOf(t, strings.Replace(swept, "[no-cache,", "[{pattern: no-cache, db: {connections: 2}},", 1), false).noEffectWarnings()
	if len(got) != 1 || !strings.Contains(got[0], "db.connections changes nothing for no-cache") {
		t.Errorf("warnings = %q", got)
	}
}

func TestASweepHasTheUnitOfItsSetting(t *testing.T) {
	for vary, want := range map[string]string{
		"data.value_size: [100B, 200B]":      "[100 200] bytes",
		"data.value_size: [100, 2KiB]":       "[100 2048] bytes",
		"data.value_size: [200, 100]":        "[200 100] bytes",
		"data.keys: [1B, 2B]":                "[1e+09 2e+09] count",
		"cache.capacity: [200B, 900B]":       "[200 900] bytes",
		"cache.capacity: [200, 900]":         "[200 900] count",
		"cache.capacity: [1000, 1GiB]":       "[] ",
		"cache.capacity: [200B, 100k]":       "[] ",
		"cache.capacity: [1k, unlimited]":    "[] ",
		"cache.bandwidth: [1MB/s, 80Mbit/s]": "[1e+06 1e+07] bytes per second",
		"workload.rate: [500, 1k]":           "[500 1000] per second",
		"workload.rate: [60/min, 2/s]":       "[1 2] per second",
		"workload.popularity.zipf: [0, 0.5]": "[0 0.5] count",
		"defaults.jitter: [0.07, 0.5]":       "[0.07 0.5] ratio",
		"defaults.ttl: [500ms, 1m]":          "[0.5 60] seconds",
	} {
		axis := planOf(t, "workload: {rate: 1/s}\nstrategies: [cache-aside]\nvary: {"+vary+"}", false).measured[0]
		if got := fmt.Sprint(axis.Amounts, " ", axis.Unit); got != want {
			t.Errorf("%s: got %s, want %s", vary, got, want)
		}
	}
}

package sim_test

import (
	"fmt"
	"os"
	"path"
	"testing"

	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
)

func TestWhatTheOracleRemembersDoesNotGrowWithTheRun(t *testing.T) {
	for name, c := range map[string]struct{ keys, mix, strategy string }{
		"updates":                  {"1e9", "update: 50%", "cache-aside"},
		"inserts":                  {"1k", "insert: 50%", "cache-aside"},
		"buffered writes":          {"1e9", "update: 50%", "{pattern: write-behind, allocate: true}"},
		"copies that never expire": {"2", "update: 50%", "{pattern: ttl-only, ttl: never}"},
	} {
		remembered := func(duration string) float64 {
			s := simtest.Parse(t, fmt.Sprintf(`
duration: %s
data: {keys: %s}
workload: {rate: 1k/s, mix: {read: 50%%, %s}}
cache: {start: cold, capacity: 1k}
db: {row_locks: false}
strategies: [%s]`, duration, c.keys, c.mix, c.strategy))
			count, err := sim.Remembered(study.Config(s, 0, 0))
			if err != nil {
				t.Fatal(err)
			}
			return float64(count)
		}
		between(t, name+": growth over a run ten times as long", remembered("300s")/remembered("30s"), 0.5, 2)
	}
}

// The queue's oldest query is very old, so the failed writes cannot wait until all that is in flight is newer than they.
func TestFailedWritesAreForgottenDuringAnOverload(t *testing.T) {
	remembered := func(duration string) float64 {
		count, err := sim.Remembered(study.Config(simtest.Parse(t, "duration: "+duration+`
data: {keys: 1k}
workload: {clients: 20, mix: {read: 50%, update: 50%}}
app: {timeout: 5ms}
cache: {start: cold}
db: {connections: 2, max_waiting: 500, write: 10s}
strategies: [cache-aside]`), 0, 0))
		if err != nil {
			t.Fatal(err)
		}
		return float64(count)
	}
	between(t, "growth over a run ten times as long", remembered("30s")/remembered("3s"), 0.5, 2)
}

// One copy stays for the whole run, so a write at time t is visible after the rest of the run.
func TestThinningAHistoryKeepsItsFigures(t *testing.T) {
	got := only(t, `
duration: 200s
data: {keys: 1}
workload: {rate: 200/s, mix: {read: 50%%, update: 50%%}}
cache: {start: preloaded}
strategies: [{pattern: ttl-only, ttl: never}]`)
	near(t, "visible after, p99", got.Get("visible_after_p99"), 198, 1.5)
	near(t, "median stale age", got.Get("stale_age_p50"), 100, 2.5)
	near(t, "copies left", got.Get("stale_copies_at_end"), 1, 0)
}

// BenchmarkRun is for profiling. The figures that the docs give come from ../bench.
func BenchmarkRun(b *testing.B) {
	for _, name := range []string{
		"baseline", "loaded", "five-lines",
		"features/production/plain", "features/production/sweep", "features/production/local-tiers", "features/production/lock-waits",
	} {
		b.Run(path.Base(name), func(b *testing.B) {
			source, err := os.ReadFile("../bench/" + name + ".yaml")
			if err != nil {
				b.Fatal(err)
			}
			config, requests := study.Config(simtest.Parse(b, string(source)), 0, 0), 0.0
			for b.Loop() {
				result, err := sim.Run(b.Context(), config)
				if err != nil {
					b.Fatal(err)
				}
				requests += result.Scopes[0].Values["requests"]
			}
			b.ReportMetric(float64(b.Elapsed())/requests, "ns/request")
		})
	}
}

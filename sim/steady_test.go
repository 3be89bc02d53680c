package sim_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
	"github.com/cachedrill/cachedrill/strategies"
)

var (
	steadyCount = flag.Int("steady", simtest.Rounds(2, 6), "random scenarios whose default start is compared with a long warm-up")
	steadyPages = flag.Bool("steady-pages", false, "give all of them a derived kind, where the pattern allows one")
	steadyFirst = flag.Int("steady-first", simtest.Rounds(2, 0), "the number of the first of them; the first two are long")
)

// The measured time is short beside the TTLs, so that the figures depend on the start. All that
// repeats does so within it, so that every window of a long run is alike.
const window = 10 * time.Second

// The default start must give the figures of a cold start that has run for very long. Half of the
// scenarios get the warm start of a large service, which leans on the drawn history wherever it may.
func TestDefaultStartIsTheSteadyState(t *testing.T) {
	for i := *steadyFirst; i < *steadyFirst+*steadyCount; i++ {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			s, source := drawer{Rand: rand.New(rand.NewPCG(uint64(i), 2))}.standingService(t)
			config := study.Config(s, 0, 0)
			if i%2 == 0 {
				config = sim.AlwaysDrawing(config)
			}
			warmup := 20 * time.Minute
			if strings.Contains(source, "cdc-update, ttl: never") {
				warmup = 3 * time.Hour // only a write stores a row, and some get one in ten minutes
			}
			if compareWithLongWarmup(t, config, warmup); t.Failed() {
				t.Logf("in this scenario:\n%s", source)
			}
		})
	}
}

// samples are the figures of several windows, by metric.
type samples map[string][]float64

var steadyMetrics = []string{"hit_ratio", "stale_ratio", "db_qps_mean", "cache_bytes_peak"}

func (s samples) add(windows []measure.Figures) {
	for _, metric := range steadyMetrics {
		for _, figures := range windows {
			s[metric] = append(s[metric], figures.Values[metric])
		}
	}
}

const coldRuns, coldWindows = 4, 24

func compareWithLongWarmup(t *testing.T, config sim.Config, leastWarmup time.Duration) {
	cost, err := sim.Estimate(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	run := func(config sim.Config, windows int) []measure.Figures {
		config.Duration, config.Scopes = time.Duration(windows)*window, nil
		for from := time.Duration(0); from < config.Duration; from += window {
			config.Scopes = append(config.Scopes, measure.Scope{Stream: measure.Every, Data: measure.Every, From: from, To: from + window})
		}
		result, err := sim.Run(t.Context(), config)
		if err != nil {
			t.Fatal(err)
		}
		return result.Scopes
	}
	warm, cold := samples{}, samples{}
	for range min(60, max(8, int(5e5/(cost.Requests+3*cost.Drawn+cost.Stored)))) {
		config.Seed++
		warm.add(run(config, 1))
	}
	// Hot keys that start together keep expiring together, so each of these runs spans many whole TTLs.
	config.System.Cache.Start, config.Warmup = "cold", max(leastWarmup, 2*cost.Simulated).Round(window)
	for range coldRuns {
		config.Seed++
		config.Warmup += window * 3 / 10 // or every run's timers would keep in step with what repeats
		cold.add(run(config, coldWindows))
	}
	for _, metric := range steadyMetrics {
		got, want := mean(warm[metric]), mean(cold[metric])
		allowed := 0.08 * want
		if metric == "hit_ratio" {
			allowed = 0.01
		}
		noise := 4 * standardError(warm[metric], cold[metric], metric == "stale_ratio" && want < 0.02)
		t.Logf("%s: %.5g against %.5g, which is %.2f of what is allowed", metric, got, want, math.Abs(got-want)/max(allowed, noise, 1e-12))
		near(t, metric, got, want, max(allowed, noise))
	}
}

// standardError is that of the difference between the two means. The windows of one cold run are not
// independent, so its mean counts as one value. Where a figure comes from rare races, one side may have
// seen none, so both sides tell how much a window varies.
func standardError(warm, cold []float64, rare bool) float64 {
	var runs []float64
	for windows := range slices.Chunk(cold, coldWindows) {
		runs = append(runs, mean(windows))
	}
	spread := stat.StdDev(warm, nil)
	if rare {
		spread = max(spread, stat.StdDev(cold, nil))
	}
	return math.Hypot(stat.StdErr(spread, float64(len(warm))), stat.StdErr(stat.StdDev(runs, nil), coldRuns))
}

// standingService draws until the reader accepts a scenario in which everything has been there all along.
func (d drawer) standingService(t *testing.T) (*scenario.Scenario, string) {
	var patterns, policies []string
	for _, part := range strategies.Parts() {
		if part.Role != strategies.Defence && !strings.HasPrefix(part.Name, "test-") {
			patterns = append(patterns, part.Name)
		}
	}
	for _, kind := range evict.Kinds() {
		policies = append(policies, "capacity: 300, eviction: "+kind.Name)
	}
	pattern := d.pick(patterns...)
	pages := simtest.ForPages(pattern) || (d.IntN(5) == 0 || *steadyPages) && !slices.Contains(onlyForRows, pattern)
	design := pattern
	if pattern == "periodic-refresh" {
		design += ", every: 10s" // so that each window has one reload
	}
	regions := (d.IntN(5) == 0 || *inRegions) && !slices.Contains(onlyInOneRegion, pattern)
	for range 200 {
		source := fmt.Sprintf(`seed: %d
duration: 10s
data: {keys: %s, value_size: %s}
workload: [{name: users, %s, %s%s%s%s}, %s]
cache: {%s%s%s}
db: {%s%s}
faults: [%s]
strategies: [{pattern: %s, %s%s%s}]
`, d.Uint32(), d.pick("1000", "3000"), d.pick("1KiB", "{uniform: [10B, 4KiB]}"),
			d.pick("rate: 200/s", "rate: {wave: {low: 20/s, high: 300/s, period: 10s}}", "rate: 60/s", "clients: 20, think: {exponential: 100ms}"),
			d.maybe(0.7, "popularity: uniform", "popularity: {zipf: 0.7}", "popularity: {hotspot: {keys: 5%, traffic: 80%}}", "drift: {share: 20%, every: 5s}",
				"popularity: latest", "write_popularity: uniform"),
			d.maybe(0.7, "mix: {read: 100%}", "mix: {read: 80%, update: 20%}", "mix: {read: 99%, update: 1%}", "mix: {read: 90%, update: 6%, insert: 2%, delete: 2%}",
				"mix: {read: 90%, update: 5%, insert: 5%}", "mix: {read: 90%, increment: 6%, take: 4%}"),
			d.maybe(0.15, "batch: 3"), d.maybe(0.15, "read_back: 50%"),
			d.maybe(0.3, "{attack: penetration, rate: 50/s}", "{attack: penetration, pool: 500, rate: 50/s}", "{attack: scan, repeat: true, rate: 100/s}",
				"{attack: hot-key, keys: 3, new: true, rate: 50/s}", "{attack: write-storm, rate: 20/s}", "{attack: big-key, size: 50KiB, rate: 10/s}", "{attack: stampede, rate: 30/s, expire_at: 9999ms}"),
			d.maybe(0.5, d.pick("capacity: 300", "capacity: 500KiB"), d.pick(policies...)), d.maybe(0.2, "nodes: 3", "replicas: 1"), d.maybe(0.1, "expiry: lazy"),
			d.maybe(0.2, "replicas: 1"), d.maybe(0.2, "read: 20ms, write: 50ms"),
			d.maybe(0.6, standingFaults...)+d.maybe(0.15, standingFaults...),
			design, d.maybe(0.95, "ttl: 30s", "ttl: 60s", "ttl: 60s", "ttl: 120s", "ttl: never"), d.maybe(0.1, "idle: 15s"), d.defences())
		if strings.Contains(source, "take") { // or a long run would sell out
			source = strings.Replace(source, "data: {", "data: {stock: 1B, ", 1)
		}
		if pages {
			source = simtest.WithPages(d.Rand, source, 100, 300)
		}
		if regions {
			source = simtest.WithRegions(d.Rand, source)
		}
		if s, err := scenario.Parse("random.yaml", []byte(source)); err == nil && !growsWithoutEnd(source) {
			return s, source
		}
	}
	t.Fatalf("no scenario for %s was accepted", pattern)
	return nil, ""
}

var standingFaults = []string{
	"{kind: lost-op, chance: 5%}", "{kind: lost-op, ops: [delete], chance: 15%}", "{kind: lost-op, ops: [delete, set], chance: 15%}", "{kind: lost-op, chance: 50%}",
	"{kind: lost-op, ops: [get], chance: 5%}", "{kind: lost-op, nodes: [0], ops: [delete], chance: 10%}", "{kind: db-errors}", "{kind: broadcast-loss, chance: 20%}",
	"{kind: db-slow, factor: 5}", "{kind: cache-slow}", "{kind: replica-lag, extra: 2s}", "{kind: cdc-lag, extra: 3s}", "{kind: rogue-write, rate: 3/s}",
	"{kind: rogue-write, rate: 5/s, keys: uniform}", "{kind: cache-flush, share: 10%, every: 10s}", "{kind: cache-partition, for: 1s, every: 10s}",
	"{kind: app-crash, instances: [1], for: 1s, every: 5s}", "{kind: db-outage, for: 1s, every: 10s}",
}

// growsWithoutEnd reports whether a scenario has no steady state, since it keeps every new row or key,
// or since its traffic moves ever further from the keys that were popular at 0s.
func growsWithoutEnd(source string) bool {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(source, word) })
	}
	if has("generation", "versioned-key") && has("never", "lazy") && !has("capacity") {
		return true // old pages stay
	}
	if has("drift") && has("pick: zipf") {
		return true // the writes move away from the rows that are on many pages
	}
	if has("drift") && has("write-storm", "pin:") {
		return true // both single out the rows that are popular at 0s
	}
	inserts, unknown := has("insert: 5%"), has("penetration, rate")
	if has("prewarm") && (inserts || has("drift")) || has("delete: 2%") && has("never") && has("partition") {
		return true // in the second case, the ids wander and a copy that missed its delete stays for good
	}
	return inserts && has("full-cache", "periodic-refresh", "bloom", "id_set", "hot_set") || (inserts || unknown) && (has("lazy", "never") || !has("ttl")) && !has("capacity")
}

package sim_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
	"github.com/cachedrill/cachedrill/strategies"
)

// drawer makes small, crowded scenarios in which races and faults are common.
type drawer struct{ *rand.Rand }

func (d drawer) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d drawer) maybe(chance float64, choices ...string) string {
	if d.Float64() < chance {
		return d.pick(choices...) + ", "
	}
	return ""
}

// scenario draws until the reader accepts one.
func (d drawer) scenario(t *testing.T, pattern string, pages, regions bool) (*scenario.Scenario, string) {
	var err error
	for range 200 {
		var s *scenario.Scenario
		source := d.source(pattern)
		if pages {
			source = simtest.WithPages(d.Rand, source, 150, 2+d.IntN(30))
		}
		if regions {
			source = simtest.WithRegions(d.Rand, source)
		}
		if s, err = scenario.Parse("random.yaml", []byte(source)); err == nil {
			return s, source
		}
	}
	t.Fatalf("no scenario for %s was accepted: %v", pattern, err)
	return nil, ""
}

func (d drawer) source(pattern string) string {
	var faultList []string
	for range d.IntN(5) {
		faultList = append(faultList, d.fault())
	}
	return fmt.Sprintf(`seed: %d
duration: 6s
warmup: %s
data: {keys: %s, value_size: %s, stock: %s}
workload:
  - {name: users, %s, %s%s read_back: {share: 30%%, after: %s}}
  - {name: others, %s}
app: {instances: 3, timeout: %s, %s%s%s%s}
cache: {nodes: 2, start: %s, latency: {exponential: %s}, %s%s%s%s%s%s%s%s}
db: {read: {exponential: 8ms}, write: {exponential: 10ms}, connections: %s, %s%s%s%s}
faults: [%s]
strategies: [{pattern: %s, %s%s%s%s}]
`, d.Uint32(), d.pick("0s", "1500ms"), d.pick("3", "40", "400"), d.pick("1KiB", "{uniform: [10B, 4KiB]}"), d.pick("5", "1000"),
		d.pick("rate: 300/s", "rate: 60/s", "clients: 6, think: {exponential: 10ms}"),
		d.maybe(0.8, "mix: {read: 70%, update: 30%}", "mix: {read: 70%, update: 10%, insert: 10%, delete: 10%}", "priority: low",
			"mix: {read: 60%, increment: 20%, take: 10%, update: 10%}", "mix: {read: 60%, increment: 10%, take: 30%}", "mix: {read: 60%, increment: 30%, update: 10%}"),
		d.maybe(0.3, "batch: 3", "batch: 3", "popularity: uniform"), d.pick("0s", "20ms"),
		d.pick("rate: 20/s", "attack: penetration, rate: 50/s, pool: 5, at: 1s", "attack: write-storm, keys: 2, rate: 40/s, at: 2s, for: 1s", "attack: stampede, rate: 99/s, at: 1s"),
		d.pick("never", "1s", "25ms"), d.maybe(0.3, "retries: 2"), d.maybe(0.2, "workers: 2"), d.maybe(0.2, "cancel_writes: true"), d.maybe(0.3, "routing: sticky"),
		d.pick("cold", "warm", "preloaded"), d.pick("1ms", "10ms"), d.maybe(0.4, "capacity: 12", "capacity: 30KiB", "capacity: 12, eviction: s3fifo", "capacity: 12, eviction: noeviction", "capacity: 20KiB, eviction: volatile-ttl"),
		d.maybe(0.3, "replicas: 1, failover: 500ms", "replicas: 2, read_from: any, replication_lag: 50ms, failover: 1s"), d.maybe(0.3, "when_down: rehash", "when_down: gutter", "when_down: rehash, flush_on_rejoin: true"),
		d.maybe(0.3, "persistence: {snapshot: 2s}", "persistence: {log: 100ms}"), d.maybe(0.5, "sharding: ring", "sharding: modulo", "sharding: range"), d.maybe(0.2, "expiry: lazy"), d.maybe(0.2, "timeout: 15ms"),
		d.maybe(0.6, "server: memcached", "server: memcached, capacity: 4MiB, overhead: 60KiB", "node_timeout: 300ms", "node_timeout: 300ms, full_coverage: false", "pool: 1", "connect_cpu: 5ms"),
		d.pick("4", "64"), d.maybe(0.3, "replicas: 2", "replicas: 1, primary_after_write: 30ms"), d.maybe(0.2, "row_locks: false"), d.maybe(0.2, "max_waiting: 3", "drop_abandoned: true"), d.maybe(0.1, "background: 100/s"),
		strings.Join(faultList, ", "), pattern, d.maybe(0.8, "ttl: 300ms", "ttl: 2s", "ttl: never"), d.maybe(0.2, "on_invalidate_error: fail", "on_cache_error: fail", "on_cache_error: query"),
		d.maybe(0.15, "idle: 200ms"), d.defences())
}

func (d drawer) defences() (text string) {
	if d.IntN(10) == 0 {
		return d.pick("local: {invalidation: broadcast}", "local: {invalidation: broadcast, guard_fills: true, capacity: 5, disk: {capacity: 9}}")
	}
	for _, part := range strategies.Parts() {
		if part.Role == strategies.Defence && !strings.HasPrefix(part.Name, "test-") && d.Float64() < 0.04 {
			text += part.Name + ": true, "
		}
	}
	return text
}

func (d drawer) fault() string {
	kinds := faults.Kinds()
	kind := kinds[d.IntN(len(kinds))]
	text := "{kind: " + kind.Name + ", " + d.maybe(0.7, fmt.Sprintf("at: %dms", d.IntN(5000)))
	if !kind.Instant {
		text += d.maybe(0.8, "for: 200ms", "for: 1500ms", "for: 300ms, every: 1s")
	}
	switch {
	case kind.Name == "cache-resize":
		text += d.pick("to: 1", "to: 3")
	case slices.Contains([]string{"lost-op", "db-errors"}, kind.Name):
		text += "chance: 30%"
	case kind.Name == "rogue-write":
		text += d.pick("op: update", "op: delete")
	case kind.Name == "app-restart":
		text += "downtime: 100ms"
	case strings.HasPrefix(kind.Name, "cache-"):
		text += d.maybe(0.7, "nodes: [0]", "nodes: hottest")
	case strings.HasPrefix(kind.Name, "app-"):
		text += d.maybe(0.7, "instances: [1]")
	}
	return text + "}"
}

// eachRandomScenario checks some scenarios for every pattern and preset.
func eachRandomScenario(t *testing.T, check func(*testing.T, *scenario.Scenario)) {
	for i, part := range strategies.Parts() {
		if part.Role == strategies.Defence {
			continue
		}
		t.Run(part.Name, func(t *testing.T) {
			t.Parallel()
			d := drawer{rand.New(rand.NewPCG(uint64(i), 1))}
			for n := range *scenarios {
				s, source := d.scenario(t, part.Name, part.ForPages || n%6 == 5 && !slices.Contains(onlyForRows, part.Name),
					(n%4 == 1 || *inRegions) && !slices.Contains(onlyInOneRegion, part.Name))
				if check(t, s); t.Failed() {
					t.Fatalf("in this scenario:\n%s", source)
				}
			}
		})
	}
}

var onlyForRows = []string{"update-first", "write-through", "write-behind", "serial-queue", "stock-in-cache"}

var onlyInOneRegion = []string{"write-behind", "stock-in-cache"}

var inRegions = flag.Bool("regions", false, "give all random scenarios several regions, where the pattern allows them")

var scenarios = flag.Int("scenarios", simtest.Rounds(6, 12), "random scenarios for each pattern")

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

package sim_test

import (
	"math"
	"slices"
	"testing"

	"github.com/cachedrill/cachedrill/faults"
)

// Each fault strikes at 4 s, and if it lasts it ends at 7 s. Its figure must be ordinary before,
// within the given bounds in the fault's second or third second, and ordinary again at the end.
func TestEveryFaultFiresHasItsEffectAndStops(t *testing.T) {
	const lasting = "for: 3s, "
	type bounds struct{ low, high float64 }
	none, hits := bounds{0, 0.004}, bounds{0.9, 1}
	cases := map[string]struct {
		options, system, strategy, figure string
		second                            int
		ordinary, during                  bounds
	}{
		"cache-crash":      {lasting, "", "cache-aside", "hit_ratio", 5, hits, bounds{0, 0}},
		"cache-partition":  {lasting, "", "cache-aside", "latency_p50", 5, bounds{0, 0.001}, bounds{0.2, 0.21}},
		"cache-slow":       {lasting + "factor: 20", "", "cache-aside", "latency_p50", 5, bounds{0, 0.001}, bounds{0.01, 0.013}},
		"cache-flush":      {"", "", "cache-aside", "hit_ratio", 4, hits, bounds{0.75, 0.87}},
		"mass-expiry":      {"share: 50%", "", "cache-aside", "db_qps", 4, bounds{100, 300}, bounds{380, 520}},
		"cache-resize":     {"to: 5", "cache: {nodes: 4, sharding: modulo}", "cache-aside", "hit_ratio", 4, hits, bounds{0.8, 0.89}},
		"lost-op":          {lasting + "ops: [get], chance: 50%", "", "cache-aside", "hit_ratio", 5, hits, bounds{0.45, 0.53}},
		"db-slow":          {lasting + "factor: 2", "", "no-cache", "latency_p50", 5, bounds{0.0028, 0.0033}, bounds{0.0056, 0.0066}},
		"db-outage":        {lasting, "", "no-cache", "error_ratio", 5, none, bounds{1, 1}},
		"db-errors":        {lasting + "chance: 30%", "", "no-cache", "error_ratio", 5, none, bounds{0.27, 0.33}},
		"replica-lag":      {lasting + "extra: 2s", "db: {replicas: 1, replica_lag: 1ms}", "no-cache", "stale_ratio", 6, none, bounds{0.25, 0.4}},
		"rogue-write":      {lasting + "rate: 200/s", "", "{pattern: cache-aside, ttl: 1s}", "stale_ratio", 6, none, bounds{0.09, 0.2}},
		"cdc-lag":          {lasting + "extra: 2s", "db: {change_lag: 1ms}", "cdc-invalidate", "stale_ratio", 6, none, bounds{0.25, 0.4}},
		"cdc-stall":        {lasting, "db: {change_lag: 1ms}", "cdc-invalidate", "stale_ratio", 6, none, bounds{0.3, 0.46}},
		"queue-outage":     {lasting, "", "{pattern: double-delete, timer: queue, on_invalidate_error: fail}", "error_ratio", 5, none, bounds{0.015, 0.035}},
		"broadcast-loss":   {lasting, "", "{pattern: cache-aside, local: {ttl: 2s, invalidation: broadcast}}", "stale_ratio", 6, none, bounds{0.07, 0.2}},
		"app-crash":        {lasting, "", "cache-aside", "error_ratio", 5, none, bounds{1, 1}},
		"app-restart":      {"downtime: 2s", "app: {instances: 1}", "cache-aside", "error_ratio", 5, none, bounds{1, 1}},
		"app-pause":        {lasting + "instances: [2]", "", "cache-aside", "error_ratio", 5, none, bounds{0.22, 0.28}},
		"region-partition": {lasting + "region: eu", "regions: [us, eu]", "cache-aside", "error_ratio", 5, none, bounds{0.007, 0.018}},
		"region-down":      {lasting + "region: us", "regions: [us, eu]", "cache-aside", "error_ratio", 5, none, bounds{0.017, 0.033}},
		"job-stall":        {lasting, "", "{pattern: write-behind, flush_every: 100ms, allocate: true}", "db_qps", 6, bounds{25, 60}, bounds{0, 15}},
	}
	for _, kind := range faults.Kinds() {
		t.Run(kind.Name, func(t *testing.T) {
			c, ok := cases[kind.Name]
			if !ok {
				t.Fatal("it has no test")
			}
			got := only(t, `
duration: 14s
data: {keys: 500}
workload: {rate: 4k/s, popularity: uniform, mix: {read: 97.5%%, update: 2.5%%}}
%s
faults: [{kind: %s, at: 4s, %s}]
strategies: [%s]`, c.system, kind.Name, c.options, c.strategy)
			series := got.Series(c.figure)
			between(t, "before", series[2], c.ordinary.low, c.ordinary.high)
			between(t, "during", series[c.second], c.during.low, c.during.high)
			between(t, "after", series[13], c.ordinary.low, c.ordinary.high)
			between(t, "effects", float64(got.Runs[0].FaultEffects[0]), 1, math.Inf(1))
		})
	}
}

func TestOverlappingFaultsComposeAndUndoOnlyThemselves(t *testing.T) {
	got := only(t, `
duration: 10s
workload: {rate: 200/s, mix: {read: 100%%}}
db: {read: 1ms}
faults:
  - {kind: db-slow, at: 1s, for: 2s, factor: 2}
  - {kind: db-slow, at: 2s, for: 2s, factor: 3}
  - {kind: db-outage, at: 5s, for: 3s}
  - {kind: db-outage, at: 6s, for: 1s}
strategies: [no-cache]`)
	for second, want := range []float64{1, 2, 6, 3, 1} {
		near(t, "latency", got.Series("latency_p50")[second], want/1000, want/50_000)
	}
	if errors := got.Series("error_ratio")[4:9]; !slices.Equal(errors, []float64{0, 1, 1, 1, 0}) {
		t.Errorf("error ratios = %v, want the outage to last from 5 s to 8 s", errors)
	}
	near(t, "unavailable time", got.Get("unavailable_time"), 3, 0)
}

func TestARepeatingFaultStrikesEachTime(t *testing.T) {
	got := only(t, `
duration: 9s
workload: {rate: 100/s}
faults: [{kind: db-outage, at: 1s, for: 1s, every: 3s}]
strategies: [no-cache]`)
	if errors := got.Series("error_ratio"); !slices.Equal(errors, []float64{0, 1, 0, 0, 1, 0, 0, 1, 0}) {
		t.Errorf("error ratios = %v", errors)
	}
}

func TestAFaultThatMeetsNothingHasNoEffects(t *testing.T) {
	got := only(t, "duration: 2s\nworkload: {rate: 100/s}\nfaults: [{kind: cdc-stall}]\nstrategies: [cache-aside]")
	near(t, "effects", float64(got.Runs[0].FaultEffects[0]), 0, 0)
}

// Huang et al., "Metastable Failures in the Wild", OSDI 2022: once queries wait longer than the
// timeout nothing is filled any more, so the overload outlasts the flush that began it.
func TestAFlushIsMetastableAtHighLoad(t *testing.T) {
	recovery := func(rate, timeout string) float64 {
		got := only(t, `
duration: 60s
data: {keys: 20k}
workload: {rate: %s, popularity: {zipf: 0.7}, mix: {read: 100%%}}
app: {timeout: %s}
db: {capacity: 1k/s}
faults: [{kind: cache-flush, at: 5s}]
strategies: [cache-aside]`, rate, timeout)
		near(t, "errors before the flush", sum(got.Series("error_ratio")[:4]), 0, 0)
		return got.Get("recovery_time")
	}
	between(t, "recovery at low load", recovery("1200/s", "1s"), 0, 10)
	if high := recovery("3k/s", "1s"); !math.IsNaN(high) {
		t.Errorf("at high load it recovered after %v s", high)
	}
	between(t, "recovery with a long timeout", recovery("3k/s", "30s"), 10, 50)
}

func TestAFaultThatIsWorkedAroundHasEffects(t *testing.T) {
	for _, design := range []string{
		"cache: {nodes: 2, when_down: rehash}\nfaults: [{kind: cache-crash, nodes: [0]}]\nstrategies: [cache-aside]",
		"cache: {nodes: 2, when_down: gutter}\nfaults: [{kind: cache-crash, nodes: [0]}]\nstrategies: [cache-aside]",
		"faults: [{kind: broadcast-loss, for: 1s}]\nstrategies: [{pattern: cache-aside, local: {invalidation: ordered}}]",
	} {
		got := only(t, "duration: 2s\nworkload: {rate: 500/s}\n%s", design)
		between(t, design, float64(got.Runs[0].FaultEffects[0]), 1, math.Inf(1))
	}
}

func TestAQueueOutageLosesBroadcastsAndDelaysOrderedOnes(t *testing.T) {
	got := simulate(t, `
duration: 6s
data: {keys: 100}
workload: {rate: 2k/s, popularity: uniform, mix: {read: 99%%, update: 1%%}}
cache: {`+instantCache+`}
`+instantDB+`
faults: [{kind: queue-outage, at: 1s, for: 3s}]
strategies:
  - {name: lossy, pattern: cache-aside, local: {ttl: 20s, invalidation: broadcast}}
  - {name: ordered, pattern: cache-aside, local: {ttl: 20s, invalidation: ordered}}`)
	between(t, "stale after it, lossy", got["lossy"].Series("stale_ratio")[5], 0.1, 0.4)
	between(t, "stale during it, ordered", got["ordered"].Series("stale_ratio")[3], 0.1, 0.4)
	between(t, "stale after it, ordered", got["ordered"].Series("stale_ratio")[5], 0, 0.005)
}

package cache_test

import (
	"fmt"
	"math"
	"testing"
)

// The real cluster's times are in docs/validation.md. Without a fallback, an error of the cache is the client's.
func TestWhichKeysARedisClusterRefuses(t *testing.T) {
	const third = 1.0 / 3
	for name, c := range map[string]struct {
		cache, fault string
		errors       map[int]float64 // by second
	}{
		"a dead primary":          {"nodes: 3", "cache-crash, nodes: [0]", map[int]float64{15: third, 16: 1, 39: 1}},
		"a silent primary":        {"nodes: 3", "cache-partition, nodes: [0]", map[int]float64{15: third, 17: 1}},
		"without full coverage":   {"nodes: 3, full_coverage: false", "cache-crash, nodes: [0]", map[int]float64{39: third}},
		"a minority":              {"nodes: 3, full_coverage: false", "cache-crash, nodes: [0, 1]", map[int]float64{15: 2 * third, 16: 1}},
		"a failover":              {"nodes: 3, replicas: 1", "cache-crash, nodes: [0]", map[int]float64{15: third, 16: 0}},
		"a slow failover":         {"nodes: 3, replicas: 1, failover: 20s", "cache-crash, nodes: [0]", map[int]float64{16: 1, 21: 0}},
		"no majority to elect":    {"nodes: 3, replicas: 1", "cache-crash, nodes: [0, 1]", map[int]float64{15: 2 * third, 39: 1}},
		"one rack of three":       {"nodes: 3, replicas: 1, racks: 3", "cache-crash, racks: [0]", map[int]float64{16: 0}},
		"the larger rack of two":  {"nodes: 3, replicas: 1, racks: 2", "cache-crash, racks: [0]", map[int]float64{39: 1}},
		"one node":                {"replicas: 1", "cache-crash, nodes: [0]", map[int]float64{15: 1, 16: 0}},
		"a ring":                  {"nodes: 3, replicas: 1, sharding: modulo", "cache-crash, nodes: [0, 1]", map[int]float64{16: 0}},
		"clients that rehash":     {"nodes: 3, when_down: rehash", "cache-crash, nodes: [0]", map[int]float64{39: 0}},
		"a gutter":                {"nodes: 3, when_down: gutter", "cache-crash, nodes: [0]", map[int]float64{39: 0}},
		"a mark that outlasts it": {"nodes: 3, node_timeout: 4s", "cache-crash, nodes: [0], for: 7s", map[int]float64{9: 1, 10: 2 * third, 12: 2 * third, 13: 0}},
		"a majority regained":     {"nodes: 3, node_timeout: 4s, replicas: 1", "cache-crash, nodes: [0, 1], for: 16s", map[int]float64{20: 1, 21: 0}},
		"a resize drops the dead": {"nodes: 4", "cache-crash, nodes: [3]}, {at: 20s, kind: cache-resize, to: 3", map[int]float64{19: 1, 20: 0}},
	} {
		errors := only(t, `
duration: 40s
data: {keys: 3k}
workload: {rate: 400/s, popularity: uniform, mix: {read: 100%%}}
cache: {start: cold, %s}
faults: [{at: 1s, kind: %s}]
strategies: [{pattern: cache-aside, on_cache_error: fail}]`, c.cache, c.fault).Series("error_ratio")
		for second, want := range c.errors {
			near(t, fmt.Sprint(name, ": errors in second ", second), errors[second], want, 0.01+4*math.Sqrt(want*(1-want)/400))
		}
	}
}

func TestABatchCostsACommandForEachSlot(t *testing.T) {
	// 200 keys fall into n(1 - (1 - 1/n)^200) of n slots.
	for cache, want := range map[string]float64{"nodes: 1": 1, "nodes: 3, sharding: ring": 3, "nodes: 3": 198.8} {
		got := only(t, `
duration: 1s
data: {keys: 1M}
workload: {rate: 20/s, batch: 200, popularity: uniform, mix: {read: 100%%}}
cache: {start: cold, %s}
faults: [{kind: db-outage, at: 0s}]
strategies: [cache-aside]`, cache)
		near(t, cache+": commands a request", got.Get("cache_ops_peak")/got.Get("requests"), want, want*0.005)
	}
}

func TestAPoolCarriesOneCommandAConnectionAtATime(t *testing.T) {
	got := only(t, `
duration: 4s
data: {keys: 10}
workload: {rate: 1k/s, mix: {read: 100%%}}
app: {instances: 2}
cache: {latency: 10ms, op_time: 0s, bandwidth: unlimited, pool: 3, start: preloaded}
strategies: [{pattern: cache-aside, on_cache_error: fail}]`)
	near(t, "commands a second", got.Get("cache_ops_peak"), 2*3/0.010, 6)
	near(t, "the longest wait", got.Get("latency_p99"), 0.110, 0.002)
}

// A storm lasts if the node cannot give every command a new connection: 2,000 a second leave 500us for each.
func TestAReconnectStormOutlastsItsCause(t *testing.T) {
	for cache, want := range map[string]float64{
		"connect_time: 50ms": 1, "connect_cpu: 350us": 1, "connect_cpu: 200us": 0, "connect_cpu: 1ms, pool: 2": 0,
	} {
		errors := only(t, `
duration: 16s
data: {keys: 100}
workload: {rate: 2k/s, mix: {read: 100%%}}
cache: {op_time: 200us, timeout: 500ms, start: preloaded, %s}
faults: [{kind: cache-slow, at: 1s, for: 2s, factor: 10}]
strategies: [{pattern: cache-aside, on_cache_error: fail}]`, cache).Series("error_ratio")
		near(t, cache+": errors long after", mean(errors[13:]), want, 0.01)
	}
}

func TestMaxInFlightCountsTheKeysOfABatch(t *testing.T) {
	got := only(t, `
duration: 1s
data: {keys: 1M}
workload: {rate: 500/s, batch: 100, popularity: uniform, mix: {read: 100%%}}
app: {timeout: 10s, max_in_flight: 1000}
cache: {start: cold}
db: {read: 2s, connections: 5000}
strategies: [cache-aside]`)
	near(t, "queries", got.Get("db_reads"), 1000, 0)
}

package sim_test

import (
	"math"
	"os"
	"testing"

	"github.com/cachedrill/cachedrill/internal/simtest"
)

// By renewal theory a key read at rate r is hit rT times in a cycle of 1+rT reads, and a read at
// age a is stale if a write came within a.
func TestTTLHitRatioAndStaleShare(t *testing.T) {
	for _, c := range []struct{ keys, ttl, writes float64 }{{2000, 0.5, 0.05}, {500, 1, 0.2}, {4000, 2, 0.5}, {200, 0.2, 0.01}} {
		const rate = 5000
		got := only(t, `
duration: 100s
data: {keys: %v}
workload: {rate: %v/s, popularity: uniform, mix: {read: %v, update: %v}}
cache: {%s}
%s
strategies: [{pattern: ttl-only, ttl: %vs}]`, c.keys, rate, 1-c.writes, c.writes, instantCache, instantDB, c.ttl)
		r, w := rate*(1-c.writes)/c.keys, rate*c.writes/c.keys
		stale := r * (c.ttl + math.Expm1(-w*c.ttl)/w) / (1 + r*c.ttl)
		near(t, "hit ratio", got.Get("hit_ratio"), r*c.ttl/(1+r*c.ttl), 0.003)
		near(t, "stale ratio", got.Get("stale_ratio"), stale, 0.05*stale)
		between(t, "longest stale window", got.Get("stale_window_max"), 0.98*c.ttl, c.ttl)
	}
}

func TestLRUFollowsChe(t *testing.T) {
	for _, c := range []struct {
		keys, capacity int
		exponent       float64
	}{{20000, 1000, 0.99}, {20000, 5000, 0.6}, {50000, 500, 1.3}, {5000, 2000, 0}} {
		shares := zipf(c.keys, c.exponent)
		over := func(span float64, weight func(share float64) float64) (total float64) {
			for _, share := range shares {
				total -= weight(share) * math.Expm1(-share*span)
			}
			return total
		}
		low, high := 1.0, 1e8
		for range 40 {
			if middle := math.Sqrt(low * high); over(middle, func(float64) float64 { return 1 }) < float64(c.capacity) {
				low = middle
			} else {
				high = middle
			}
		}
		got := only(t, `
duration: 60s
data: {keys: %d}
workload: {rate: 10k/s, popularity: {zipf: %v}, mix: {read: 100%%}}
cache: {capacity: %d, %s}
%s
strategies: [{pattern: ttl-only, ttl: never}]`, c.keys, c.exponent, c.capacity, instantCache, instantDB)
		near(t, "hit ratio", got.Get("hit_ratio"), over(low, func(share float64) float64 { return share }), 0.003)
	}
}

func TestDatabaseFollowsErlangC(t *testing.T) {
	for _, c := range []struct{ connections, load float64 }{{1, 0.5}, {4, 0.7}, {16, 0.8}} {
		const service = 0.002
		offered := c.connections * c.load
		blocked := 1.0
		for n := 1.0; n <= c.connections; n++ {
			blocked = offered * blocked / (n + offered*blocked)
		}
		waits := blocked / (1 - c.load*(1-blocked))
		latency := service + waits*service/(c.connections-offered)
		got := only(t, `
duration: %.0fs
workload: {rate: %v/s, mix: {read: 100%%}}
app: {timeout: never}
db: {connections: %v, read: {exponential: 2ms}}
strategies: [no-cache]`, 600_000*service/offered, offered/service, c.connections)
		near(t, "mean latency", got.Get("latency_mean"), latency, 0.025*latency)
		near(t, "utilization", got.Get("db_utilization"), c.load, 0.01)
		if c.connections == 1 {
			near(t, "p99 latency", got.Get("latency_p99"), latency*math.Log(100), 0.03*latency*math.Log(100))
		}
	}
}

// Two separately written models, one of them baseline_simpy.py, gave these figures.
func TestBaselineAgreesWithOtherModels(t *testing.T) {
	source, err := os.ReadFile("../bench/baseline.yaml")
	if err != nil {
		t.Fatal(err)
	}
	got := simtest.Run(t, string(source))
	for name, want := range map[string]struct{ hit, stale, within float64 }{
		"cache-aside": {0.708, 0.025, 0.1}, "delete-first": {0.708, 0.133, 0.1},
		"update-after": {0.757, 0.0009, 0.4}, "ttl-only": {0.753, 0.554, 0.1},
	} {
		near(t, name+" hit ratio", got[name].Get("hit_ratio"), want.hit, 0.003)
		near(t, name+" stale ratio", got[name].Get("stale_ratio"), want.stale, want.within*want.stale)
	}
}

// Each expiry costs the read that finds it and all that arrive while that one loads.
func TestStampedeIsRateTimesLoadTime(t *testing.T) {
	for _, c := range []struct{ rate, load float64 }{{2000, 0.1}, {500, 0.5}, {10000, 0.02}} {
		got := only(t, `
runs: 30
duration: 2s
data: {keys: 10}
workload: {attack: stampede, rate: %v/s, expire_at: 1s}
cache: {%s}
db: {capacity: unlimited, connections: 10000, read: %vs}
strategies: [cache-aside]`, c.rate, instantCache, c.load)
		near(t, "queries", got.Get("db_reads"), 1+c.rate*c.load, 0.05*c.rate*c.load)
	}
}

// An entry is absent, fresh or stale. A read fills it; a write removes it, or leaves it stale when
// its delete is lost. Poisson reads see the chain's stationary distribution.
func TestLostDeletesFollowTheirMarkovChain(t *testing.T) {
	for _, c := range []struct{ writes, lost float64 }{{0.1, 0.2}, {0.3, 0.05}, {0.05, 0.6}} {
		got := only(t, `
duration: 100s
data: {keys: 100}
workload: {rate: 10k/s, popularity: uniform, mix: {read: %v, update: %v}}
cache: {%s}
%s
faults: [{kind: lost-op, ops: [delete], chance: %v}]
strategies: [{pattern: cache-aside, ttl: never}]`, 1-c.writes, c.writes, instantCache, instantDB, c.lost)
		absent := 1.0
		fresh := absent * (1 - c.writes) / c.writes
		stale := fresh * c.lost / (1 - c.lost)
		want := stale / (absent + fresh + stale)
		near(t, "stale ratio", got.Get("stale_ratio"), want, 0.05*want)
	}
}

// N clients that each think and then wait a fixed time send N/(think+latency) requests a second.
func TestClosedLoopFollowsLittlesLaw(t *testing.T) {
	got := only(t, `
duration: 100s
workload: {clients: 50, think: {exponential: 40ms}, mix: {read: 100%%}}
db: {read: 10ms}
strategies: [no-cache]`)
	near(t, "requests", got.Get("requests"), 100*50/0.05, 1000)
}

// With one worker an instance is an M/D/1 queue, whose mean wait is ρs/2(1−ρ).
func TestWorkersFollowPollaczekKhinchine(t *testing.T) {
	got := only(t, `
duration: 2000s
workload: {rate: 120/s, mix: {read: 100%%}}
app: {instances: 2, workers: 1, timeout: never}
db: {read: 10ms}
strategies: [no-cache]`)
	near(t, "mean latency", got.Get("latency_mean"), 0.01+0.6*0.01/0.8, 0.0004)
}

func TestCacheNodeIsAQueue(t *testing.T) {
	got := only(t, `
duration: 50s
data: {keys: 10}
workload: {rate: 7k/s, mix: {read: 100%%}}
cache: {latency: 1ms, op_time: 100us, bandwidth: unlimited}
strategies: [{pattern: cache-aside, ttl: never}]`)
	near(t, "mean latency", got.Get("latency_mean"), 0.001+0.0001+0.7*0.0001/0.6, 0.000005)
	near(t, "utilization", got.Get("hottest_node_utilization"), 0.7, 0.005)
}

func TestEachRetryIsAnIndependentAttempt(t *testing.T) {
	got := only(t, `
duration: 50s
workload: {rate: 2k/s}
app: {retries: 2, backoff: 10ms}
faults: [{kind: db-errors, chance: 50%%}]
strategies: [no-cache]`)
	near(t, "error ratio", got.Get("error_ratio"), 0.125, 0.004)
	near(t, "queries a request", (got.Get("db_reads")+got.Get("db_writes"))/got.Get("requests"), 1.75, 0.01)
}

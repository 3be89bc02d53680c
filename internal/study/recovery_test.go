package study

import (
	"fmt"
	"math"
	"testing"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/sim"
)

func TestWhereRecoveryCountsFrom(t *testing.T) {
	for faults, want := range map[string]string{
		"{kind: cache-crash, at: 10s, for: 5s}":                       "[{10s 15s}]",
		"{kind: cache-crash, at: 10s}":                                "[{10s 10s}]",
		"{kind: cache-crash}":                                         "[{0s 0s}]",
		"{kind: db-slow, at: 0s}":                                     "[{0s 0s}]",
		"{kind: db-slow}":                                             "[]",
		"{kind: db-slow}, {kind: cache-flush, at: 20s}":               "[{20s 20s}]",
		"{kind: cache-flush, at: 20s}, {kind: cache-crash, at: 10s}":  "[{10s 10s} {20s 20s}]",
		"{kind: db-outage, at: 50s, every: 50s, for: 5s}":             "[{50s 55s} {1m40s 1m45s}]",
		"{kind: lost-op, chance: 1%}, {kind: cache-crash, at: 1m10s}": "[{1m10s 1m10s}]",
	} {
		s := parse(t, "workload: {rate: 1k}\nstrategies: cache-aside\nfaults: ["+faults+"]")
		if got := fmt.Sprint(layOut(s, 0).scopes[0].Recovery.Disturbances); got != want {
			t.Errorf("%s: got %v, want %v", faults, got, want)
		}
	}
}

func TestDefaultsAndFalseAbsenceAreNotRecovery(t *testing.T) {
	r := figuresOf(t, `
duration: 30s
runs: 3
data: {keys: 20k}
workload: {rate: 1k/s}
faults: [{kind: cache-flush, at: 5s}]
strategies:
  - {pattern: periodic-refresh}
  - {name: defaults, pattern: periodic-refresh, on_miss: error, fallback: {serve: default}}
  - {name: errors, pattern: periodic-refresh, on_miss: error}
  - cache-aside
slo: [recovered, recovery_time < 5s, error_ratio < 1%]`, sim.Run, Options{})
	for _, s := range r.Strategies {
		recovers := s.Name == "cache-aside"
		if s.Metrics["recovery_time"].Mean.IsNull() == recovers || (s.Standing() == results.Met) != recovers {
			t.Errorf("%s: recovery %v, slo %s", s.Name, s.Metrics["recovery_time"].Mean, s.Standing())
		}
	}
}

// The only node is gone for good. Its replica takes over after 15s, and a breaker then needs a few seconds more.
func TestALastingFaultCountsFromItsStart(t *testing.T) {
	r := figuresOf(t, `
runs: 2
duration: 45s
data: {keys: 100k}
workload: {rate: 3k/s, popularity: {zipf: 0.9}, mix: {read: 99%, update: 1%}}
app: {instances: 8, timeout: 1s, retries: 2, backoff: 100ms}
cache: {nodes: 1, replicas: 1, failover: 15s}
db: {capacity: 1200/s, read: {median: 8ms, p99: 50ms}}
faults: [{kind: cache-crash, at: 10s, nodes: [0]}]
defaults: {ttl: 5m}
strategies: [cache-aside, {name: breaker, pattern: cache-aside, breaker: true}]`, sim.Run, Options{})
	collapsed, breaker := r.Strategies[0].Metrics["recovery_time"].Mean, r.Strategies[1].Metrics["recovery_time"].Mean
	if !collapsed.IsNull() || !(math.Abs(float64(breaker)-19) <= 3) || r.Strategies[1].Events[0].Metrics["recovery_time"].Mean != breaker {
		t.Errorf("recovery takes %v without a breaker and %v with one; want never, and about 19s", collapsed, breaker)
	}
}

func TestALaterHarmlessFaultKeepsTheRecoveryTime(t *testing.T) {
	r := figuresOf(t, `
duration: 30s
runs: 1
data: {keys: 500}
workload: {rate: 100/s}
faults: [{kind: cache-crash, at: 2s, nodes: [0]}, {kind: db-slow, factor: 2, at: 20s, for: 2s}]
cache: {replicas: 1, failover: 10s}
strategies: [{pattern: cache-aside, on_cache_error: fail}]`, sim.Run, Options{})
	if got := r.Strategies[0].Metrics["recovery_time"].Mean; got != 10 {
		t.Errorf("got %vs, want the 10s of the failover", got)
	}
}

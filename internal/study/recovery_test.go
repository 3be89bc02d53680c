package study

import (
	"math"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/sim"
)

func TestWhereRecoveryCountsFrom(t *testing.T) {
	for faults, from := range map[string]time.Duration{
		"{kind: cache-crash, at: 10s, for: 5s}":                       15,
		"{kind: cache-crash, at: 10s}":                                10,
		"{kind: cache-crash}":                                         0,
		"{kind: db-slow, at: 0s}":                                     0,
		"{kind: db-slow}":                                             120,
		"{kind: db-slow}, {kind: cache-flush, at: 20s}":               20,
		"{kind: cache-crash, at: 10s}, {kind: cache-flush, at: 20s}":  20,
		"{kind: db-outage, every: 50s, for: 5s}":                      105,
		"{kind: lost-op, chance: 1%}, {kind: cache-crash, at: 1m10s}": 70,
	} {
		s := parse(t, "workload: {rate: 1k}\nstrategies: cache-aside\nfaults: ["+faults+"]")
		if got, want := *layOut(s, 0).scopes[0].Recovery, (measure.Span{From: from * time.Second, To: s.Duration}); got != want {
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

package strategies_test

import (
	"testing"

	"github.com/cachedrill/cachedrill/internal/simtest"
)

// As in symfony/symfony#65286: 8 slow lookups hold about 7 of the 25 locks, so over a quarter of the fast misses wait for one.
func TestSymfonysLocksAreSharedByAllKindsOfData(t *testing.T) {
	got := simtest.Run(t, `
duration: 1m
data: [{name: api, keys: 5k, read: 3ms}, {name: lookups, keys: 1M, read: 3s}]
workload:
  - {name: web, data: api, rate: 200/s, mix: {read: 100%}}
  - {name: workers, data: lookups, clients: 8, popularity: uniform, mix: {read: 100%}}
app: {instances: 1, timeout: 30s}
defaults: {pattern: symfony, ttl: 2m}
strategies: [{name: shared}, {name: apart, per_data: {lookups: {locks: 0}}}]`)
	if shared, apart := got["shared"].Stream("web", "latency_p99"), got["apart"].Stream("web", "latency_p99"); shared < 1 || apart > 0.01 {
		t.Errorf("web's p99 is %v s under shared locks, and %v s once the workers take none", shared, apart)
	}
}

package study

import (
	"fmt"
	"testing"
)

func TestEntriesMemoryEvictionsAndLatencyAreObserved(t *testing.T) {
	// Half of the keys fit, so half of the reads miss and evict. A hit takes 1 ms, and a miss 12 ms with its fill.
	const source = `
duration: 10s
runs: 2
load: %s
data: {keys: 1000, value_size: 900B}
workload: {rate: 500/s, popularity: uniform, mix: {read: 100%%}}
cache: {capacity: 500, overhead: 100B, latency: 1ms}
db: {read: 10ms}
strategies: [{pattern: cache-aside, ttl: never}]
observed: {%s}`
	for figures, agree := range map[string]bool{
		"entries: 500, memory: 500kB, evictions: 250/s, latency_mean: 6500us, latency_p99: 12ms": true,
		"entries: 600, memory: 400kB, evictions: 0/s, latency_mean: 10ms, latency_p99: 5ms":      false,
	} {
		r := concluded(t, planOf(t, fmt.Sprintf(source, "1", figures), false))
		for _, o := range r.Observed {
			if o.Agrees != agree {
				t.Errorf("%s: %v observed, %v simulated", o.Metric, o.Observed, o.Simulated.Mean)
			}
		}
		if len(r.Observed) != 5 {
			t.Errorf("%d figures were compared", len(r.Observed))
		}
	}
	if r := concluded(t, planOf(t, fmt.Sprintf(source, "0.1", "entries: 5"), false)); r.Observed != nil {
		t.Errorf("production was set beside another load: %+v", r.Observed)
	}
}

package strategies_test

import (
	"math"
	"testing"
)

// Stores that take no time leave no race.
var inProcess = calm.with("duration: 60s", "data: {keys: 200}", "db: {read: 0s, write: 0s}", "cache: {start: cold}",
	"workload: {rate: 500/s, mix: {read: 99.8%, update: 0.2%}, read_back: {share: 100%}}")

func TestACacheThatIsOnlyInTheProcess(t *testing.T) {
	one, three := inProcess.with("app: {instances: 1}"), inProcess.with("app: {instances: 3}")
	checkClaims(t, []claim{
		{one, "no-cache, local: {ttl: 1h}", "stale_reads", 0, 0},
		{one, "no-cache, local: {ttl: 1h}", "local_hit_ratio", 0.98, 1},
		{one, "no-cache, local: [{ttl: 1h}, {ttl: 1h}]", "stale_reads", 0, 0},
		{one, "no-cache, hot_keys: {action: local, threshold: 1/s}", "stale_reads", 0, 0},
		{three, "no-cache, local: {ttl: 1h}", "stale_ratio", 0.1, 2.0 / 3}, // the last writer's instance is right
		{three, "no-cache, local: {ttl: 1h, invalidation: broadcast}", "stale_ratio", 0, 0.005},
		{three, "no-cache, local: {ttl: 1h, invalidation: ordered}", "stale_copies_at_end", 0, 0},
	})
}

// The shared cache keeps nothing for long here, so only a local copy could be stale.
func TestAWriterDropsItsOwnCopyWithoutChangingTheSharedCache(t *testing.T) {
	one := inProcess.with("app: {instances: 1}", "defaults: {ttl: 1ns}", "cache: {start: cold, latency: 0s, op_time: 0s, bandwidth: unlimited}")
	var claims []claim
	for _, pattern := range []string{"ttl-only", "cdc-invalidate", "cdc-update"} {
		claims = append(claims, claim{one, pattern + ", local: {ttl: 1h}", "stale_reads", 0, 0})
	}
	checkClaims(t, claims)
}

var skewed = calm.with("duration: 10s", "data: {keys: 2k}", "app: {instances: 1}", "db: {read: 0s, write: 0s}", "cache: {start: cold}",
	"workload: {rate: 2k/s, popularity: {zipf: 0.8}, mix: {read: 100%}}")

// A tier evicts as a shared cache of its size and policy does.
func TestATierEvictsByItsOwnPolicy(t *testing.T) {
	for _, policy := range []string{"fifo", "lfu", "s3fifo"} {
		own := skewed.run(t, "no-cache, local: {capacity: 200, ttl: never, eviction: "+policy+"}")[0].Get("hit_ratio")
		shared := skewed.with("cache: {start: cold, capacity: 200, latency: 0s, op_time: 0s, bandwidth: unlimited, eviction: "+policy+"}").run(t, plain)[0].Get("hit_ratio")
		if math.Abs(own-shared) > 0.001 {
			t.Errorf("%s: the tier hits %g, and the shared cache %g", policy, own, shared)
		}
	}
}

// Two LRU lists, of which the second takes what the first drops, are one LRU list. Entries keep their expiry.
func TestATierAndItsDiskHoldWhatOneLargerTierDoes(t *testing.T) {
	writes := skewed.with("app: {instances: 2}", "workload: {rate: 2k/s, popularity: {zipf: 0.8}, mix: {read: 95%, update: 5%}}")
	for _, c := range []struct {
		world           world
		ttl, size, disk string
	}{{skewed, "never", "500", "400"}, {writes, "2s", "10k", "9900"}} {
		runs := c.world.run(t, "no-cache, local: {ttl: "+c.ttl+", capacity: "+c.size+"}",
			"no-cache, local: {ttl: "+c.ttl+", capacity: 100, disk: {latency: 0s, capacity: "+c.disk+"}}")
		for _, metric := range []string{"hit_ratio", "stale_reads", "stale_window_max", "stale_window_p50", "stale_copies_at_end"} {
			if one, two := runs[0].Get(metric), runs[1].Get(metric); one != two && !math.IsNaN(one) {
				t.Errorf("ttl %s, %s: %g in one tier, %g with a disk", c.ttl, metric, one, two)
			}
		}
	}
}

func TestAPersistentDiskMissesTheInvalidationsOfItsDowntime(t *testing.T) {
	const design = "no-cache, local: {ttl: 1h, capacity: 50, invalidation: ordered, disk: {persistent: "
	busy := inProcess.with("duration: 8s", "app: {instances: 2}", "queue: {latency: 0s}", "workload: {rate: 1k/s, popularity: uniform, mix: {read: 98%, update: 2%}}")
	restart := busy.with("faults: [{kind: app-restart, at: 3s, instances: [0], downtime: 2s}]")
	checkClaims(t, []claim{
		{restart, design + "true}}", "stale_copies_at_end", 10, 50}, // of about 40 writes
		{restart, design + "false}}", "stale_copies_at_end", 0, 0},
		{busy.with("faults: [{kind: app-crash, at: 3s, for: 2s, instances: [0]}]"), design + "true}}", "stale_copies_at_end", 0, 0},
	})
}

func TestACacheInTheProcessIsPreloadedAndTakesMemory(t *testing.T) {
	preloaded := skewed.with("duration: 1s", "data: {keys: 300, value_size: 936B}", "app: {instances: 3}", "cache: {start: preloaded}")
	checkClaims(t, []claim{
		{preloaded, "no-cache, local: {ttl: 1h}", "hit_ratio", 1, 1},
		{preloaded, "no-cache, local: {ttl: 1h}", "cache_bytes_peak", 900_000, 900_000}, // with 64 B for each entry
		{preloaded, "no-cache, local: {ttl: 1h, capacity: 100, disk: {capacity: 200}}", "hit_ratio", 1, 1},
		{preloaded, "no-cache, local: {ttl: 1h, capacity: 100, disk: {capacity: 200}}", "cache_bytes_peak", 300_000, 300_000},
	})
}

func TestAnInvalidationCancelsAGuardedFill(t *testing.T) {
	const design = "versioned, ttl: never, local: {ttl: never, invalidation: broadcast"
	overtaken := racy.with("duration: 4s", "cache: {start: cold, latency: {exponential: 10ms}}", "queue: {latency: 0.25ms}")
	runs := overtaken.run(t, design+"}", design+", guard_fills: true}")
	if open, guarded := runs[0].Get("stale_window_max"), runs[1].Get("stale_window_max"); open < 0.1 || guarded > 0.001 {
		t.Errorf("the longest stale window is %g s without the guard, and %g s with it; want it no longer than a broadcast takes", open, guarded)
	}
	if hits := runs[1].Get("local_hit_ratio"); hits < 0.3 {
		t.Errorf("the guarded tier answers only %g of the reads", hits)
	}
}

// Each of 3 instances is owed every write that it did not make itself.
func TestHeldBroadcastsAllArriveAfterTheOutage(t *testing.T) {
	const design = "no-cache, local: {ttl: 1h, invalidation: ordered}"
	busy := inProcess.with("duration: 4s", "app: {instances: 3}", "workload: {rate: 1k/s, popularity: uniform, mix: {read: 90%, update: 10%}}")
	run := busy.with("faults: [{kind: broadcast-loss, at: 0s}]").run(t, design)[0]
	if got, want := run.Get("queue_backlog_peak"), 2*run.Get("writes"); got != want {
		t.Errorf("%g deliveries wait, want %g", got, want)
	}
	outage := "{kind: broadcast-loss, at: 1s, for: 2s}"
	checkClaims(t, []claim{
		{busy.with("faults: [" + outage + "]"), design, "stale_window_max", 1.9, 2},
		{busy.with("faults: [" + outage + ", {kind: app-crash, at: 1500ms, for: 500ms, instances: [0]}]"), design, "stale_copies_at_end", 0, 0},
	})
}

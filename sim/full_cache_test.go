package sim_test

import (
	"testing"

	"github.com/cachedrill/cachedrill/internal/simtest"
)

func TestAFullCacheDoesNotKeepTheChangeLogGoingForDays(t *testing.T) {
	run := simtest.Run(t, `
duration: 2s
data: {keys: 1k}
workload: {rate: 100/s, mix: {update: 100%}}
cache: {capacity: 10, eviction: noeviction, start: cold}
strategies: [full-cache]`)["full-cache"]
	// A change is tried about 15 times in a minute.
	if each := float64(run.Runs[0].Operations) / run.Get("writes"); each > 30 {
		t.Errorf("each write cost %.0f calls", each)
	}
}

// Redis over its maxmemory refused 1,000 of 1,000 overwrites, and kept the old values.
func TestAFullCacheRefusesOverwrites(t *testing.T) {
	const format = `
duration: 10s
runs: 1
warmup: 20s
data: {keys: 20k, value_size: 1000B}
workload: {rate: 2k/s, mix: {read: 95%%, update: 5%%}}
cache: {start: cold, capacity: %s, eviction: %s}
defaults: {ttl: never}
strategies: [update-after, write-through, versioned, ttl-only, cache-aside]`
	for _, c := range [][2]string{{"3MiB", "noeviction"}, {"3MiB", "volatile-lru"}, {"2500", "noeviction"}} {
		runs := simulate(t, format, c[0], c[1])
		// With every set refused, a pattern that sets is one that leaves the cache alone.
		want := runs["ttl-only"].Get("stale_ratio")
		between(t, "ttl-only", want, 0.3, 1)
		for _, pattern := range []string{"update-after", "write-through", "versioned"} {
			between(t, pattern, runs[pattern].Series("stale_ratio")[9], 0.3, 1)
		}
		between(t, "deletes still work", runs["cache-aside"].Get("stale_ratio"), 0, 0.05)
	}
}

func TestACacheThatJustHoldsEveryRowTakesOverwrites(t *testing.T) {
	got := only(t, `
duration: 5s
runs: 1
data: {keys: 100}
workload: {rate: 1k/s, mix: {read: 90%%, update: 10%%}}
cache: {capacity: 100, eviction: noeviction, start: preloaded}
strategies: [{pattern: versioned, ttl: never}]`)
	near(t, "stale reads", got.Get("stale_reads"), 0, 0)
}

// A lock is smaller than the room that is left, and Redis refuses it all the same.
func TestAFullCacheTakesNoLock(t *testing.T) {
	got := only(t, `
duration: 5s
runs: 1
data: {keys: 100, value_size: 10kB}
workload: {rate: 1k/s, popularity: uniform, mix: {read: 100%%}}
cache: {capacity: 105kB, overhead: 0B, eviction: noeviction, start: cold}
strategies: [{pattern: cache-aside, ttl: never, mutex: {poll: 1s}}]`)
	between(t, "the slowest read, which a second's poll would show", got.Series("latency_p99")[4], 0, 0.5)
}

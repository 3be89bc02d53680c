package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/simtest"
)

// A warm start must show what a cold one shows once it has run for long enough.
func TestWarmStartEqualsALongWarmup(t *testing.T) {
	simtest.OnlyInFull(t)
	const (
		zipf    = "data: {keys: 20k}\nworkload: {rate: 2k/s}"
		uniform = "data: {keys: 1k}\nworkload: {rate: 2k/s, popularity: uniform, mix: {read: 97%, update: 3%}}\ndb: {read: 20ms, write: 100ms}"
	)
	for _, c := range []struct{ name, traffic, cache, strategy string }{
		{"ttl-only", zipf, "", "{pattern: ttl-only, ttl: 20s}"},
		{"ttl-only, evicting", zipf, "capacity: 2k", "{pattern: ttl-only, ttl: 20s}"},
		{"ttl-only, by bytes on three nodes", zipf, "capacity: 8MiB, nodes: 3", "{pattern: ttl-only, ttl: 20s}"},
		{"ttl-only, jittered", zipf, "", "{pattern: ttl-only, ttl: 20s, jitter: 50%}"},
		{"ttl-only, idle", zipf, "", "{pattern: ttl-only, ttl: 20s, idle: 4s}"},
		{"cache-aside", zipf, "", "{pattern: cache-aside, ttl: 20s}"},
		{"cache-aside, evicting", zipf, "capacity: 2k", "{pattern: cache-aside, ttl: never}"},
		{"cache-aside, fifo", zipf, "capacity: 2k, eviction: fifo", "{pattern: cache-aside, ttl: 20s}"},
		{"ttl-only, full for good", zipf, "capacity: 2k, eviction: noeviction", "{pattern: ttl-only, ttl: 20s, jitter: 50%}"},
		{"delete-first, slow to mix", uniform, "", "{pattern: delete-first, ttl: 20s}"},
		{"cache-aside, pinned", zipf, "", "{pattern: cache-aside, ttl: 3s, pin: {top: 2k}}"},
		{"delete-first, takes", "data: {keys: 2k}\nworkload: {rate: 2k/s, popularity: uniform, mix: {read: 80%, take: 20%}}", "", "{pattern: delete-first, ttl: 20s}"},
		{"update-after", zipf, "", "{pattern: update-after, ttl: 20s}"},
		{"write-through", zipf, "", "{pattern: write-through, ttl: 20s}"},
	} {
		t.Run(c.name, func(t *testing.T) {
			const format = "runs: %d\nduration: %s\nwarmup: %s\n%s\ncache: {start: %s, %s}\nstrategies: [%s]"
			// Hot keys that start together keep expiring together, so the cold run spans whole TTLs.
			seeds := 2
			if strings.HasPrefix(c.name, "cache-aside") || strings.Contains(c.cache, "noeviction") {
				seeds = 10 // its stale reads come in rare, long bursts, or from the few hot rows that got in
			}
			coldSeeds := seeds
			if c.traffic == uniform {
				coldSeeds = 8 // its stale reads come from few races, each of which lasts
			}
			cold := only(t, format, coldSeeds, "100s", "100s", c.traffic, "cold", c.cache, c.strategy)
			warm := only(t, format, 8*seeds, "4s", "0s", c.traffic, "warm", c.cache, c.strategy)
			near(t, "hit ratio", warm.Get("hit_ratio"), cold.Get("hit_ratio"), 0.005)
			stale := cold.Get("stale_ratio")
			near(t, "stale ratio", warm.Get("stale_ratio"), stale, max(0.05*stale, 0.002))
			entries := cold.Get("cache_entries_peak")
			if strings.Contains(c.strategy, "idle") { // the number swings widely, so its peak grows with the time measured
				entries = only(t, format, seeds, "4s", "110s", c.traffic, "cold", c.cache, c.strategy).Get("cache_entries_peak")
			}
			near(t, "entries", warm.Get("cache_entries_peak"), entries, 0.05*entries)
			if stale > 0.1 {
				age := cold.Get("stale_age_p50")
				near(t, "median stale age", warm.Get("stale_age_p50"), age, 0.12*age)
			}
		})
	}
}

func TestOnlyAPreloadedStartHasAnExpiryWave(t *testing.T) {
	peakOverMean := func(start string) float64 {
		got := only(t, `
duration: 30s
data: {keys: 5k}
workload: {rate: 10k/s, popularity: uniform, mix: {read: 100%%}}
cache: {start: %s}
strategies: [{pattern: ttl-only, ttl: 10s}]`, start)
		return got.Get("db_qps_peak") / got.Get("db_qps_mean")
	}
	between(t, "warm", peakOverMean("warm"), 1, 1.2)
	between(t, "preloaded", peakOverMean("preloaded"), 8, 20)
}

func TestPreloadTakesTheMostPopularKeysThatFit(t *testing.T) {
	for _, capacity := range []string{"1000", fmt.Sprint(1000*1024, "B")} {
		got := only(t, `
duration: 1s
runs: 200
data: {keys: 10k}
workload: {rate: 50/s, popularity: {zipf: 0.8}, mix: {read: 100%%}}
cache: {start: preloaded, capacity: %s, overhead: 0B}
strategies: [cache-aside]`, capacity)
		near(t, "hit ratio", got.Get("hit_ratio"), sum(zipf(10000, 0.8)[:1000]), 0.02)
		near(t, "entries", got.Get("cache_entries_peak"), 1000, 0)
	}
}

func TestWarmBlocksDoNotExpireInAWave(t *testing.T) {
	got := only(t, `
duration: 10s
data: {keys: 20k}
workload: {rate: 4k/s, popularity: uniform, mix: {read: 100%%}}
strategies: [{pattern: cache-aside, ttl: 10s, granularity: 20}]`)
	between(t, "peak over mean", got.Get("db_qps_peak")/got.Get("db_qps_mean"), 1, 1.5)
}

// XFetch costs e loads for each expiry, where no defence costs 1,000.
func TestPreloadedEntriesAreRefreshedEarly(t *testing.T) {
	got := only(t, `
duration: 12s
runs: 10
data: {keys: 1}
workload: {rate: 2k/s, mix: {read: 100%%}}
cache: {start: preloaded}
db: {read: 500ms}
strategies: [{pattern: cache-aside, ttl: 10s, early_refresh: true}]`)
	between(t, "loads", got.Get("db_reads"), 1, 10)
}

// Each client asks once in a mean pause, from the first second on.
func TestClientsStartAtTheirSteadyRate(t *testing.T) {
	for _, think := range []string{"10s", "{exponential: 10s}", "{uniform: [0s, 20s]}"} {
		got := only(t, "runs: 4\nduration: 3s\nworkload: {clients: 10000, think: %s}\nstrategies: [no-cache]", think)
		near(t, think, got.Get("requests"), 3000, 150)
	}
}

func TestWarmStartFollowsWhatTheTrafficImplies(t *testing.T) {
	for name, traffic := range map[string]string{
		"a closed loop on a slow database": "workload: {clients: 10}\ndb: {read: 50ms}",
		"read-backs":                       "workload: {rate: 500/s, popularity: uniform, mix: {read: 50%, update: 50%}, read_back: 100%}",
		"some read-backs":                  "workload: {rate: 500/s, mix: {read: 50%, update: 50%}, read_back: 50%}",
		"the latest rows":                  "workload: {rate: 500/s, popularity: latest, mix: {read: 80%, insert: 20%}}",
	} {
		const format = "runs: 20\nduration: 10s\nwarmup: %s\ndata: {keys: 10k}\n%s\ncache: {start: %s}\nstrategies: [{pattern: cache-aside, ttl: 30s}]"
		cold, warm := only(t, format, "100s", traffic, "cold"), only(t, format, "0s", traffic, "warm")
		near(t, name+": hit ratio", warm.Get("hit_ratio"), cold.Get("hit_ratio"), 0.01)
		near(t, name+": requests", warm.Get("requests"), cold.Get("requests"), 0.05*cold.Get("requests"))
	}
}

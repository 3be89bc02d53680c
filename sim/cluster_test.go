package sim_test

import (
	"slices"
	"testing"

	"github.com/cachedrill/cachedrill/internal/simtest"
)

func TestAHotKeySaturatesOneNodeWhileTheOthersIdle(t *testing.T) {
	got := only(t, `
duration: 3s
workload: [{rate: 1k/s}, {attack: hot-key, rate: 12k/s, at: 0s}]
cache: {nodes: 4, op_time: 100us}
strategies: [ttl-only]`)
	var busy []float64
	for _, node := range got.Runs[0].Scopes[0].Nodes {
		busy = append(busy, node.Utilization)
	}
	slices.Sort(busy)
	between(t, "the hottest node", busy[3], 0.99, 1)
	// The other stream sends at most two commands for each of its requests.
	between(t, "the others together", sum(busy[:3]), 0, 0.2)
}

// A read waits for the slowest of its nodes, and the greatest of n exponentials has mean 1+1/2+…+1/n.
func TestMultiKeyReadsGetSlowerWithMoreNodes(t *testing.T) {
	harmonic := 0.0
	for nodes := 1; nodes <= 8; nodes++ {
		if harmonic += 1 / float64(nodes); nodes&(nodes-1) != 0 {
			continue
		}
		got := only(t, `
duration: 10s
data: {keys: 1k}
workload: {rate: 500/s, batch: 80, popularity: uniform, mix: {read: 100%%}}
cache: {nodes: %d, latency: {exponential: 1ms}, op_time: 0s, bandwidth: unlimited}
strategies: [{pattern: cache-aside, ttl: never}]`, nodes)
		near(t, "mean latency", got.Get("latency_mean"), harmonic/1000, 0.00006)
		near(t, "keys a request", got.Get("reads")/got.Get("requests"), 80, 0)
	}
}

// Nothing here can race, so only a copy that comes back can be stale.
const outage = `
runs: 4
duration: 20s
data: {keys: 2k}
workload: {rate: 4k/s, popularity: uniform, mix: {read: 98%%, update: 2%%}}
cache: {` + instantCache + `, %s}
` + instantDB + `
faults: [{kind: %s, at: 9s, for: 5s, %s}]
strategies: [{pattern: cache-aside, ttl: never}]`

func TestANodeThatComesBackServesOldValues(t *testing.T) {
	// A row is written 0.04 times a second. One that was cached, and written in the span, comes back stale.
	for name, c := range map[string]struct {
		cache, fault, where string
		stale               float64
	}{
		"from a snapshot at 5 s":    {"persistence: {snapshot: 5s}", "cache-crash", "", 0.29},
		"from its log":              {"persistence: {log: 100ms}", "cache-crash", "", 0.18},
		"from a partition":          {"nodes: 1", "cache-partition", "", 0.18},
		"after a rehash":            {"nodes: 2, when_down: rehash", "cache-partition", "nodes: [0]", 0.09},
		"after the gutter":          {"nodes: 2, when_down: gutter", "cache-partition", "nodes: [0]", 0.09},
		"empty":                     {"nodes: 1", "cache-crash", "", 0},
		"flushed as it rejoins":     {"nodes: 2, when_down: rehash, flush_on_rejoin: true", "cache-partition", "nodes: [0]", 0},
		"to find its replica ahead": {"replicas: 1, failover: 1s", "cache-partition", "nodes: [0]", 0.033},
	} {
		t.Run(name, func(t *testing.T) {
			stale := only(t, outage, c.cache, c.fault, c.where).Series("stale_ratio")
			near(t, "before", sum(stale[:8]), 0, 0)
			near(t, "after", stale[14], c.stale, 0.25*c.stale)
		})
	}
}

func TestWhereTheKeysOfAFailedNodeGo(t *testing.T) {
	for name, c := range map[string]struct {
		cache, where string
		low, high    float64
	}{
		"nowhere":                   {"nodes: 2", "nodes: [0]", 0.45, 0.53},
		"to the other node":         {"nodes: 2, when_down: rehash", "nodes: [0]", 0.96, 1},
		"to the gutter":             {"nodes: 2, when_down: gutter", "nodes: [0]", 0.96, 1},
		"to a replica":              {"replicas: 1, failover: 2s", "nodes: [0]", 0.96, 1},
		"to a replica, too late":    {"replicas: 1, failover: 15s", "nodes: [0]", 0, 0},
		"to a replica that is read": {"replicas: 1, read_from: replica", "nodes: [0]", 0.96, 1},
		"to another rack":           {"nodes: 3, replicas: 1, racks: 3, failover: 2s", "racks: [0]", 0.96, 1},
		"down with the one rack":    {"nodes: 2, replicas: 1, failover: 2s", "racks: [0]", 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			between(t, "hit ratio", only(t, outage, c.cache, "cache-crash", c.where).Series("hit_ratio")[13], c.low, c.high)
		})
	}
}

// Every key that moves misses once, unless its entry moves with it.
func TestAResizeCostsTheKeysThatMove(t *testing.T) {
	for sharding, moved := range map[string]float64{"ring": 1.0 / 5, "modulo": 4.0 / 5, "range": 0.5, "slots": 0} {
		got := only(t, `
duration: 5s
data: {keys: 5k}
workload: {rate: 10k/s, popularity: uniform, mix: {read: 100%%}}
cache: {nodes: 4, sharding: %s}
faults: [{kind: cache-resize, at: 1s, to: 5}]
strategies: [{pattern: cache-aside, ttl: never}]`, sharding)
		near(t, sharding, got.Get("db_reads")/5000, moved, 0.04)
	}
}

func TestABigValueDelaysItsNeighbours(t *testing.T) {
	got := only(t, `
duration: 20s
workload: [{name: users, rate: 1k/s, mix: {read: 100%%}}, {attack: big-key, size: 5MB, rate: 10/s}]
cache: {latency: 1ms, bandwidth: 1Gbit/s, start: preloaded, timeout: 1s}
strategies: [cache-aside]`)
	// Each takes the link for 40 ms, so it is 40% busy, and the mean wait is ρs/2(1−ρ).
	near(t, "mean latency", got.Stream("users", "latency_mean"), 0.001+0.4*0.04/1.2, 0.006)
}

func TestExpiredEntriesHoldAsMuchMemoryAsInRedis(t *testing.T) {
	// The peaks of DBSIZE on Redis 7.0.15, given new keys at these rates.
	for _, c := range []struct{ rate, ttl, duration, redis float64 }{{2000, 2, 10, 5637}, {300, 5, 30, 1888}} {
		entries := func(expiry string) float64 {
			return only(t, `
runs: 5
duration: %vs
data: {keys: 1e9}
workload: {rate: %v/s, popularity: uniform, mix: {read: 100%%}}
cache: {start: cold, expiry: %s}
strategies: [{pattern: cache-aside, ttl: %vs}]`, c.duration, c.rate, expiry, c.ttl).Get("cache_entries_peak")
		}
		near(t, "active", entries("active"), c.redis, 0.1*c.redis)
		near(t, "lazy", entries("lazy"), c.rate*c.duration, 0.02*c.rate*c.duration)
	}
}

func TestUnpooledConnectionsCostEachCommand(t *testing.T) {
	got := only(t, `
duration: 2s
data: {keys: 10}
workload: {rate: 100/s, mix: {read: 100%%}}
cache: {latency: 1ms, op_time: 0s, bandwidth: unlimited, pooled: false, connect_time: 3ms}
strategies: [cache-aside]`)
	near(t, "latency", got.Get("latency_p50"), 0.004, 0.00004)
}

func TestThreadsShareANodesWork(t *testing.T) {
	got := only(t, `
duration: 5s
data: {keys: 10}
workload: {rate: 20k/s, mix: {read: 100%%}}
cache: {op_time: 100us, threads: 4}
strategies: [cache-aside]`)
	near(t, "utilization", got.Get("hottest_node_utilization"), 0.5, 0.01)
	near(t, "hit ratio", got.Get("hit_ratio"), 1, 0.001)
}

// Each instance is offered 500 reads a second of the plain data, and each stays 50 ms: 25 at once.
func TestShedCountsTheReadsOfOtherData(t *testing.T) {
	const format = `
duration: 2s
data: [{name: plain, keys: 100}, {name: guarded, keys: 100}]
workload:
  - {name: many, data: plain, rate: 2k/s, mix: {read: 100%%}}
  - {name: few, data: guarded, rate: 20/s, at: 1s, mix: {read: 100%%}}
cache: {latency: 50ms, start: preloaded}
strategies: [{pattern: cache-aside, per_data: {guarded: {shed: {low_above: 1, all_above: %d}}}}]`
	for limit, share := range map[int]float64{5: 1, 100: 0} {
		near(t, "refused reads", only(t, format, limit).Stream("few", "error_ratio"), share, 0)
	}
}

func TestANodeThatKeepsTimingOutIsPassedByAndProbed(t *testing.T) {
	const format = `
runs: 1
duration: 12s
data: {keys: 5k}
workload: {rate: 2k/s, popularity: uniform, mix: {read: 100%%}}
cache: {nodes: 4, threads: 8, sharding: ring, timeout: 250ms, when_down: %s}
faults: [{kind: cache-slow, factor: %d, at: 2s, for: 5s, nodes: [0]}]
strategies: [{pattern: cache-aside, ttl: never, on_cache_error: fail}]`
	near(t, "errors with nowhere to go", only(t, format, "miss", 10000).Series("error_ratio")[5], 0.25, 0.05)
	for _, whenDown := range []string{"gutter", "rehash"} {
		got := only(t, format, whenDown, 10000)
		errors, hits := got.Series("error_ratio"), got.Series("hit_ratio")
		// A quarter of the reads fail for one timeout, and for up to a quarter of one more.
		between(t, "errors until it is passed by", errors[2], 0.25*0.2, 0.25*0.4)
		near(t, "errors after that", sum(errors[3:]), 0, 0)
		between(t, "hits meanwhile", hits[6], 0.75, 0.99)
		near(t, "hits once it is back", mean(hits[9:]), 1, 0)
		// At ten times its latency it still answers in time.
		near(t, "misses with a node that is only slow", only(t, format, whenDown, 10).Get("db_reads"), 0, 0)
	}
}

func TestANodeThatWasPassedByMissedTheDeletes(t *testing.T) {
	for cache, want := range map[string]float64{"when_down: gutter": 0.09, "when_down: gutter, flush_on_rejoin: true": 0} {
		got := only(t, `
runs: 4
duration: 18s
data: {keys: 2k}
workload: {rate: 4k/s, popularity: uniform, mix: {read: 98%%, update: 2%%}}
cache: {nodes: 2, latency: 1us, op_time: 0s, bandwidth: unlimited, %s}
`+instantDB+`
faults: [{kind: cache-slow, factor: 1000000, at: 9s, for: 5s, nodes: [0]}]
strategies: [{pattern: cache-aside, ttl: never}]`, cache)
		near(t, cache, got.Series("stale_ratio")[15], want, 0.25*want)
	}
}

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

func TestAnIncrementKeepsTheTTLOfAnEntryThatIdles(t *testing.T) {
	got := only(t, `
duration: 5s
runs: 1
data: {keys: 1}
workload: {rate: 500/s, mix: {read: 90%%, increment: 10%%}}
cache: {start: cold}
strategies: [{pattern: stock-in-cache, idle: 200ms}]`)
	between(t, "loads of a row that is read all the time", got.Get("db_reads"), 1, 10)
}

package strategies_test

import (
	"fmt"
	"math"
	"testing"
)

// claim is what one metric of one design must be, within bounds that include their ends.
type claim struct {
	world       world
	design      string
	metric      string
	least, most float64
}

var many = math.Inf(1)

func checkClaims(t *testing.T, claims []claim) {
	for _, c := range claims {
		t.Run(c.design+"/"+c.metric, func(t *testing.T) {
			t.Parallel()
			got := c.world.run(t, c.design)[0].Get(c.metric)
			if t.Logf("%g", got); !(c.least <= got && got <= c.most) {
				t.Errorf("%s = %g, want %g to %g\n%s", c.metric, got, c.least, c.most, c.world.text(c.design))
			}
		})
	}
}

// poisson bounds a count by four standard deviations.
func poisson(w world, design, metric string, mean float64) claim {
	return claim{w, design, metric, mean - 4*math.Sqrt(mean), mean + 4*math.Sqrt(mean)}
}

const instantCache = "cache: {latency: 0s, op_time: 0s, bandwidth: unlimited}"

func TestQueriesForOneExpiry(t *testing.T) {
	stampede := calm.with("duration: 2s", "workload: {attack: stampede, rate: 1k/s}",
		"db: {read: 200ms, capacity: unlimited, connections: 1000}", "app: {instances: 5}", "defaults: {ttl: 1h}",
		"cache: {latency: 0s, op_time: 0s, bandwidth: unlimited, start: preloaded}")
	checkClaims(t, []claim{
		poisson(stampede, plain, "db_reads", 1+1000*0.2),
		{stampede, "single_flight: true", "db_reads", 5, 5},
		{stampede, "single_flight: {detach: true}", "db_reads", 5, 5},
		{stampede, "mutex: true", "db_reads", 1, 1},
		{stampede, "mutex: {lock_ttl: 50ms}", "db_reads", 4, 4},
		{stampede, "lease", "db_reads", 1, 1},
		{stampede, "locked", "db_reads", 1, 1},
		{stampede, "serial-queue, wait: 1s", "db_reads", 1, 1},
		{stampede, "stale_while_revalidate: true", "db_reads", 1, 1},
		{stampede, "stale_while_revalidate: true", "hit_ratio", 1, 1},
		{stampede, "lease, stale_while_revalidate: true, single_flight: true", "db_reads", 1, 1},
		{stampede, "versioned, stale_while_revalidate: true", "db_reads", 1, 1},
		{stampede, "early_refresh: true, mutex: true", "db_reads", 1, 1},
		{stampede, "go-zero", "db_reads", 5, 5},
		{stampede.with("cache: {start: cold}"), "fusioncache", "db_reads", 5, 5},
		{stampede, "symfony", "db_reads", 5, 5},
		{stampede, "rockscache", "db_reads", 1, 1},
		{stampede, "rails, race_condition_ttl: 5s", "db_reads", 1, 1},
		poisson(stampede, "spring, sync: true", "db_reads", 1+1000*0.2),
	})
}

// With Poisson reads at rate r and a load time d, the first reload starts on average
// beta·d·(ln(r·beta·d) + γ) before the expiry, which gives the number of expiries in a run.
func TestEarlyRefreshLoadsPerExpiry(t *testing.T) {
	const rate, load, ttl, duration, euler = 1000, 0.05, 1.0, 300.0, 0.5772
	w := hotExpiry.with("duration: 300s", "db: {read: 50ms, capacity: unlimited, connections: 1000}", instantCache)
	for _, beta := range []float64{1, 2} {
		queries := w.run(t, fmt.Sprint("early_refresh: ", beta))[0].Get("db_reads")
		want := math.Exp(1 / beta)
		// The last of a burst's loads sets the next expiry. It starts d·(1-beta·(1-e^(-1/beta))) after the first.
		cycle := ttl + load + load*(1-beta*(1-1/want)) - beta*load*(math.Log(rate*beta*load)+euler)
		expiries := duration / cycle
		// A burst's size is geometric.
		if got, sigma := queries/expiries, math.Sqrt(want*(want-1)/expiries); math.Abs(got-want) > 3*sigma {
			t.Errorf("beta %g: %.3f loads per expiry, want %.3f ± %.3f", beta, got, want, 3*sigma)
		} else {
			t.Logf("beta %g: %.3f loads per expiry, theory %.3f", beta, got, want)
		}
	}
}

func TestBloomPassesWhatTheoryGives(t *testing.T) {
	w := calm.with("data: {keys: 20k}", "workload: {attack: penetration, rate: 10k/s}", "cache: {start: cold}")
	var claims []claim
	for _, c := range []struct {
		options      string
		bits, hashes float64
	}{{"", 10, 7}, {"bits_per_key: 6", 6, 4}, {"where: cache", 10, 7}, {"check: first", 10, 7}} {
		share := math.Pow(1-math.Exp(-c.hashes/c.bits), c.hashes)
		claims = append(claims, poisson(w, "bloom: {"+c.options+"}", "db_reads", 60_000*share))
	}
	checkClaims(t, claims)
}

func TestMembershipFollowsTheRows(t *testing.T) {
	quickQueue := churn.with("queue: {latency: 1ms}", "db: {write: 5ms}")
	restarted := readOnly.with("cache: {capacity: 50}", "db: {read: 20ms, capacity: unlimited, connections: 1000}", "faults: [{kind: app-restart, at: 1s}]")
	lost := attacked("").with("faults: [{kind: cache-flush, at: 1s}]")
	checkClaims(t, []claim{
		{quickQueue, "no-cache, bloom: true", "false_absent", 0, 0},
		{quickQueue, "no-cache, bloom: {rebuild: 500ms, batch: 10}", "false_absent", 0, 0},
		{quickQueue, "no-cache, bloom: {where: cache}", "false_absent", 0, 0},
		{quickQueue, "no-cache, id_set: true", "false_absent", 0, 0},
		{quickQueue, "no-cache, id_set: true", "filtered_ratio", 0.001, 1},
		{restarted, "bloom: {batch: 10}", "false_absent", 0, 0},
		{restarted, "bloom: {batch: 10, until_built: use}", "false_absent", 10, many},
		{lost, "bloom: {where: cache}", "false_absent", 0, 0},
		{lost, "bloom: {where: cache}", "db_reads", 100, 1000},
	})
}

func TestNullCacheAgainstKeysThatNeverRepeat(t *testing.T) {
	runs := attacked("").with("cache: {capacity: 500}").run(t, plain, "null_cache: true", "null_cache: {separate: 100}")
	for i, run := range runs {
		if got := run.Stream("attack", "db_ratio"); got != 1 {
			t.Errorf("design %d: %g of the attack reached the database, want all of it", i, got)
		}
	}
	hits := func(i int) float64 { return runs[i].Stream("users", "hit_ratio") }
	if hits(1) > hits(0)-0.2 || runs[1].Get("evictions") < 5000 {
		t.Errorf("cached absence left the users %g of their %g hits, want real entries evicted", hits(1), hits(0))
	}
	if hits(2) < hits(0)-0.01 || runs[2].Get("evictions") != 0 {
		t.Errorf("with separate: %g hits and %g evictions, want %g and none", hits(2), runs[2].Get("evictions"), hits(0))
	}
}

func TestNullCacheOptions(t *testing.T) {
	blip := readOnly.with("data: {keys: 10}", "cache: {start: cold}", "faults: [{kind: db-outage, for: 1s}]")
	revived := calm.with("data: {keys: 20}", "db: {read: 1us}", instantCache, "defaults: {ttl: 100ms}",
		"workload: {rate: 1k/s, popularity: uniform, mix: {read: 96%, insert: 1%, delete: 3%}}")
	checkClaims(t, []claim{
		{blip, "null_cache: true", "error_ratio", 0.14, 0.19},
		{blip, "null_cache: {on_error: true}", "error_ratio", 1, 1},
		{blip, "lease, null_cache: {on_error: true}", "db_reads", 10, 10},
		{attacked(", pool: 100"), "null_cache: {separate: 1000}", "db_reads", 100, 130},
		{revived, "null_cache: true", "false_absent", 0, 0},
		{revived, "null_cache: {separate: 100}", "false_absent", 0, 0},
		{revived, "ttl-only, null_cache: true", "false_absent", 100, many},
	})
}

// The faults that break each guard are those that an exhaustive search finds.
func TestGuardsHoldUntilTheirFault(t *testing.T) {
	comeAndGo := racy.with("workload: {rate: 1k/s, popularity: uniform, mix: {read: 86%, update: 8%, insert: 3%, delete: 3%}}")
	evicting := racy.with("cache: {capacity: 8}")
	// An eviction may take a lock too, where an expiry takes only the entry.
	expiring := racy.with("defaults: {ttl: 20ms}")
	losing := racy.with("faults: [{kind: lost-op, chance: 10%}]")
	claims := []claim{
		{racy, plain, "stale_reads", 200, many},
		{evicting, "lease", "stale_reads", 0, 0},
		{evicting, "versioned", "stale_reads", 1, many},
		{expiring, "locked", "stale_reads", 0, 0},
		{racy, "locked, lock_ttl: 10ms", "stale_reads", 1, many},
		{racy, "lease, lease_ttl: 10ms", "stale_reads", 0, 0},
		{racy.with("defaults: {ttl: 100ms}"), "lease, stale_while_revalidate: true, early_refresh: true", "stale_reads", 0, 0},
		{racy, "rockscache", "stale_copies_at_end", 0, 20},
		{calm, "rockscache, strong: true", "stale_window_max", 0, 0}, // no read takes a tagged value
		{racy, "serial-queue", "stale_reads", 0, 0},
	}
	for _, guard := range []string{"lease", "locked", "versioned"} {
		claims = append(claims,
			claim{racy, guard, "stale_reads", 0, 0},
			claim{comeAndGo, guard, "stale_reads", 0, 0},
			claim{comeAndGo, guard + ", null_cache: true", "stale_reads", 0, 0},
			claim{losing, guard, "stale_reads", 1, many})
	}
	checkClaims(t, claims)
}

func TestWriteBehindLosesOnlyItsBuffer(t *testing.T) {
	mixed := calm.with("data: {keys: 30}", "workload: {rate: 1k/s, mix: {read: 60%, update: 10%, insert: 10%, delete: 10%, increment: 10%}}")
	crash := "faults: [{kind: app-crash, at: 2500ms, for: 1s}]"
	var claims []claim
	for _, design := range []string{"write-behind, batch: 3", "write-behind, allocate: true", "write-behind, buffer: queue"} {
		for _, w := range []world{
			mixed,
			mixed.with("cache: {capacity: 10}"),
			mixed.with("faults: [{kind: app-restart, at: 2s}]"),
			mixed.with("faults: [{kind: db-outage, at: 2s, for: 2s}]"),
		} {
			claims = append(claims, claim{w, design, "lost_writes", 0, 0})
		}
	}
	checkClaims(t, append(claims, claim{mixed.with(crash), "write-behind, buffer: queue", "lost_writes", 0, 0}))

	// Nothing is flushed before the crash or written after it, so every write is lost.
	run := calm.with("workload: {rate: 200/s, for: 2s, mix: {update: 50%, increment: 50%}}", "app: {instances: 1}", "cache: {start: cold}", crash).
		run(t, "write-behind, allocate: true, flush_every: 3s")[0]
	if lost, writes := run.Get("lost_writes"), run.Get("writes"); lost != writes || writes == 0 {
		t.Errorf("%g writes were lost, want all %g", lost, writes)
	}
}

func TestStockInCacheOversellsOnlyWhenHarmed(t *testing.T) {
	busy := calm.with("data: {keys: 5, stock: 100}", "workload: {rate: 1k/s, mix: {read: 50%, take: 40%, increment: 5%, update: 5%}}")
	checkClaims(t, []claim{
		{flashSale, "stock-in-cache", "oversold", 0, 0},
		{flashSale, "stock-in-cache", "db_writes", 600, 600},
		{flashSale, "stock-in-cache", "lost_writes", 0, 0},
		{flashSale.with("cache: {start: cold}"), "stock-in-cache", "oversold", 0, 0},
		{flashSale.with("faults: [{kind: queue-outage, at: 100ms, for: 1s}]"), "stock-in-cache", "db_writes", 600, 600},
		{busy, "stock-in-cache", "oversold", 0, 0},
		{flashSale, "stock-in-cache, atomic: false", "oversold", 50, many},
		{flashSale, "stock-in-cache, ttl: 500ms", "oversold", 50, many},
	})
}

func TestOptionsDoWhatTheySay(t *testing.T) {
	partitioned := readOnly.with("faults: [{kind: cache-partition}]")
	slowerThanTimeout := readOnly.with("data: {keys: 1}", "db: {read: 1500ms}", "cache: {start: cold}")
	deleted := readOnly.with("data: {keys: 20}", "faults: [{kind: rogue-write, op: delete, rate: 5/s, for: 1s}]")
	slowLoads := readOnly.with("data: {keys: 1}", "defaults: {ttl: 1s}", "faults: [{kind: db-slow, factor: 100, at: 1s}]", "db: {read: 5ms}")
	checkClaims(t, []claim{
		{overload, "rate_limit: {rate: 100/s, burst: 1, wait: 100ms}", "db_reads", 590, 620},
		{slowerThanTimeout, "single_flight: true", "error_ratio", 1, 1},
		{slowerThanTimeout, "single_flight: {detach: true}", "error_ratio", 0.07, 0.1}, // the first half second of six
		{overload, "bulkhead: 3", "db_concurrency_peak", 12, 12},
		{partitioned, "breaker: cache", "latency_p50", 0, 0.01},
		{slowDB.with("faults: [{kind: db-outage, for: 1s}]"), "breaker: {open_for: 500ms}", "recovery_time", 0, 1},
		{readOnly, "full-cache, only: 10%", "cache_entries_peak", 50, 50},
		{readOnly.with("cache: {start: preloaded}"), "full-cache, only: 10%", "cache_entries_peak", 50, 50},
		{readOnly, "full-cache, compress: 100B", "hit_ratio", 1, 1},
		{flushed, "full-cache, on_miss: error", "error_ratio", 0.8, 0.87},
		{flushed, "full-cache, prewarm: true", "missing_ratio", 0.001, 0.25},
		{flushed, "full-cache, reconcile: 100%", "missing_ratio", 0.001, 0.15},
		{deleted, "periodic-refresh, every: 1s, batch: 7", "stale_age_max", 0.01, 1.1},
		{deleted, "ttl: 500ms, stale_while_revalidate: true", "stale_age_max", 0.01, 1.1},
		{deleted, "versioned, ttl: 500ms, stale_while_revalidate: true", "stale_age_max", 0.01, 1.1},
		{crashed, "retry_invalidation: true", "stale_copies_at_end", 0, 0},
		{calm.with("faults: [{kind: cache-partition, at: 1s, for: 3s}]"), "lease, retry_invalidation: true", "stale_copies_at_end", 0, 0},
		{calm, "lease, local: {invalidation: ordered}", "stale_age_p50", 0, 0.1},
		{readOnly, "local: [{capacity: 10}, {latency: 100us}, {shared: true}]", "local_hit_ratio", 0.7, 1},
		{calm, "granularity: {on_write: patch}", "db_ratio", 0, 0.005},
		{bigValues, "chunk: 100KiB, compress: true", "hit_ratio", 0.99, 1},
		{slowLoads, "fusioncache, fail_safe: true, soft_timeout: 20ms", "latency_p999", 0, 0.021},
		{slowLoads, "fusioncache, hard_timeout: 20ms", "error_ratio", 1.0 / 6000, 5 * 5.0 / 6000}, // at most one read for each instance and ttl
		{hotExpiry, "fusioncache, eager_refresh: 50%", "local_hit_ratio", 0.999, 1},
	})
}

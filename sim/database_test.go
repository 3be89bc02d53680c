package sim_test

import (
	"math"
	"strings"
	"testing"
)

func TestARowLockCapsTheWritesOfOneRow(t *testing.T) {
	const storm = `
duration: 10s
data: {keys: 1}
workload: {rate: 300/s, mix: {update: 100%%}}
cache: {start: cold}
db: {write: 5ms, row_locks: %v}
strategies: [no-cache]`
	locked, free := only(t, storm, true), only(t, storm, false)
	near(t, "latency without locks", free.Get("latency_p99"), 0.005, 0)
	// It commits 200 a second, so its queue grows by 100 a second.
	near(t, "queries at once", locked.Get("db_concurrency_peak"), 1000, 170)
	if warnings := locked.Runs[0].Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "row lock") || free.Runs[0].Warnings != nil {
		t.Errorf("warnings = %q with locks and %q without", warnings, free.Runs[0].Warnings)
	}
}

// At twice its capacity a database serves half, but only if it spends no time on clients that have left.
func TestAnOverloadedDatabaseWorksOnForClientsThatLeft(t *testing.T) {
	late := func(setting string) float64 {
		return mean(only(t, `
duration: 20s
workload: {rate: 2k/s, mix: {read: 100%%}}
db: {connections: 1, read: 1ms, %s}
strategies: [no-cache]`, setting).Series("error_ratio")[10:18])
	}
	near(t, "with a long queue", late(""), 1, 0)
	near(t, "with a short queue", late("max_waiting: 100"), 0.5, 0.02)
	// Skipping the abandoned keeps the queue at the timeout, so those it serves are about to leave.
	between(t, "dropping the abandoned", late("drop_abandoned: true"), 0.5, 0.999)
}

func TestBackgroundQueriesTakeConnectionsButAreNotTheStrategys(t *testing.T) {
	got := only(t, `
duration: 20s
workload: {rate: 100/s, mix: {read: 100%%}}
db: {connections: 10, read: 5ms, background: 900/s}
strategies: [no-cache]`)
	near(t, "utilization", got.Get("db_utilization"), 0.5, 0.015)
	near(t, "queries", got.Get("db_reads"), got.Get("reads"), 0)
}

// A replica that lags by L serves an old row if the row was written within L, at any write rate.
func TestAReplicaIsAsFarBehindAsItsLag(t *testing.T) {
	const replica = `
duration: 100s
data: {keys: 100}
workload: [{name: readers, rate: 1k/s, popularity: uniform, mix: {read: 100%%}}, {name: writers, rate: %v/s, popularity: uniform, mix: {update: 100%%}, read_back: {share: 10%%}}]
db: {read: 0s, write: 0s, replicas: 2, replica_lag: 200ms, %s}
strategies: [no-cache]`
	for _, writes := range []float64{50, 500} {
		got := only(t, replica, writes, "")
		want := -math.Expm1(-writes / 100 * 0.2)
		near(t, "stale ratio", got.Stream("readers", "stale_ratio"), want, 0.06*want)
		near(t, "read-backs that missed their write", got.Get("own_stale_reads"), got.Stream("writers", "reads"), 0)
		near(t, "visible after", got.Get("visible_after_max"), 0.2, 0)
	}
	near(t, "stale reads, with recent rows from the primary", only(t, replica, 500, "primary_after_write: 200ms").Get("stale_reads"), 0, 0)
}

func TestAWriteOutlivesItsClientUnlessCancelled(t *testing.T) {
	const slow = `
duration: 10s
data: {keys: 20}
workload: {rate: 200/s, popularity: uniform}
app: {timeout: 50ms, cancel_writes: %v}
cache: {` + instantCache + `}
db: {read: 0s, write: 100ms, row_locks: false}
strategies: [cache-aside]`
	near(t, "stale reads when the handler goes on to delete", only(t, slow, false).Get("stale_reads"), 0, 0)
	between(t, "stale ratio when it stops before that", only(t, slow, true).Get("stale_ratio"), 0.7, 1)
}

func TestKindsOfDataShareTheCacheAndKeepTheirOwnStrategy(t *testing.T) {
	got := only(t, `
duration: 10s
data: [{name: pages, keys: 100}, {name: prices, keys: 100}]
workload: [{name: a, data: pages, rate: 1k/s}, {name: b, data: prices, rate: 1k/s}]
cache: {`+instantCache+`}
`+instantDB+`
strategies: [{pattern: ttl-only, per_data: {prices: {pattern: cache-aside}}}]`)
	between(t, "stale pages", got.Stream("a", "stale_ratio"), 0.9, 1)
	near(t, "stale prices", got.Stream("b", "stale_ratio"), 0, 0)
	between(t, "entries", got.Get("cache_entries_peak"), 190, 200)
}

package sim_test

import (
	"fmt"
	"math"
	"testing"
)

// throughput returns the queries a second of so many clients that never pause, as pgbench has them.
func throughput(t *testing.T, clients int, op, db string, seconds int) float64 {
	t.Helper()
	got := only(t, `
warmup: %ds
duration: %[1]ds
data: {keys: 1}
workload: {clients: %d, mix: {%s: 100%%}}
app: {timeout: never}
db: {connections: %[2]d, %[4]s}
strategies: [no-cache]`, seconds, clients, op, db)
	return got.Get("db_qps_mean")
}

// The figures are pgbench's, on PostgreSQL 15 with one core.
func TestTheDatabaseHasPostgreSQLsCeiling(t *testing.T) {
	t.Parallel()
	for db, measured := range map[string]map[int]float64{
		"capacity: 213/s, read: 4.8ms":  {1: 207, 2: 213, 8: 211, 32: 203, 128: 186, 512: 172},
		"capacity: 768/s, read: 11.3ms": {1: 87, 2: 174, 8: 698, 32: 768, 128: 687, 512: 619},
	} {
		for clients, want := range measured {
			near(t, fmt.Sprintf("%s with %d clients", db, clients), throughput(t, clients, "read", db, 60), want, 0.1*want)
		}
	}
}

func TestWritersOfOneRowCollapseAsOnPostgreSQL(t *testing.T) {
	t.Parallel()
	for db, measured := range map[string]map[int]float64{
		"write: 64us, visible_at: 43%": {32: 36300, 128: 5700, 512: 763},
		"write: 4.36ms":                {1: 229, 32: 218, 512: 184}, // the waiters cost no more when the row is held for longer
	} {
		for clients, want := range measured {
			near(t, fmt.Sprintf("%s with %d clients", db, clients), throughput(t, clients, "update", db, 2), want, 0.2*want)
		}
	}
}

func TestContentionIsTheLossForEachDoubling(t *testing.T) {
	near(t, "at 16 times the knee", throughput(t, 160, "read", "capacity: 1k/s, read: {exponential: 10ms}, contention: 20%", 40), 1000*math.Pow(0.8, 4), 12)
	near(t, "without a ceiling", throughput(t, 500, "read", "capacity: unlimited, read: 100ms", 2), 5000, 0)
	near(t, "at the default ceiling", throughput(t, 500, "read", "read: 100ms, contention: 0%", 50), 640, 10)
}

// Under processor sharing, a query's mean time is its own over 1 − load, whatever its distribution.
func TestQueriesShareAServerAsTheoryHasIt(t *testing.T) {
	t.Parallel()
	for _, read := range []string{"1ms", "{exponential: 1ms}"} {
		got := only(t, `
duration: 150s
workload: {rate: 700/s, mix: {read: 100%%}}
app: {timeout: never}
db: {capacity: 1k/s, connections: 1000, contention: 0%%, read: %s}
strategies: [no-cache]`, read)
		near(t, "mean latency with "+read, got.Get("latency_mean"), 0.001/0.3, 0.0002)
		near(t, "utilization with "+read, got.Get("db_utilization"), 0.7, 0.01)
	}
}

func TestACeilingThatIsNeverReachedChangesNothing(t *testing.T) {
	const calm = "duration: 5s\ndata: {keys: 50}\nworkload: {rate: 1k/s}\ndb: {%s}\nstrategies: [cache-aside]"
	shared, apart := only(t, calm, "connections: 500"), only(t, calm, "capacity: unlimited")
	for _, metric := range []string{"latency_mean", "write_latency_mean", "hit_ratio", "stale_reads"} {
		near(t, metric, shared.Get(metric), apart.Get(metric), 0)
	}
}

func TestEachKindOfDataHasItsOwnQueryTimes(t *testing.T) {
	got := only(t, `
duration: 5s
data: [{name: fast}, {name: slow, read: 300ms, write: 400ms}]
workload: [{name: a, data: fast, rate: 100/s, popularity: uniform}, {name: b, data: slow, rate: 100/s, popularity: uniform, batch: 2}]
db: {read: 1ms, write: 2ms, capacity: unlimited}
strategies: [no-cache]`)
	for stream, want := range map[string][2]float64{"a": {0.001, 0.002}, "b": {0.3, 0.4}} {
		near(t, stream+"'s reads", got.Stream(stream, "latency_p50"), want[0], 0.01*want[0])
		near(t, stream+"'s writes", got.Stream(stream, "write_latency_mean"), want[1], 0.01*want[1])
	}
}

func TestCapacityCountsTheReadsOfTheOnlyKindOfData(t *testing.T) {
	got := only(t, "duration: 10s\ndata: {read: 50ms}\nworkload: {clients: 100, mix: {read: 100%%}}\ndb: {capacity: 200/s}\nstrategies: [no-cache]")
	near(t, "reads a second", got.Get("db_qps_mean"), 200, 10)
}

// delete-first goes stale when a read begins between the delete and the commit.
func TestACommitThatShowsEarlyNarrowsARaceAndNotTheWrite(t *testing.T) {
	const race = `
duration: 200s
data: {keys: 100}
workload: {rate: 500/s, popularity: uniform, mix: {read: 80%%, update: 20%%}}
cache: {` + instantCache + `}
db: {read: 0s, write: 40ms, visible_at: %s}
strategies: [%s]`
	for _, c := range []struct {
		pattern, visibleAt string
		window             float64
	}{{"delete-first", "100%", 0.04}, {"delete-first", "25%", 0.01}, {"delete-in-transaction", "50%", 0.01}} {
		got, want := only(t, race, c.visibleAt, c.pattern), -math.Expm1(-4*c.window)
		near(t, c.pattern+" at "+c.visibleAt, got.Get("stale_ratio"), want, 0.15*want)
		near(t, "its writes", got.Get("write_latency_mean"), 0.04, 0.001)
	}
}

func TestThePrimaryMayServeReadsBesideItsReplicas(t *testing.T) {
	near(t, "replicas alone", throughput(t, 300, "read", "read: 10ms, capacity: 100/s, contention: 0%, replicas: 2", 30), 200, 10)
	near(t, "with the primary", throughput(t, 300, "read", "read: 10ms, capacity: 100/s, contention: 0%, replicas: 2, read_from: any", 30), 300, 15)
}

func TestARetryBudgetBoundsTheRetriesOfAnOutageAndSparesRareFailures(t *testing.T) {
	const failing = `
duration: 20s
workload: {rate: 1k/s, mix: {read: 100%%}}
app: {retries: 3, backoff: 1ms%s}
faults: [{kind: db-errors, chance: %s, at: 0s}]
strategies: [no-cache]`
	attempts := func(budget string) float64 {
		got := only(t, failing, budget, "100%")
		return got.Get("db_reads") / got.Get("reads")
	}
	near(t, "attempts without a budget", attempts(""), 4, 0)
	near(t, "attempts with one", attempts(", retry_budget: 10%"), 1.1, 0.003)
	near(t, "errors when failures are rare", only(t, failing, ", retry_budget: 10%", "1%").Get("error_ratio"), 0, 0)
}

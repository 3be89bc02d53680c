package sim_test

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
)

// Writers at home and readers abroad, with stores and a link that take no time.
const farReaders = `
duration: %s
warmup: 100s
data: {keys: %d}
regions: [us, {name: eu, round_trip: 0s, replica_lag: %gs}]
workload:
  - {name: edit, region: us, rate: %g/s, popularity: uniform, mix: {update: 100%%}}
  - {name: browse, region: eu, rate: %g/s, popularity: uniform, mix: {read: 100%%}}
cache: {start: preloaded, ` + instantCache + `}
` + instantDB + `
defaults: {pattern: cache-aside, ttl: never}
strategies: [%s]`

func TestTheFarRegionIsAsStaleAsArithmeticSays(t *testing.T) {
	t.Parallel()
	const keys = 1000
	for _, c := range []struct{ reads, writes, lag float64 }{{1, 0.03, 0.3}, {0.5, 0.02, 2}} {
		got := simulate(t, farReaders, "400s", keys, c.lag, c.writes*keys, c.reads*keys,
			"{name: direct}, {name: replicated, remote: replicated}, {name: hold, hold_off: 3s}")
		// A read in the lag caches the old row until the next write. Otherwise a read is stale only within the lag.
		// The first leaves out writes that come within the lag of each other, so it is a little low.
		direct, lagOnly := -math.Expm1(-c.reads*c.lag), -math.Expm1(-c.writes*c.lag)
		near(t, "direct", got["direct"].Region("eu").Get("stale_ratio"), direct, 0.02+lagOnly/2)
		near(t, "replicated", got["replicated"].Region("eu").Get("stale_ratio"), lagOnly, 0.08*lagOnly)
		near(t, "hold_off", got["hold"].Region("eu").Get("stale_ratio"), lagOnly, 0.08*lagOnly)
		near(t, "stale windows at home", got["direct"].Region("us").Get("stale_windows"), 0, 0)
	}
}

func TestHoldOffFailsOnceTheLagOutlastsIt(t *testing.T) {
	t.Parallel()
	got := simulate(t, farReaders, "200s", 500, 2.0, 10.0, 500.0, "{name: long, hold_off: 2100ms}, {name: short, hold_off: 1s}")
	near(t, "windows under a long one", got["long"].Get("stale_windows"), 0, 0)
	// A read in the second that is left caches the old row.
	near(t, "the stale share under a short one", got["short"].Get("stale_ratio"), -math.Expm1(-1), 0.04)
}

func TestARemoteMarkerKeepsOwnWritesUntilItIsEvicted(t *testing.T) {
	t.Parallel()
	const source = `
duration: 20s
data: {keys: 5k}
regions: [us, {name: eu, replica_lag: 500ms}]
workload: {rate: 2k/s, popularity: uniform, read_back: {share: 100%%, after: 200ms}}
cache: {start: cold%s}
defaults: {pattern: lease, remote: replicated}
strategies: [{name: plain}, {name: marked, remote_marker: true}]`
	roomy := simulate(t, source, "")
	plain, marked := roomy["plain"].Region("eu"), roomy["marked"].Region("eu")
	near(t, "missed own writes without a marker", plain.Get("own_stale_reads"), plain.Get("writes"), 0.03*plain.Get("writes"))
	near(t, "missed own writes with one", marked.Get("own_stale_reads"), 0, 0)
	near(t, "calls across the link without a marker", plain.Get("cross_region_calls"), plain.Get("writes"), 0)
	between(t, "calls across the link with one", marked.Get("cross_region_calls"), 1.9*marked.Get("writes"), 2.1*marked.Get("writes"))
	near(t, "calls across the link at home", roomy["marked"].Region("us").Get("cross_region_calls"), 0, 0)

	tight := simulate(t, source, ", capacity: 50")["marked"].Region("eu")
	between(t, "missed own writes once markers are evicted", tight.Get("own_stale_reads"), 0.9*tight.Get("writes"), tight.Get("writes"))
}

func TestFarWritesPayTheRoundTripAndReadsDoNot(t *testing.T) {
	t.Parallel()
	got := simulate(t, `
duration: 10s
regions: [{name: us, share: 70%%}, {name: eu, round_trip: 100ms}]
workload: {rate: 2k/s, popularity: uniform}
cache: {start: cold, %s}
db: {read: 2ms, write: 4ms}
strategies: [cache-aside, delete-in-transaction]`, instantCache)
	for pattern, trips := range map[string]float64{"cache-aside": 1, "delete-in-transaction": 2} {
		us, eu := got[pattern].Region("us"), got[pattern].Region("eu")
		near(t, "the far share", eu.Get("requests")/got[pattern].Get("requests"), 0.3, 0.012)
		near(t, "a write at home", us.Get("write_latency_p50"), 0.004, 0.0001)
		near(t, "a far write", eu.Get("write_latency_mean"), 0.004+0.1*trips, 0.001)
		near(t, "a far read", eu.Get("read_latency_p99"), 0.002, 0.0001)
		near(t, "calls across the link", eu.Get("cross_region_calls"), trips*eu.Get("writes"), 0)
	}
}

func TestALockOrALeaseGuardsOnlyItsOwnRegion(t *testing.T) {
	t.Parallel()
	const source = "duration: 10s\ndata: {keys: 50}\n%sworkload: {rate: 1k/s, popularity: uniform}\ncache: {start: cold}\nstrategies: [locked, lease]"
	one, two := simulate(t, source, ""), simulate(t, source, "regions: [us, {name: eu, replica_lag: 200ms}]\n")
	for _, pattern := range []string{"locked", "lease"} {
		near(t, pattern+" in one region", one[pattern].Get("stale_reads"), 0, 0)
		between(t, pattern+" in the far one of two", two[pattern].Region("eu").Get("stale_ratio"), 0.5, 1)
	}
}

func TestALostRegionsTrafficMeetsAColdCache(t *testing.T) {
	t.Parallel()
	got := only(t, `
duration: 10s
data: [{name: american, keys: 1k}, {name: european, keys: 4k}]
regions: [us, eu]
workload:
  - {name: a, data: american, region: us, rate: 2k/s, popularity: uniform, mix: {read: 100%%}}
  - {name: e, data: european, region: eu, rate: 4k/s, popularity: uniform, mix: {read: 100%%}}
db: {read: 0s}
faults: [{kind: region-down, region: eu, at: 4s}]
strategies: [{pattern: cache-aside, ttl: never}]`)
	load := got.Series("db_qps")
	between(t, "before", load[3], 0, 0.01*6000) // what a warm start may be off
	for second := range 3 {                     // each of the rows is read once a second, and missed the first time
		want := 4000 * (math.Exp(-float64(second)) - math.Exp(-float64(second+1)))
		near(t, fmt.Sprint("second ", second), load[4+second], want, 4*math.Sqrt(want))
	}
	between(t, "errors", got.Get("error_ratio"), 0, 0.0002) // the requests in flight
}

func TestAPartitionHoldsUpTheReplicaAndLosesDirectDeletes(t *testing.T) {
	t.Parallel()
	got := simulate(t, `
duration: 12s
data: {keys: 200}
regions: [us, {name: eu, replica_lag: 1ms}]
workload:
  - {region: us, rate: 20/s, for: 6s, popularity: uniform, mix: {update: 100%%}}
  - {region: eu, rate: 2k/s, popularity: uniform, mix: {read: 100%%}}
cache: {start: preloaded}
faults: [{kind: region-partition, region: eu, at: 2s, for: 5s}]
defaults: {pattern: cache-aside, ttl: never}
strategies: [{name: direct}, {name: replicated, remote: replicated}]`)
	written := -math.Expm1(-20 * 4 / 200.0)
	direct, replicated := got["direct"].Series("stale_ratio"), got["replicated"].Series("stale_ratio")
	near(t, "direct, at the end of the partition", direct[6], written, 0.1)
	near(t, "replicated, then", replicated[6], direct[6], 0.01)
	near(t, "direct, long after it", direct[11], direct[6], 0.04)
	near(t, "replicated, a second after it", replicated[8], 0, 0)
}

func TestAFarReplicaLagsByAtLeastTheWayThere(t *testing.T) {
	t.Parallel()
	got := only(t, `
duration: 10s
data: {keys: 100}
regions: [us, {name: ap, round_trip: 200ms}]
workload:
  - {name: edit, region: us, rate: 10/s, popularity: uniform, mix: {update: 100%%}}
  - {name: browse, region: ap, rate: 500/s, popularity: uniform, mix: {read: 100%%}}
cache: {start: cold, %s}
db: {read: 1us, write: 1us, replica_lag: 10ms}
strategies: [{pattern: lease, remote: replicated}]`, instantCache)
	near(t, "the longest stale window", got.Region("ap").Get("stale_window_max"), 0.1, 0.001)
}

func TestAStaleAnswerOpensNoWindowInAnotherRegion(t *testing.T) {
	t.Parallel()
	got := only(t, `
duration: 5s
regions: [us, {name: eu, replica_lag: 300ms}]
data: [{name: products, keys: 200}, {name: pages, keys: 20, built_from: {data: products, rows: 5}}]
workload:
  - {name: browse, data: pages, rate: 400/s}
  - {name: edit, data: products, rate: 20/s, popularity: uniform, mix: {update: 100%%}}
cache: {start: cold, %s}
strategies: [{pattern: cache-aside, per_data: {pages: versioned-key}}]`, instantCache)
	between(t, "windows where the replica gives the version", got.Region("eu").Get("stale_windows"), 10, 100)
	near(t, "windows where the primary does", got.Region("us").Get("stale_windows"), 0, 0)
}

func TestAClientThatWaitsLeavesALostRegion(t *testing.T) {
	t.Parallel()
	got := only(t, `
duration: 4s
data: {keys: 200}
regions: [us, eu]
workload: {rate: 200/s, for: 1s, mix: {update: 100%%}, popularity: uniform, read_back: {share: 100%%, after: 2s}}
cache: {start: cold, %s}
faults: [{kind: region-down, region: eu, at: 1500ms}]
strategies: [cache-aside]`, instantCache)
	near(t, "errors", got.Get("error_ratio"), 0, 0)
	near(t, "read-backs at home", got.Region("us").Get("reads"), got.Get("writes"), 0)
}

func TestOneRegionGivesTheSameBytesAsNone(t *testing.T) {
	t.Parallel()
	saved := func(source string) string {
		s := simtest.Parse(t, "runs: 2\nduration: 3s\ndata: {keys: 500}\nstrategies: [cache-aside]\n"+source)
		runs, err := study.Perform(t.Context(), study.Tasks(s), sim.Run, study.Options{})
		if err != nil {
			t.Fatal(err)
		}
		text, err := json.Marshal(study.Summarise(s, runs))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	none := saved("cache: {capacity: 100}\nworkload: {rate: 1k/s}\nfaults: [{kind: cache-flush, at: 1s}]\nslo: [hit_ratio > 50%]")
	one := saved("regions: [{name: us, cache: {capacity: 100}}]\nworkload: {rate: 1k/s, region: us}\n" +
		"faults: [{kind: cache-flush, at: 1s, region: us}]\nslo: [{that: hit_ratio > 50%, region: us}]")
	if one != none {
		t.Errorf("one region gives\n%.2000s\nand none\n%.2000s", one, none)
	}
}

// BenchmarkRegions gives the requests a second of one service in one region and in three.
func BenchmarkRegions(b *testing.B) {
	for _, regions := range []string{"[us]", "[us, eu, ap]"} {
		b.Run(regions, func(b *testing.B) {
			s := simtest.Parse(b, "duration: 5m\nregions: "+regions+"\nworkload: {rate: 20k/s}\ncache: {start: cold}\nstrategies: [cache-aside]")
			var requests, operations float64
			for b.Loop() {
				result, err := sim.Run(b.Context(), study.Config(s, 0, 0))
				if err != nil {
					b.Fatal(err)
				}
				requests, operations = requests+result.Scopes[0].Values["requests"], operations+float64(result.Operations)
			}
			b.ReportMetric(requests/b.Elapsed().Seconds(), "requests/s")
			b.ReportMetric(operations/b.Elapsed().Seconds(), "operations/s")
		})
	}
}

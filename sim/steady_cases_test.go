package sim_test

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
	"github.com/cachedrill/cachedrill/sim/warm"
	"github.com/cachedrill/cachedrill/strategies"
)

// staleShare is the share of a TTL that comes after the first of the changes, of which it sees so many.
func staleShare(changes float64) float64 { return 1 + math.Expm1(-changes)/changes }

func TestWhatHasGoneOnAllAlongIsInTheFigures(t *testing.T) {
	const uniform = "runs: 6\ndata: {keys: 5k}\nworkload: {rate: 100/s, popularity: uniform}\n"
	const zipf = "runs: 3\nworkload: {rate: 200/s, popularity: {zipf: 0.8}, mix: {read: 100%}}\nstrategies: [{pattern: cache-aside, ttl: 1d}]\n"
	// Where no arithmetic is given, the value is that of a cold start, measured over many whole TTLs.
	for _, c := range []struct {
		name, source, metric string
		want, tolerance      float64
	}{
		{"lost deletes", uniform + "faults: [{kind: lost-op, ops: [delete], chance: 5%}]\nstrategies: [{pattern: lease, ttl: 1h}]", "stale_ratio", 0.043, 0.004},
		{"lost deletes that begin with the run", uniform + "faults: [{kind: lost-op, ops: [delete], chance: 5%, at: 0s}]\nstrategies: [{pattern: lease, ttl: 1h}]", "stale_age_max", 60, 60},
		{"rogue writes", "data: {keys: 5k}\nruns: 3\nworkload: {rate: 500/s, popularity: uniform, mix: {read: 100%}}\nfaults: [{kind: rogue-write, rate: 1/s}]\n" +
			"strategies: [{pattern: cache-aside, ttl: 1h}]", "stale_ratio", staleShare(3600.0 / 5000), 0.015},
		{"deleted rows", "runs: 3\ndata: {keys: 10k}\nworkload: {rate: 100/s, popularity: uniform, mix: {read: 96%, insert: 2%, delete: 2%}}\n" +
			"strategies: [{pattern: ttl-only, ttl: 1h}]", "stale_ratio", 0.97 * staleShare(2*3600.0/10_000), 0.015},
		{"inserted rows", "data: {keys: 10k}\nworkload: {rate: 200/s, mix: {read: 80%, insert: 20%}}\nstrategies: [{pattern: update-after, ttl: 1h}]", "cache_bytes_peak", 221 << 20, 8 << 20},
		{"a scraper", "runs: 3\ndata: {keys: 10k}\nworkload: [{rate: 100/s, popularity: {zipf: 0.7}}, {attack: penetration, rate: 100/s}]\ncache: {capacity: 25k}\n" +
			"strategies: [{pattern: cache-aside, ttl: 1h, null_cache: {ttl: 30m}}]", "hit_ratio", 0.792, 0.01},
		{"drift", "runs: 4\nworkload: {rate: 200/s, popularity: {hotspot: {keys: 1%, traffic: 90%}}, drift: {share: 10%, every: 2m}, mix: {read: 100%}}\n" +
			"cache: {capacity: 1500, eviction: lfu}\nstrategies: [{pattern: cache-aside, ttl: 1h}]", "hit_ratio", 0.28, 0.025},
		// Each row is read and written at the wave's mean: 47.5/s and 2.5/s in all.
		{"a wave", "runs: 4\ndata: {keys: 2k}\nworkload: {rate: {wave: {low: 10/s, high: 90/s, period: 1m}}, popularity: uniform}\n" +
			"strategies: [{pattern: ttl-only, ttl: 1h}]", "stale_ratio", 0.99 * staleShare(2.5*3600/2000), 0.02},
		// Sooner or later each page's delete fails after its set was taken, and then nothing ever removes it.
		{"pages that no set holds", "duration: 10s\ndata: [{name: rows, keys: 200}, {name: pages, keys: 100, built_from: {data: rows, rows: 1}}]\n" +
			"workload: [{data: pages, rate: 100/s, popularity: uniform}, {data: rows, rate: 20/s, popularity: uniform, mix: {update: 100%}}]\n" +
			"faults: [{kind: lost-op, ops: [delete], chance: 15%}]\nstrategies: [{pattern: no-cache, per_data: {pages: {pattern: tag-index, ttl: never}}}]", "stale_ratio", 1, 0.08},
		{"last known values", "duration: 20s\ndata: {keys: 5k}\nworkload: {rate: 50/s, popularity: uniform}\nfaults: [{kind: cache-crash, at: 2s, for: 15s}]\n" +
			"strategies: [{pattern: lease, ttl: 1m, on_cache_error: fail, fallback: true}]", "error_ratio", 0, 0.001},
		{"batches", "duration: 3s\ndata: {keys: 1k, value_size: 100B}\ncache: {bandwidth: unlimited}\nworkload: {rate: 2k/s, batch: 100, mix: {read: 100%}}\nstrategies: [cache-aside]", "error_ratio", 0, 0},
		{"expired entries of another kind", "runs: 1\nduration: 20s\ndata: [{name: a, keys: 1M}, {name: b, keys: 500k, value_size: 200B}]\n" +
			"workload: [{data: a, rate: 15k/s}, {data: b, rate: 5k/s}]\ncache: {capacity: 150k}\ndb: {capacity: 200k/s}\n" +
			"strategies: [{pattern: cache-aside, ttl: 1h, per_data: {b: {ttl: 5s}}}]", "evictions", 62_000, 3000},
		{"s3fifo", zipf + "cache: {capacity: 2000, eviction: s3fifo}", "hit_ratio", 0.378, 0.01},
		{"w-tinylfu", zipf + "cache: {capacity: 2000, eviction: w-tinylfu}", "hit_ratio", 0.380, 0.01},
		{"arc", zipf + "cache: {capacity: 2000, eviction: arc}", "hit_ratio", 0.371, 0.01},
		{"sieve", zipf + "cache: {capacity: 2000, eviction: sieve}", "hit_ratio", 0.355, 0.01},
		// Each row is read once in 5 s. After some 800 s it has been admitted, and is then cached for 20 s of every 25.
		{"a strategy that learns", "data: {keys: 2k}\nworkload: {rate: 400/s, popularity: uniform, mix: {read: 100%}}\n" +
			"strategies: [{pattern: cache-aside, ttl: 20s, test-admit: true}]", "hit_ratio", 20.0 / 25, 0.01},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			near(t, c.metric, only(t, "%s", c.source).Get(c.metric), c.want, c.tolerance)
		})
	}
}

// Each of these is started as a large service would be, with the history in place of a simulated past where it may.
func TestTheseStartsEqualALongWarmup(t *testing.T) {
	const pages = "data: [{name: rows, keys: 3k}, {name: pages, keys: 300, built_from: {data: rows, rows: 3}}]\n" +
		"workload: [{data: pages, rate: 100/s}, {data: rows, rate: 60/s, popularity: uniform}]\n"
	for _, c := range []struct {
		name, source string
		long         bool
	}{
		{"reads that the primary never sees", "data: {keys: 30k}\nworkload: {rate: 600/s, mix: {read: 98%, update: 2%}}\n" +
			"cache: {capacity: 3k, replicas: 1, read_from: replica}\nstrategies: [{pattern: lease, ttl: 1h}]", false},
		{"a read-back that comes just after the replica has the write", "data: {keys: 3k}\ndb: {replicas: 1}\n" +
			"workload: {rate: 160/s, popularity: uniform, mix: {read: 90%, update: 10%}, read_back: 50%}\nstrategies: [{pattern: cache-aside, ttl: 2m, jitter: true}]", false},
		{"old pages that only expiry removes", pages + "cache: {capacity: 300, eviction: lfu}\n" +
			"strategies: [{pattern: cache-aside, per_data: {rows: {ttl: 2s}, pages: {pattern: generation, ttl: 1m}}}]", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			if t.Parallel(); c.long {
				simtest.OnlyInFull(t)
			}
			compareWithLongWarmup(t, sim.AlwaysDrawing(study.Config(simtest.Parse(t, "duration: 10s\n"+c.source), 0, 0)), 20*time.Minute)
		})
	}
}

// A replica has served no reads, so the counters of Redis's LFU on it must not be those of its primary.
func TestAReplicaThatMayTakeOverIsSimulatedInFull(t *testing.T) {
	past := func(faults string) float64 {
		cost, err := sim.Estimate(t.Context(), study.Config(simtest.Parse(t, `data: {keys: 1M}
workload: {rate: 20k/s, mix: {read: 100%}}
cache: {capacity: 150k, eviction: allkeys-lfu, nodes: 3, replicas: 1}
strategies: [{pattern: cache-aside, ttl: 1h}]
faults: `+faults), 0, 0))
		if err != nil {
			t.Fatal(err)
		}
		return cost.Simulated.Seconds()
	}
	between(t, "the past without a fault", past("[]"), 0, 2)
	between(t, "the past before a crash", past("[{kind: cache-crash, at: 2s, nodes: [0]}]"), 60, 600)
}

// A few rows hold much of the memory here, so a sample says little about how many fit.
func TestACacheOfVeryUnevenRowsStartsFull(t *testing.T) {
	t.Parallel()
	config := study.Config(simtest.Parse(t, `duration: 2s
data: {keys: 600k, value_size: {median: 1KiB, p99: 200KiB}}
workload: {rate: 3k/s, popularity: {zipf: 0.7}, mix: {read: 100%}}
cache: {nodes: 40, capacity: 2GiB}
strategies: [{pattern: cache-aside, ttl: 1h}]`), 0, 0)
	var filled float64
	const seeds = 12
	for range seeds {
		config.Seed++
		filled += mustRun(t, config).Scopes[0].Values["cache_bytes_peak"] / (2 << 30) / seeds
	}
	near(t, "share of the capacity in use", filled, 0.987, 0.008) // as after a cold start and a long warm-up
}

// The row is written 250 times a second and can take 200, so its writers hold all 500 connections after 10 s.
func TestAQueueForARowHasBuiltUpBefore0s(t *testing.T) {
	t.Parallel()
	got := only(t, `duration: 2s
data: {keys: 1}
workload: {rate: 250/s, mix: {update: 100%%}}
db: {write: 5ms, connections: 500, capacity: unlimited}
strategies: [no-cache]`)
	near(t, "error ratio", got.Get("error_ratio"), 1, 0.01)
}

// admit caches a row only once an instance has missed it many times.
type admit struct{}

const missesToAdmit = 40

func (admit) Build(b *strategies.Builder) {
	misses := b.Table("misses")
	b.WrapLoad(strategies.LayerHotSet, func(next strategies.LoadStep) strategies.LoadStep {
		return func(env strategies.Env, load strategies.Load) (strategies.Value, error) {
			seen, _ := env.Table(misses).Get(load.Key)
			if seen.Number < missesToAdmit {
				env.Table(misses).Set(load.Key, strategies.Value{Number: seen.Number + 1})
				return b.Steps.Query(env, load.Key)
			}
			return next(env, load)
		}
	})
}

func init() {
	strategies.Register(strategies.Part{Name: "test-admit", Role: strategies.Defence, New: func() strategies.Options { return &admit{} }})
}

// In a large service nothing but the history gives these figures.
func TestTheHistoryAloneHoldsLostDeletesAndExpiredEntries(t *testing.T) {
	config := study.Config(simtest.Parse(t, `
duration: 20s
data: {keys: 100k}
workload: {rate: 5k/s, popularity: uniform, mix: {read: 95%, update: 5%}}
faults: [{kind: lost-op, ops: [delete], chance: 2%}]
strategies: [{pattern: lease, ttl: 6h}]`), 0, 0)
	cost, err := sim.Estimate(t.Context(), config)
	if err != nil || cost.Simulated > time.Minute {
		t.Fatalf("it simulates %v: %v", cost.Simulated, err)
	}
	result, err := sim.Run(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	// A read is stale if the last write lost its delete, and the row was cached then, as it is 95 times in 100.
	near(t, "stale ratio", result.Scopes[0].Values["stale_ratio"], 0.02*0.95, 0.0015)

	for _, expiry := range []string{"active", "lazy"} {
		const format = "duration: 2s\nwarmup: %s\ndata: {keys: 100k}\nworkload: {rate: 2k/s, popularity: uniform}\ncache: {start: %s, expiry: %s}\nstrategies: [{pattern: ttl-only, ttl: 10s}]"
		want := only(t, format, "300s", "cold", expiry).Get("cache_entries_peak")
		near(t, expiry+" expiry's entries", only(t, format, "0s", "warm", expiry).Get("cache_entries_peak"), want, 0.05*want)
	}
}

// Each case is one in which a short cut of the start is easily wrong.
func TestALargeServicesStartEqualsALongWarmup(t *testing.T) {
	for name, source := range map[string]string{
		"a rate limit":        "workload: {rate: 200/s, mix: {read: 80%, update: 20%}}\nstrategies: [{pattern: double-delete, ttl: 120s, rate_limit: true}]",
		"a limit of no burst": "workload: {rate: 100/s}\nstrategies: [{pattern: cache-aside, ttl: 60s, rate_limit: {burst: 1, writes: true}}]",
		"a scan and idle":     "workload: [{rate: 100/s}, {attack: scan, repeat: true, rate: 100/s}]\nstrategies: [{pattern: update-after, ttl: 60s, idle: 15s}]",
		"a deep wave":         "workload: {rate: {wave: {low: 0/s, high: 200/s, period: 10s}}}\nstrategies: [{pattern: ttl-only, ttl: 120s}]",
		"drift now and then":  "workload: {rate: 200/s, drift: {share: 30%, every: 10s}}\nstrategies: [{pattern: ttl-only, ttl: 4s}]",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := study.Config(simtest.Parse(t, "duration: 10s\ndata: {keys: 1k}\n"+source), 0, 0)
			compareWithLongWarmup(t, sim.AlwaysDrawing(config), 10*time.Minute)
		})
	}
}

func TestTheCostCountsATableThatIsLoadedWhole(t *testing.T) {
	for _, pattern := range []string{"full-cache", "periodic-refresh"} {
		cost, err := sim.Estimate(t.Context(), study.Config(simtest.Parse(t, "data: {keys: 2M}\nworkload: {rate: 1k/s}\nstrategies: ["+pattern+"]"), 0, 0))
		if err != nil {
			t.Fatal(err)
		}
		near(t, pattern+"'s entries", cost.Entries, 2e6, 0)
	}
}

func TestAnOverloadHasDrainedTheCache(t *testing.T) {
	const format = "duration: 20s\nwarmup: %s\ndata: {keys: 5k}\nworkload: {rate: 1k/s, popularity: uniform}\ndb: {connections: 1, read: 20ms}\ncache: {start: %s}\nstrategies: [{pattern: cache-aside, ttl: 40s}]"
	near(t, "hit ratio", only(t, format, "0s", "warm").Get("hit_ratio"), only(t, format, "200s", "cold").Get("hit_ratio"), 0.01)
}

func TestAnObserverIsToldWhenThePastBeginsAgain(t *testing.T) {
	config := study.Config(simtest.Parse(t, "duration: 5s\ndata: {keys: 5k}\nworkload: {rate: 500/s, popularity: uniform}\ndb: {connections: 1, read: 50ms}\nstrategies: [{pattern: cache-aside, ttl: 10s}]"), 0, 0)
	restarts, latest := 0, time.Duration(math.MinInt64)
	config.Restart = func() { restarts, latest = restarts+1, math.MinInt64 }
	config.Observe = func(step history.Step) {
		if step.What == history.Committed && step.At < latest {
			t.Fatalf("the time went back from %v to %v", latest, step.At)
		} else if step.What == history.Committed {
			latest = step.At
		}
	}
	if _, err := sim.Run(t.Context(), config); err != nil || restarts == 0 {
		t.Errorf("%d restarts: %v", restarts, err)
	}
}

func TestTheTableAndTheStockAreWholeAtTheStart(t *testing.T) {
	for _, start := range []string{"cache: {start: warm}", "warmup: 10m\ncache: {start: cold}"} {
		got := only(t, "duration: 2s\n%s\ndata: {keys: 2k}\nworkload: {rate: 1k/s, popularity: uniform, mix: {read: 98%%, update: 1%%, delete: 1%%}}\nstrategies: [cache-aside]", start)
		between(t, "hit ratio under deletes alone", got.Get("hit_ratio"), 0.93, 1)
		got = only(t, "duration: 2s\n%s\ndata: {keys: 10, stock: 5}\nworkload: {rate: 100/s, popularity: uniform, mix: {take: 100%%}}\ndb: {write: 0s}\nqueue: {latency: 0s}\nstrategies: [{pattern: stock-in-cache}]", start)
		near(t, "orders", got.Get("db_writes"), 50, 0)
	}
}

func TestAPastThatIsTooLongIsRefusedUnlessTheWarmupAsksForIt(t *testing.T) {
	const source = "data: {keys: 1M}\nworkload: {rate: 50k/s, drift: {share: 1%, every: 1h}}\nstrategies: [{pattern: ttl-only, ttl: 1d}]\n"
	if _, err := sim.Estimate(t.Context(), study.Config(simtest.Parse(t, source), 0, 0)); !errors.Is(err, sim.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
	if _, err := sim.Estimate(t.Context(), study.Config(simtest.Parse(t, source+"warmup: 2d"), 0, 0)); err != nil {
		t.Error(err)
	}
}

func TestProgressCountsTheWarmStart(t *testing.T) {
	config := study.Config(simtest.Parse(t, "duration: 10s\ndata: {keys: 1k}\nworkload: {rate: 100/s, drift: {share: 10%, every: 5s}}\nstrategies: [{pattern: ttl-only, ttl: 95s}]"), 0, 0)
	var shares []float64
	config.Progress = func(share float64) { shares = append(shares, share) }
	if _, err := sim.Run(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	if !slices.IsSorted(shares) || shares[len(shares)-1] != 1 {
		t.Errorf("the shares are %v", shares)
	}
	between(t, "the share at 0s", shares[len(shares)-11], 0.9, 0.99)
}

func TestEveryProvenPartExists(t *testing.T) {
	for _, name := range warm.ProvenParts {
		if !slices.ContainsFunc(strategies.Parts(), func(p strategies.Part) bool { return p.Name == name }) {
			t.Errorf("there is no part %q", name)
		}
	}
}

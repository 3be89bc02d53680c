package sim_test

// This file checks the short cuts that only large or crowded services reach, each against the slow way.

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim"
	"github.com/cachedrill/cachedrill/sim/store"
	"github.com/cachedrill/cachedrill/sim/warm"
	"github.com/cachedrill/cachedrill/strategies"
)

// eachDrawn checks some scenarios from a generator. It passes over those that the reader refuses.
func eachDrawn(t *testing.T, count int, source func(drawer) string, check func(*testing.T, *scenario.Scenario)) {
	t.Parallel()
	d := drawer{rand.New(rand.NewPCG(1, 3))}
	for tries := 0; count > 0; tries++ {
		text := source(d)
		s, err := scenario.Parse("random.yaml", []byte(text))
		if err != nil && tries > 10_000 {
			t.Fatal(err)
		} else if err != nil {
			continue
		}
		if check(t, s); t.Failed() {
			t.Fatalf("in this scenario:\n%s", text)
		}
		count--
	}
}

func TestRepeatedPollsEqualTheReferencePath(t *testing.T) {
	eachDrawn(t, simtest.Rounds(60, 300), func(d drawer) string {
		return fmt.Sprintf(`seed: %d
duration: 3s
data: {keys: %s}
workload: {%s, mix: {read: 90%%, update: 10%%}, %s}
app: {instances: 3, timeout: %s, %s%s}
cache: {nodes: 2, start: cold, %s%s%s}
db: {read: {exponential: %s}, write: 20ms, %s}
faults: [%s%s]
strategies: [{ttl: 1s, %s}]`, d.Uint32(), d.pick("2", "30"), d.pick("rate: 400/s", "clients: 20"), d.maybe(0.2, "batch: 2"),
			d.pick("never", "1s", "130ms"), d.maybe(0.5, "retries: 2"), d.maybe(0.2, "workers: 5", "cancel_writes: true"),
			d.maybe(0.4, "op_time: 400us, timeout: 8ms", "latency: {exponential: 5ms}, timeout: 15ms"), d.maybe(0.3, "replicas: 1, read_from: any"), d.maybe(0.2, "when_down: rehash", "pooled: false"),
			d.pick("60ms", "400ms"), d.maybe(0.3, "connections: 2, max_waiting: 2"), d.maybe(0.5, d.fault()), d.maybe(0.3, d.fault()),
			d.pick("pattern: cache-aside, mutex: {poll: 10ms}", "pattern: cache-aside, mutex: {lock_ttl: 100ms}", "pattern: lease, poll: 7ms", "pattern: locked", "pattern: rockscache, poll: 10ms"))
	}, equalsReference)
}

func manyTiers(d drawer) string {
	return fmt.Sprintf(`seed: %d
duration: 3s
data: {keys: %s}
workload: {rate: 2k/s, mix: {read: 90%%, update: 10%%}}
app: {instances: %s}
cache: {start: cold}
db: {read: {exponential: 8ms}, row_locks: false, %s}
faults: [%s]
strategies: [{pattern: %s, local: {invalidation: %s, %s%s%s}}]`, d.Uint32(), d.pick("20", "2000"), d.pick("9", "70", "130"), d.maybe(0.2, "replicas: 1"), d.maybe(0.3, d.fault()),
		d.pick("cache-aside", "lease", "no-cache", "delete-first"), d.pick("broadcast", "broadcast", "broadcast", "none", "ordered"),
		d.maybe(0.5, "ttl: 300ms"), d.maybe(0.3, "guard_fills: true"), d.maybe(0.3, "capacity: 3", "capacity: 3, disk: {capacity: 5}"))
}

func TestAskingOnlyLikelyHoldersEqualsTheReferencePath(t *testing.T) {
	eachDrawn(t, simtest.Rounds(12, 60), manyTiers, equalsReference)
}

// On the reference path a broadcast has a job on every instance, and the story hears of them all.
func TestStoriesOfManyInstancesEqualTheReferencePath(t *testing.T) {
	eachDrawn(t, simtest.Rounds(8, 40), manyTiers, func(t *testing.T, s *scenario.Scenario) {
		incidents := mustRun(t, study.Config(s, 0, 0)).Incidents
		explain := func(reference bool) any {
			found, err := study.Replay(t.Context(), study.Task{Scenario: s}, incidents, func(ctx context.Context, config sim.Config) (*measure.Result, error) {
				return sim.Run(ctx, sim.Checksummed(config, reference))
			})
			if err != nil {
				t.Fatal(err)
			}
			return found.Causes
		}
		if got, want := explain(false), explain(true); !reflect.DeepEqual(got, want) {
			t.Errorf("the causes are %v, and on the reference path %v", got, want)
		}
	})
}

func TestPlainFillsLeaveWhatTheirHandlersWould(t *testing.T) {
	t.Parallel()
	direct := 0
	for i, name := range warm.ProvenParts {
		design := "pattern: " + name
		if part, _ := strategies.Lookup(name); part.Role == strategies.Defence {
			design = "pattern: cache-aside, " + name + ": true"
		}
		s, err := scenario.Parse("fills.yaml", fmt.Appendf(nil, `seed: %d
data: {keys: 3k, value_size: {median: 1KiB, p99: 40KiB}}
workload: {rate: 50/s, mix: {read: 100%%}}
cache: {nodes: 2}
db: {read: 1ms}
strategies: [{ttl: 10m, %s}]`, i, design))
		if err != nil {
			continue // it needs pages, batches or writes
		}
		config := sim.AlwaysDrawing(study.Config(s, 0, 0))
		got, calls := entriesOf(t, config)
		want, allCalls := entriesOf(t, sim.ReplayingAll(config))
		if calls < allCalls {
			direct++
		}
		for key, e := range want {
			if own := got[key]; own.Bytes != e.Bytes || (own.Expires-e.Expires).Abs() > time.Second || (own.Value.Fresh-e.Value.Fresh).Abs() > time.Second {
				t.Fatalf("%s: the entry is %+v, and its handler leaves %+v", name, own, e)
			} else if own.Value.Fresh = e.Value.Fresh; own.Value != e.Value {
				t.Fatalf("%s: the value is %+v, and its handler leaves %+v", name, own.Value, e.Value)
			}
		}
		if len(got) != len(want) {
			t.Errorf("%s: %d entries, and the handlers leave %d", name, len(got), len(want))
		}
	}
	between(t, "parts whose fills were stored directly", float64(direct), 25, 100)
}

// entriesOf returns the rows that a history leaves alive in the shared cache, and the calls that it took.
func entriesOf(t *testing.T, config sim.Config) (map[rows.Key]store.Entry, int64) {
	s, err := sim.Started(config)
	if err != nil {
		t.Fatal(err)
	}
	entries := map[rows.Key]store.Entry{}
	for _, n := range s.Cache.Servers {
		n.Each(func(_ uint32, e *store.Entry) {
			if e.Key.HoldsRow() && e.Expires > s.Engine.Now {
				entries[e.Key] = *e
			}
		})
	}
	return entries, s.App.Operations
}

// Redis's LFU and exact LRU differ by more than this test allows, so it fails if the small cache does nothing.
func TestAScaledDownCacheSettlesAsTheRealOneDoes(t *testing.T) {
	policies := slices.Repeat([]string{"allkeys-lfu", "allkeys-lru", "volatile-lfu", "allkeys-random"}, *scaledCount)
	eachDrawn(t, *scaledCount, func(d drawer) string {
		policy := policies[0]
		policies = policies[1:]
		ttl := d.pick("3m", "10m", "never")
		if policy == "volatile-lfu" && ttl == "never" {
			ttl = "1h" // or it would evict nothing
		}
		return fmt.Sprintf(`seed: %d
duration: 10s
data: {keys: %s}
workload: {rate: 3k/s, popularity: {zipf: %s}, mix: %s}
cache: {nodes: %s, capacity: %s, eviction: %s}
db: {capacity: unlimited, row_locks: false}
strategies: [{pattern: %s, ttl: %s}]`, d.Uint32(), d.pick("150k", "1M"), d.pick("0.6", "0.8", "1"), d.pick("{read: 100%}", "{read: 99%, update: 1%}", "{read: 85%, update: 15%}"),
			d.pick("1", "4"), d.pick("25k", "50k"), policy, d.pick("cache-aside", "lease", "write-through", "versioned", "double-delete", "locked",
				"cache-aside, mutex: true", "cache-aside, stale_while_revalidate: true", "cache-aside, local: {ttl: 1s}"), ttl)
	}, settlesAsALongRun)
}

func settlesAsALongRun(t *testing.T, s *scenario.Scenario) {
	config := sim.AlwaysDrawing(study.Config(s, 0, 0))
	cost, err := sim.Estimate(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	hitRatio := func(config sim.Config, seeds int) (total float64) {
		config.Scopes = []measure.Scope{{Stream: measure.Every, Data: measure.Every, To: config.Duration}}
		for range seeds {
			config.Seed++
			total += mustRun(t, config).Scopes[0].Values["hit_ratio"] / float64(seeds)
		}
		return total
	}
	got := hitRatio(config, 16)
	config.System.Cache.Start, config.Warmup, config.Duration = "cold", 30*time.Minute, 30*time.Minute
	want := hitRatio(config, 1)
	t.Logf("%s, %v simulated: %.4f against %.4f", config.System.Cache.Eviction, cost.Simulated, got, want)
	near(t, "hit ratio", got, want, 0.005)
}

// A lease makes each miss two uses of the entry, which costs Redis's LFU over two points of hit ratio here.
func TestAScaledDownCacheCountsTheUsesOfAMiss(t *testing.T) {
	t.Parallel()
	settlesAsALongRun(t, simtest.Parse(t, `duration: 10s
data: {keys: 1M}
workload: {rate: 3k/s, popularity: {zipf: 1}, mix: {read: 100%}}
cache: {nodes: 1, capacity: 25k, eviction: allkeys-lfu}
db: {capacity: unlimited}
strategies: [{pattern: lease, ttl: never}]`))
}

var scaledCount = flag.Int("scaled", simtest.Rounds(0, 2), "random scenarios whose sampled eviction is compared with a long warm-up")

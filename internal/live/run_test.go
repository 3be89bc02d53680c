package live

// These tests assert only what holds however busy the machine is. bench/validation compares the figures.

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/live/paced"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

func TestAWarmStartIsLoadedAndFaultsEmptyTheRealCache(t *testing.T) {
	t.Parallel()
	const reads = "duration: 1s\ndata: {keys: 50}\nworkload: {rate: 1k/s, popularity: uniform, mix: {read: 100%}}\n" + patient
	onEveryStore(t, func(t *testing.T, s Stores) {
		cases := map[string]func(*testing.T){}
		// A lease lets each missing row be loaded once.
		for name, c := range map[string]struct {
			strategy, fault string
			reads           float64
		}{
			"warm":        {"pattern: cache-aside", "", 0},
			"flush":       {"pattern: lease, lease_ttl: 1m", "{kind: cache-flush, at: 100ms}", 50},
			"mass expiry": {"pattern: lease, lease_ttl: 1m", "{kind: mass-expiry, at: 100ms}", 50},
		} {
			cases[name] = func(t *testing.T) {
				live, _ := both(t, s, fmt.Sprintf("%sstrategies: [{%s, ttl: 1y}]\nfaults: [%s]", reads, c.strategy, c.fault))
				if got := get(live, "db_reads"); got != c.reads {
					t.Errorf("%v reads of the database, want %v", got, c.reads)
				}
			}
		}
		atOnce(t, cases)
	})
}

// ageing is stores that note the keys which the server returned as logically expired.
type ageing struct {
	*session
	expired map[rows.Key]bool
}

func (a ageing) Command(node uint32, command calls.Command, done func(paced.Reply)) {
	a.session.Command(node, command, func(reply paced.Reply) {
		if fresh := reply.Value.Fresh; command.Verb == calls.Get && fresh != 0 && fresh < time.Second {
			a.expired[command.Key] = true
		}
		done(reply)
	})
}

func TestAMassExpiryAgesEntriesThatExpireLogically(t *testing.T) {
	t.Parallel()
	onEveryStore(t, func(t *testing.T, s Stores) {
		config := configOf(t, s, "duration: 1s\ndata: {keys: 10}\nworkload: {rate: 200/s, popularity: uniform, mix: {read: 100%}}\n"+patient+
			"strategies: [{pattern: cache-aside, ttl: 1y, stale_while_revalidate: true}]\nfaults: [{kind: mass-expiry, at: 100ms}]")
		expired := map[rows.Key]bool{}
		must(t, s.with(t.Context(), func(run *session) error {
			must(t, run.open(0, 4))
			_, err := paced.Run(run.ctx, config, ageing{run, expired})
			return err
		}))
		if len(expired) != 10 {
			t.Errorf("%d of 10 entries came back as expired", len(expired))
		}
	})
}

func TestStalenessIsJudgedUnderContention(t *testing.T) {
	t.Parallel()
	const hot = "duration: 1s\ndata: {keys: 3}\nworkload: {rate: 300/s, popularity: uniform, mix: {read: 70%, update: 20%, delete: 5%, insert: 5%}}\n" +
		"app: {timeout: 1m}\ncache: {timeout: 1m}\ndb: {connections: 6, write: 1ms}\n"
	onEveryStore(t, func(t *testing.T, s Stores) {
		cases := map[string]func(*testing.T){}
		for pattern, stale := range map[string]bool{"no-cache": false, "lease, lease_ttl: 1m": false, "versioned": false, "ttl-only": true} {
			cases[pattern] = func(t *testing.T) {
				live, _ := both(t, s, hot+"strategies: [{pattern: "+pattern+"}]")
				if got := get(live, "stale_reads"); got > 0 != stale || get(live, "lost_writes")+get(live, "error_ratio") > 0 {
					t.Errorf("%v stale reads, %v lost writes, error ratio %v", got, get(live, "lost_writes"), get(live, "error_ratio"))
				}
			}
		}
		atOnce(t, cases)
	})
}

func TestEveryPartRunsOrIsRefused(t *testing.T) {
	t.Parallel()
	s, cases := storesAt(t, "", ""), map[string]func(*testing.T){}
	for _, part := range strategies.Parts() {
		if slices.Contains([]string{"contract", "granularity", "hold_off", "remote_marker"}, part.Name) {
			continue // TestContract and TestRefusals have them; a marker needs replicas
		}
		strategy := "pattern: " + part.Name
		if part.Role == strategies.Defence {
			options := map[string]string{"jitter": "10%", "hot_set": "{size: 5}"}[part.Name]
			strategy = fmt.Sprintf("pattern: cache-aside, %s: %s", part.Name, cmp.Or(options, "true"))
		}
		source := "duration: 1s\ndata: {keys: 20}\nworkload: {rate: 50/s, batch: 2, mix: {read: 80%, update: 20%}}\n" + patient + "strategies: [{" + strategy + "}]"
		if part.ForPages {
			source = simtest.WithPages(rand.New(rand.NewPCG(1, 1)), source, 50, 10)
		}
		cases[part.Name] = func(t *testing.T) {
			live, simulated := both(t, s, source)
			if get(live, "requests") != get(simulated, "requests") || get(live, "lost_writes") > 0 {
				t.Errorf("%v requests, want %v; %v lost writes", get(live, "requests"), get(simulated, "requests"), get(live, "lost_writes"))
			}
		}
	}
	atOnce(t, cases)
}

func TestEveryFaultFiresOrIsRefused(t *testing.T) {
	t.Parallel()
	onEveryStore(t, func(t *testing.T, s Stores) {
		for batch := range slices.Chunk(faults.Kinds(), 10) {
			cases := map[string]func(*testing.T){}
			for _, kind := range batch {
				cases[kind.Name] = func(t *testing.T) { tryFault(t, s, kind) }
			}
			atOnce(t, cases)
		}
	})
}

func tryFault(t *testing.T, s Stores, kind faults.Kind) {
	if kind.Name == "cache-resize" || kind.Name == "replica-lag" || (faults.Fault{Kind: kind.Name}).NeedsRegion() {
		return // TestRefusals has them
	}
	options := map[string]string{"lost-op": "chance: 50%", "db-errors": "chance: 50%", "app-restart": "downtime: 100ms"}[kind.Name]
	if !kind.Instant {
		options = "for: 700ms, " + options
	}
	strategy := map[string]string{"queue-outage": "double-delete, delay: 10ms, timer: queue", "job-stall": "double-delete, delay: 10ms"}[kind.Name]
	if strategy == "" {
		strategy = "delete-in-transaction, cdc: true, local: {ttl: 100ms, invalidation: broadcast}"
	}
	live, simulated := both(t, s, fmt.Sprintf(`
duration: 1s
data: {keys: 20}
workload: {rate: 100/s, mix: {read: 60%%, update: 40%%}}
db: {connections: 3, change_lag: 1ms}
strategies: [{pattern: %s}]
faults: [{kind: %s, at: 0s, %s}]`, strategy, kind.Name, options))
	if live.FaultEffects[0] == 0 || get(live, "requests") != get(simulated, "requests") {
		t.Errorf("%d effects; %v requests, want %v", live.FaultEffects[0], get(live, "requests"), get(simulated, "requests"))
	}
}

func TestEmbeddedStoresTakeTheScenariosTime(t *testing.T) {
	t.Parallel()
	// Over 60 queries of 50 ms on 2 connections take over 1.5 s, so the last one waits over 0.5 s.
	live, _ := both(t, storesAt(t, "", ""), `
duration: 1s
data: {keys: 1000}
workload: {rate: 100/s, popularity: uniform}
app: {timeout: 1m}
cache: {latency: 20ms, timeout: 1m, start: cold}
db: {read: 50ms, connections: 2}
strategies: cache-aside`)
	if median, worst := get(live, "latency_p50"), get(live, "latency_p999"); median < 0.09 || worst < 0.5 {
		t.Errorf("the median latency is %v s and the worst %v s", median, worst)
	}
}

// stalling is stores whose loop is held up once, as by a busy machine.
type stalling struct {
	*session
	stalled bool
}

func (s *stalling) Arrived(late time.Duration) {
	if s.session.Arrived(late); !s.stalled {
		s.stalled = true
		time.Sleep(800 * time.Millisecond)
	}
}

func TestLatencyCountsFromTheIntendedArrival(t *testing.T) {
	t.Parallel()
	stores := storesAt(t, "", "")
	config := configOf(t, stores, "duration: 1s\ndata: {keys: 5}\nworkload: {rate: 200/s, mix: {read: 100%}}\n"+patient+"strategies: [{pattern: cache-aside, local: {ttl: never}}]")
	must(t, stores.with(context.Background(), func(run *session) error {
		must(t, run.open(0, 1))
		result, err := paced.Run(run.ctx, config, &stalling{session: run})
		must(t, err)
		if lag := run.lags.summary(); lag.KeptUp() || lag.Max < 0.7 || get(result, "local_hit_ratio") < 1 || get(result, "latency_p50") < 0.15 {
			t.Errorf("lag %+v, local hits %v, median latency %v", lag, get(result, "local_hit_ratio"), get(result, "latency_p50"))
		}
		return nil
	}))
}

func TestALocalTierKeepsToItsCapacity(t *testing.T) {
	t.Parallel()
	live, _ := both(t, storesAt(t, "", ""), "duration: 1s\ndata: {keys: 100, value_size: 36B}\nworkload: {rate: 1k/s, popularity: uniform}\n"+
		patient+"strategies: [{pattern: cache-aside, local: {capacity: 10, ttl: never}}]")
	// An entry takes 100 bytes. One more is there for an instant, until ristretto has chosen its victim.
	if hits, bytes := get(live, "local_hit_ratio"), get(live, "local_bytes_peak"); hits < 0.05 || hits > 0.15 || bytes > 1100 {
		t.Errorf("local hit ratio %v, want about 0.1; %v bytes", hits, bytes)
	}
}

func TestTheRealCacheKeepsToItsCapacity(t *testing.T) {
	t.Parallel()
	onEveryStore(t, func(t *testing.T, s Stores) {
		for _, eviction := range []string{"lru", "noeviction"} {
			// Hits come from the server alone, so one that kept what was evicted would have over 80% of them.
			live, _ := both(t, s, "duration: 1s\ndata: {keys: 100}\nworkload: {rate: 600/s, popularity: uniform, mix: {read: 100%}}\n"+
				"app: {timeout: 1m}\ndb: {connections: 8}\nstrategies: cache-aside\ncache: {timeout: 1m, capacity: 20, eviction: "+eviction+"}")
			if hits := get(live, "hit_ratio"); hits < 0.05 || hits > 0.5 || get(live, "cache_entries_peak") != 20 {
				t.Errorf("%s: hit ratio %v, want about 0.2; %v entries", eviction, hits, get(live, "cache_entries_peak"))
			}
		}
	})
}

func TestAFullRealCacheKeepsItsOldValues(t *testing.T) {
	t.Parallel()
	onEveryStore(t, func(t *testing.T, s Stores) {
		// Versions leave no race, so only a refused set makes a read stale. A fifth of the rows are cached.
		live, _ := both(t, s, "duration: 1s\ndata: {keys: 25}\nworkload: {rate: 400/s, popularity: uniform, mix: {read: 70%, update: 30%}}\n"+
			"app: {timeout: 1m}\ndb: {connections: 8}\nstrategies: [{pattern: versioned, ttl: never}]\ncache: {timeout: 1m, capacity: 5, eviction: noeviction}")
		if stale := get(live, "stale_ratio"); stale < 0.05 || stale > 0.35 {
			t.Errorf("%v of the reads were stale, want about 0.2", stale)
		}
	})
}

func TestRefusals(t *testing.T) {
	var real Stores
	must(t, real.UseRedis("redis://localhost"))
	must(t, real.UseDB("postgres://localhost/x"))
	for source, want := range map[string]string{
		"cache: {expiry: lazy}":                           "cache.expiry",
		"cache: {replicas: 1}":                            "cache.replicas",
		"cache: {persistence: {log: 1s}}":                 "cache.persistence",
		"cache: {pooled: false}":                          "cache.pooled",
		"db: {replicas: 1}":                               "db.replicas",
		"db: {row_locks: false}":                          "db.row_locks",
		"data: {keys: 100M}":                              "data.keys",
		"data: {keys: 2, value_size: 20MiB}":              "data.value_size",
		"faults: [{kind: cache-resize, to: 2}]":           "cache-resize",
		"faults: [{kind: db-slow, factor: 0.5}]":          "db-slow",
		"regions: [us, eu]":                               "regions",
		"defaults: {hold_off: true}":                      "hold_off",
		"defaults: {idle: 1s}":                            "idle",
		"defaults: {granularity: 5}":                      "granularity",
		"defaults: {local: {shared: true, latency: 1ms}}": `latency of the cache server "local"`,
		"defaults: {local: true}\napp: {instances: 300}":  "app.instances",
	} {
		err := real.Check(simtest.Parse(t, "workload: {rate: 1/s}\nstrategies: cache-aside\n"+source))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a refusal of %s", source, err, want)
		}
	}
}

func TestCalibrationCanBePasted(t *testing.T) {
	t.Parallel()
	onEveryStore(t, func(t *testing.T, s Stores) {
		if s.db == nil && !s.Embedded() {
			return // it would measure the cache alone
		}
		blocks, err := s.Calibrate(context.Background(), Trial{ValueSize: 1024, Step: 20 * time.Millisecond, Connections: 4})
		must(t, err)
		parsed, err := scenario.Parse("a.yaml", []byte("workload: {rate: 1/s}\nstrategies: cache-aside\n"+blocks))
		must(t, err)
		if c, db := parsed.Cache, parsed.DB; c.Latency.Quantiles == nil || c.OpTime <= 0 || db.Read.Quantiles == nil || db.Write.Mean() <= 0 || c.Overhead.Redis != s.Embedded() {
			t.Errorf("something was not measured:\n%s", blocks)
		}
	})
}

func TestTheUsersQueryIsPartOfEveryReadAndMayNotWrite(t *testing.T) {
	t.Parallel()
	var s Stores
	wantError(t, s.UseQuery("SELECT 1"), "--db")
	for variable, sleep := range map[string]string{"CACHEDRILL_TEST_POSTGRES": "SELECT pg_sleep(0.005)", "CACHEDRILL_TEST_MARIADB": "select sleep(0.005)"} {
		if os.Getenv(variable) == "" {
			continue
		}
		must(t, s.UseDB(os.Getenv(variable)))
		wantError(t, s.UseQuery("DELETE FROM users"), "SELECT")
		must(t, s.UseQuery("SELECT 1; DROP TABLE users"))
		wantError(t, s.Ping(t.Context(), 1), "--query")
		must(t, s.UseQuery(sleep))
		blocks, err := s.Calibrate(t.Context(), Trial{ValueSize: 100, Step: 20 * time.Millisecond, Connections: 1})
		must(t, err)
		if db := simtest.Parse(t, "workload: {rate: 1/s}\nstrategies: cache-aside\n"+blocks).DB; *db.Read.Quantiles.Min < 5*time.Millisecond || *db.Capacity > 200 {
			t.Errorf("the query's 5ms are missing:\n%s", blocks)
		}
	}
}

func TestContentionIsFittedToTheStepsBeyondThePeak(t *testing.T) {
	steps := []loadStep{{1, 500}, {2, 1000}, {4, 900}, {8, 810}, {16, 729}}
	if got, ok := contention(steps, steps[1], 0.002); !ok || math.Abs(got-0.1) > 1e-9 {
		t.Errorf("contention = %v, %v; want 10%%", got, ok)
	}
	if _, ok := contention(steps[:2], steps[1], 0.002); ok {
		t.Error("a contention was fitted to a load that was still rising")
	}
}

func TestPagesAreJudgedByTheRowsThatTheirQuerySaw(t *testing.T) {
	t.Parallel()
	const source = `duration: 2s
data: [{name: rows, keys: 100}, {name: pages, keys: 10, built_from: {data: rows, rows: 5, reorder: 20%}}]
workload: [{data: pages, rate: 100/s}, {data: rows, rate: 20/s, mix: {update: 100%}}]
`
	onEveryStore(t, func(t *testing.T, s Stores) {
		cases := map[string]func(*testing.T){}
		for pattern, stale := range map[string]bool{"tag-versions": false, "generation": false, "versioned-key": false, "lease, lease_ttl: 1m": false, "ttl-only": true} {
			cases[pattern] = func(t *testing.T) {
				live, _ := both(t, s, source+patient+"strategies: [{pattern: cache-aside, per_data: {pages: {pattern: "+pattern+"}}}]")
				if got := get(live, "stale_reads"); got > 0 != stale || get(live, "hit_ratio") == 0 {
					t.Errorf("%v stale reads, and a hit ratio of %v", got, get(live, "hit_ratio"))
				}
			}
		}
		atOnce(t, cases)
	})
}

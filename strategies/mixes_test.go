package strategies_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/strategies"
)

func TestSenselessMixesAreRefusedWithTheReason(t *testing.T) {
	for design, reason := range map[string]string{
		"no-cache, jitter: true":                       "gives its entries a ttl",
		"full-cache, single_flight: true":              "queries the database on a read",
		"ttl-only, retry_invalidation: true":           "changes the cache on a write",
		"ttl-only, local: {invalidation: broadcast}":   "changes the cache on a write",
		"lease, chunk: true":                           "one entry for one row",
		"versioned, granularity: true":                 "one entry for one row",
		"locked, hot_keys: true":                       "one entry for one row",
		"locked, mutex: true":                          "already loads under a lock",
		"lease, null_cache: {separate: 10}":            "cannot reach",
		"go-zero, null_cache: true":                    "already caches absence",
		"write-behind, reconcile: true":                "ahead of the database",
		"stock-in-cache, cdc: true":                    "only true count",
		"delete-first, granularity: {on_write: patch}": "new row at hand",
		"rails, race_condition_ttl: 1s":                "needs a ttl",
		"rockscache, ttl: 10s":                         "would leave nothing",
		"ttl: 1s, refresh_ahead: {rate: 10/s}":         "raise rate",
	} {
		if _, err := simtest.Try(calm.text(design)); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("{%s}: got %v, want a refusal that says %q", design, err, reason)
		}
	}
}

func TestTheOrderInTheFileDoesNotMatter(t *testing.T) {
	runs := racy.run(t, "jitter: true, local: true, mutex: true, fallback: true", "fallback: true, mutex: true, local: true, jitter: true")
	for _, name := range []string{"stale_reads", "db_reads", "latency_mean"} {
		if a, b := runs[0].Get(name), runs[1].Get(name); a != b {
			t.Errorf("%s is %g in one order and %g in the other", name, a, b)
		}
	}
}

// variants holds options that make a part act within a short run. A part is also tried with none.
var variants = map[string][]string{
	"double-delete": {"timer: queue"}, "write-behind": {"buffer: queue", "allocate: true, flush_every: 100ms"},
	"cdc-update": {"fill_on_miss: true"}, "full-cache": {"only: 50%, on_miss: error"}, "periodic-refresh": {"every: 500ms, batch: 10"},
	"stock-in-cache": {"atomic: false"}, "rockscache": {"delay: 100ms", "delay: 100ms, strong: true"},
	"fusioncache": {"fail_safe: true, soft_timeout: 5ms, eager_refresh: 50%"}, "rails": {"race_condition_ttl: 1s"},

	"single_flight": {"detach: true"}, "breaker": {"on: [db, cache], min_calls: 2, open_for: 100ms"},
	"rate_limit": {"rate: 50/s, burst: 1, wait: 50ms, writes: true"}, "bulkhead": {"limit: 1, writes: true"},
	"shed": {"low_above: 1, all_above: 2"}, "fallback": {"serve: stale-or-default"}, "prewarm": {"check_every: 100ms"},
	"null_cache": {"on_error: true", "separate: 10"}, "bloom": {"where: cache, rebuild: 500ms", "check: first, mark: after"},
	"id_set": {"where: cache", "rebuild: 500ms"}, "reconcile": {"sample: 30%"},
	"local":    {"invalidation: ordered", "tiers: [{capacity: 3, invalidation: broadcast}, {shared: true}]"},
	"hot_keys": {"threshold: 10/s", "threshold: 10/s, action: local"}, "compress": {"threshold: 100B"}, "chunk": {"threshold: 300B"},
	"big_ttl": {"threshold: 100B"}, "hot_set": {"size: 10, every: 200ms"}, "granularity": {"on_write: patch"},
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func randomScenario(seed uint64) string {
	r := rand.New(rand.NewPCG(seed, 0))
	var patterns, defences []string
	for _, part := range strategies.Parts() {
		options := pick(r, append([]string{""}, variants[part.Name]...)...)
		if part.Role == strategies.Defence {
			defences = append(defences, part.Name+": {"+options+"}")
		} else if !part.ForPages { // sim's random scenarios have those
			patterns = append(patterns, strings.TrimSuffix(part.Name+", "+options, ", "))
		}
	}
	design := []string{pick(r, patterns...), "ttl: " + pick(r, "500ms", "1m")}
	for _, i := range r.Perm(len(defences))[:r.IntN(5)] {
		design = append(design, defences[i])
	}
	var trouble []string
	for range r.IntN(4) {
		kind := pick(r, faults.Kinds()...)
		fault := fmt.Sprintf("kind: %s, at: %dms", kind.Name, r.IntN(1500))
		if !kind.Instant && kind.Name != "app-restart" {
			fault += pick(r, "", ", for: 400ms")
		}
		if kind.Name == "cache-resize" {
			fault += ", to: 3"
		}
		trouble = append(trouble, "{"+fault+"}")
	}
	priority := "normal"
	if slices.ContainsFunc(design, func(part string) bool { return strings.HasPrefix(part, "shed:") }) {
		priority = "low"
	}
	return calm.with(fmt.Sprint("seed: ", seed), "duration: 2s", "data: {keys: 40, stock: 5}",
		"workload: [{name: users, rate: 400/s, read_back: {share: 20%}, mix: {read: 80%, update: 5%, insert: 5%, delete: 5%, "+pick(r, "increment", "take")+": 5%}},"+
			" {name: attack, attack: penetration, pool: 20, rate: 50/s, priority: "+priority+"}]",
		"cache: {nodes: 2, capacity: "+pick(r, "20", "unlimited")+", start: "+pick(r, "warm", "cold", "cold", "cold", "preloaded", "preloaded")+"}", // a warm start takes the longest
		"app: {timeout: "+pick(r, "20ms", "1s")+", cancel_writes: "+pick(r, "true", "false")+"}",
		"db: {replicas: 1, connections: "+pick(r, "2", "64")+"}",
		"faults: ["+strings.Join(trouble, ", ")+"]",
	).text(strings.Join(design, ", "))
}

func TestAnyMixRunsOrIsRefusedUpFront(t *testing.T) {
	const scenarios = 600
	ran := 0
	for seed := range uint64(scenarios) {
		text := randomScenario(seed)
		if _, err := scenario.Parse("mix.yaml", []byte(text)); err != nil {
			continue
		}
		ran++
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			runs, err := simtest.Try(text)
			if err != nil {
				t.Fatalf("%v\n%s", err, text)
			}
			shares := 0.0
			for _, outcome := range []string{"hit", "coalesced", "db", "filtered", "missing", "degraded", "read_error"} {
				shares += runs["s0"].Get(outcome + "_ratio")
			}
			if !(math.Abs(shares-1) < 1e-9) {
				t.Errorf("the outcomes cover %g of the reads\n%s", shares, text)
			}
		})
	}
	if t.Logf("%d of %d ran", ran, scenarios); ran < scenarios/3 {
		t.Error("too many were refused to show anything")
	}
}

// harmless lists defences that add no way of going stale or losing a write.
var harmless = []string{
	"mutex: true", "early_refresh: 20", "stale_while_revalidate: true", "refresh_ahead: {top: 10}", "pin: 5", "jitter: true",
	"prewarm: true", "rate_limit: 100/s", "bulkhead: 1", "breaker: {slow: 10ms, min_calls: 2, open_for: 50ms}", "shed: {low_above: 1, all_above: 3}",
	"null_cache: true", "validate: true", "retry_invalidation: true", "reconcile: 20%", "bypass_after_write: true",
	"compress: 100B", "big_ttl: {threshold: 100B}", "bloom: {where: cache}", "id_set: {where: cache}",
}

func TestDefencesKeepThePatternsGuarantee(t *testing.T) {
	w := racy.with("duration: 3s", "cache: {start: cold}",
		"workload: {rate: 1k/s, popularity: uniform, read_back: {share: 20%}, mix: {read: 86%, update: 8%, insert: 3%, delete: 3%}}")
	r := rand.New(rand.NewPCG(1, 0))
	var claims []claim
	for range 150 {
		c := pick(r,
			claim{w, "lease, ttl: 100ms", "stale_reads", 0, 0},
			claim{w, "locked, ttl: 100ms", "stale_reads", 0, 0},
			claim{w, "serial-queue, ttl: 100ms", "stale_reads", 0, 0},
			claim{w, "versioned", "stale_reads", 0, 0},
			claim{w, "write-behind, flush_every: 50ms", "lost_writes", 0, 0})
		for _, i := range r.Perm(len(harmless))[:3] {
			c.design += ", " + harmless[i]
		}
		if _, err := scenario.Parse("mix.yaml", []byte(w.text(c.design))); err == nil {
			claims = append(claims, c)
		}
	}
	if len(claims) < 75 {
		t.Errorf("only %d mixes were accepted", len(claims))
	}
	checkClaims(t, claims)
}

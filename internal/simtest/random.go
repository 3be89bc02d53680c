package simtest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/verify"
	"github.com/cachedrill/cachedrill/strategies"
)

// Drawer draws scenarios in which a few rows are written often.
type Drawer struct{ *rand.Rand }

func (d Drawer) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// guarded are the designs of which most can be said to hold.
var guarded = []string{
	"no-cache", "lease", "locked", "versioned", "serial-queue", "cdc-update", "full-cache", "periodic-refresh, every: 500ms", "rockscache, delay: 10ms",
	"rockscache, delay: 10ms, strong: true", "lease, on_invalidate_error: fail", "locked, on_invalidate_error: fail", "serial-queue, on_invalidate_error: fail",
	"write-behind, buffer: queue", "write-behind, allocate: true", "double-delete, timer: queue, delay: 100ms", "rails, race_condition_ttl: 1s",
}

var defences = []string{
	"retry_invalidation: true", "retry_invalidation: {queue: false}", "retry_invalidation: {attempts: 0}", "cdc: true", "single_flight: true", "mutex: true",
	"local: true", "local: {invalidation: broadcast}", "local: {invalidation: ordered}", "local: {shared: true}", "stale_while_revalidate: true", "early_refresh: true",
	"refresh_ahead: {every: 300ms}", "refresh_ahead: {top: 1, every: 300ms}", "reconcile: 20%", "prewarm: true", "fallback: stale", "fallback: stale, rate_limit: {rate: 20/s, burst: 1}",
	"fallback: stale, bulkhead: {limit: 1, wait: 0s}", "fallback: stale, breaker: true", "breaker: cache", "null_cache: true", "hot_set: {size: 2, every: 300ms}", "granularity: 2",
	"local: {invalidation: ordered, guard_fills: true}", "local: {capacity: 2, eviction: s3fifo, invalidation: broadcast, disk: {capacity: 5, persistent: true}}", "delete_both_keys: true",
}

// faultOptions make each kind of fault strike hard, and end in time for the copies to be judged after it.
var faultOptions = map[string]string{
	"app-crash": "for: 1ms, instances: [0]", "app-restart": "downtime: 10ms", "app-pause": "for: 3500ms, instances: [0]",
	"cache-crash": "for: 300ms", "cache-partition": "for: 300ms", "cache-slow": "for: 1s, factor: 100", "cache-resize": "for: 500ms, to: 3",
	"cache-flush": "every: 50ms", "mass-expiry": "every: 50ms", "lost-op": "for: 1500ms, chance: 70%, ops: [get, set, delete]",
	"db-slow": "for: 1s, factor: 100", "db-outage": "for: 500ms", "db-errors": "for: 1s, chance: 30%", "replica-lag": "for: 1s, extra: 200ms",
	"region-down": "for: 500ms", "cdc-lag": "for: 1s, extra: 200ms", "rogue-write": "for: 1s, rate: 20/s",
}

// Scenario draws a design, a kind of fault, and a system that may strain it further. It returns what verify must allow to cover them.
func (d Drawer) Scenario() (s *scenario.Scenario, source string, covering verify.Fault) {
	for {
		design := d.pick(guarded...)
		if part := strategies.Parts()[d.IntN(len(strategies.Parts()))]; part.Role != strategies.Defence {
			design = part.Name
		}
		for range d.IntN(3) {
			design += ", " + d.pick(defences...)
		}
		app, cache, db, ttl := "timeout: 1s", "timeout: 100ms", "replicas: 0", d.pick("1s", "never")
		kind, fault := faults.Kinds()[d.IntN(len(faults.Kinds()))].Name, ""
		covering = verify.None
		if d.IntN(4) > 0 {
			fault = fmt.Sprintf("{kind: %s, at: 1s, %s}", kind, cmp.Or(faultOptions[kind], "for: 1s"))
			if covering, _ = verify.For(kind); kind == "app-restart" && d.IntN(2) == 0 {
				fault, covering = strings.Replace(fault, "}", ", new_keys: true}", 1), verify.Join(covering, verify.NewKeys)
			}
		}
		switch strain := d.IntN(12); {
		case strain == 0 || strings.Contains(fault, "replica-lag"):
			db, covering = "replicas: 2, replica_lag: 30ms", verify.Join(covering, verify.ReplicaLag)
		case strain == 1:
			cache, covering = "capacity: 3", verify.Join(covering, verify.Eviction)
		case strain == 2:
			ttl, covering = "20ms", verify.Join(covering, verify.Expiry)
		case strain == 3:
			app, covering = "timeout: 20ms, cancel_writes: "+d.pick("true", "false"), verify.Join(covering, verify.Timeout)
		case strain == 4:
			cache, covering = "timeout: 4ms", verify.Join(covering, verify.Timeout)
		case strain == 5:
			cache = d.pick("replicas: 1, failover: 100ms", "persistence: {snapshot: 700ms}", "when_down: gutter", "when_down: rehash")
			covering = verify.Join(covering, verify.Failover)
		case strain == 6 && strings.HasPrefix(design, "locked"):
			design, covering = design+", lock_ttl: 10ms", verify.Join(covering, verify.LockExpiry)
		}
		// The traffic ends early: a copy counts as left over if it expires while work is in flight, or is a fallback in the last second.
		source = fmt.Sprintf("seed: %d\nruns: 1\nduration: 6s\nstrategies: [{pattern: %s}]\ndefaults: {ttl: %s}\ndata: {keys: %s}\n"+
			"workload: {rate: 200/s, for: 4500ms, mix: {read: 80%%, %s}}\napp: {instances: %s, %s}\ncache: {nodes: 2, sharding: modulo, start: %s, latency: {exponential: 2ms}, %s}\n"+
			"db: {read: {exponential: 10ms}, write: {exponential: 4ms}, %s}\nfaults: [%s]",
			d.Uint32(), design, ttl, d.pick("4", "20"), d.pick("update: 20%", "update: 20%", "update: 8%, insert: 4%, delete: 4%, increment: 4%"), d.pick("1", "2", "4"), app, d.pick("cold", "warm"), cache, db, fault)
		if strings.Contains(fault, "region-") || d.IntN(8) == 0 {
			source = WithRegions(d.Rand, source)
		}
		if s, err := scenario.Parse("random.yaml", []byte(source)); err == nil {
			return s, source, covering
		}
	}
}

package strategies_test

var patternRows = map[string]row{
	"tag-index":    {trial{listings, onPages("tag-index"), onPages("ttl-only"), "stale_reads"}, trial{listings, onPages("tag-index"), onPages("tag-versions"), "stale_reads"}},
	"tag-versions": {trial{listings, onPages("tag-versions"), plain, "stale_reads"}, trial{listings, onPages("tag-versions"), plain, "cache_entries_peak"}},
	"generation":   {trial{listings, onPages("generation"), plain, "stale_reads"}, trial{listings, onPages("generation"), plain, "db_reads"}},
	"id-list":      {trial{listings, onPages("id-list"), plain, "read_latency_mean"}, trial{listings, onPages("id-list"), plain, "cache_entries_peak"}},
	"versioned-key": {
		trial{listings.with("faults: [{kind: lost-op, chance: 30%}]"), onPages("versioned-key"), onPages("tag-versions"), "stale_reads"},
		trial{listings, onPages("versioned-key"), plain, "db_reads"},
	},
	"no-cache":    {trial{racy, "no-cache", plain, "stale_reads"}, trial{calm, "no-cache", plain, "db_reads"}},
	"ttl-only":    {trial{calm, "ttl-only", plain, "db_reads"}, trial{calm, "ttl-only", plain, "stale_reads"}},
	"cache-aside": {trial{calm, plain, "ttl-only", "stale_reads"}, trial{racy, plain, "lease", "stale_reads"}},
	"delete-first": {
		trial{lostDrops.with("db: {read: 10us, write: 10us}", "cache: {latency: 10us}", "defaults: {on_invalidate_error: fail}"), "delete-first", plain, "stale_reads"},
		trial{slowWrites, "delete-first", plain, "stale_reads"},
	},
	"delete-in-transaction": {
		trial{slowWrites.with("duration: 200s"), "delete-in-transaction", "delete-first", "stale_reads"},
		trial{hotWrites.with("db: {read: 100us}"), "delete-in-transaction", plain, "stale_reads"},
	},
	"double-delete": {
		trial{slowWrites, "double-delete, delay: 10ms", "delete-first", "stale_reads"},
		trial{slowWrites, "double-delete", plain, "stale_reads"},
	},
	"update-after":  {trial{calm, "update-after", plain, "db_reads"}, trial{racy.with("defaults: {ttl: 50ms}"), "update-after", "lease", "stale_reads"}},
	"update-first":  {trial{calm, "update-first", plain, "db_reads"}, trial{failedDB, "update-first", "update-after", "dirty_reads"}},
	"write-through": {trial{calm, "write-through", plain, "db_reads"}, trial{failedDB, "write-through", plain, "dirty_reads"}},
	"write-behind": {
		trial{calm, "write-behind", plain, "db_writes"},
		trial{calm.with("faults: [{kind: app-crash, at: 2500ms, for: 1s}]"), "write-behind", plain, "lost_writes"},
	},
	"cdc-invalidate": {trial{rogue, "cdc-invalidate", plain, "stale_reads"}, trial{calm, "cdc-invalidate", plain, "stale_reads"}},
	"cdc-update":     {trial{lostOps, "cdc-update", "update-after", "stale_copies_at_end"}, trial{flushed, "cdc-update", "cdc-update, fill_on_miss: true", "db_reads"}},
	"full-cache":     {trial{attacked(""), "full-cache", plain, "db_reads"}, trial{flushed, "full-cache", plain, "false_absent"}},
	"periodic-refresh": {
		trial{attacked(""), "periodic-refresh, every: 1s", plain, "db_reads"},
		trial{calm.with("faults: [{kind: job-stall}]"), "periodic-refresh, every: 1s", plain, "stale_window_max"},
	},
	"serial-queue":   {trial{racy, "serial-queue", plain, "stale_reads"}, trial{racy, "serial-queue", plain, "write_latency_mean"}},
	"locked":         {trial{racy, "locked", plain, "stale_reads"}, trial{racy, "locked", plain, "write_latency_mean"}},
	"lease":          {trial{racy, "lease", plain, "stale_reads"}, trial{hotWrites, "lease", plain, "read_latency_mean"}},
	"versioned":      {trial{racy, "versioned", plain, "stale_reads"}, trial{racy.with("cache: {capacity: 8}"), "versioned", "lease", "stale_reads"}},
	"stock-in-cache": {trial{flashSale, "stock-in-cache", plain, "error_ratio"}, trial{flashSale.with("faults: [{kind: cache-flush, at: 1s}]"), "stock-in-cache", plain, "oversold"}},
}

var presetRows = map[string]row{
	"go-zero":    {trial{attacked(", pool: 100"), "go-zero", plain, "db_reads"}, trial{crashed, "go-zero", plain, "error_ratio"}},
	"rockscache": {trial{racy, "rockscache, strong: true", plain, "stale_reads"}, trial{calm, "rockscache", "rockscache, strong: true", "stale_reads"}},
	"fusioncache": {
		trial{outage, "fusioncache, fail_safe: true", "fusioncache", "error_ratio"},
		trial{calm.with("faults: [{kind: broadcast-loss}]"), "fusioncache", plain, "stale_reads"},
	},
	"rails": {
		trial{hotExpiry, "rails, race_condition_ttl: 1s", "rails", "db_reads"},
		trial{hotFlush, "rails, ttl: 1m, race_condition_ttl: 1s", "lease", "db_reads"},
	},
	"symfony": {
		trial{hotExpiry, "symfony", plain, "db_reads"},
		trial{flushed.with("db: {read: 200ms, capacity: unlimited, connections: 1000}", "app: {instances: 1}"), "symfony", plain, "latency_mean"},
	},
	"spring": {
		trial{attacked(", pool: 100"), "spring", plain, "db_reads"},
		trial{hotWrites.with("db: {read: 100us}"), "spring", "spring, transaction_aware: true", "stale_reads"},
	},
}

var (
	massFill  = readOnly.with("duration: 8s", "cache: {start: preloaded}", "defaults: {ttl: 5s}", "data: {keys: 200}", "workload: {rate: 2k/s, popularity: uniform, mix: {read: 100%}}")
	slowDB    = readOnly.with("cache: {capacity: 100}", "db: {connections: 8}", "faults: [{kind: db-slow, factor: 100, at: 1s}]")
	readBacks = calm.with("workload: {rate: 1k/s, read_back: {share: 100%}}")
	twoRanks  = overload.with("workload: [{name: users, rate: 200/s, popularity: uniform}, {attack: penetration, rate: 1k/s, priority: low}]")
	scanned   = calm.with("data: {keys: 10k}", "cache: {capacity: 100}",
		"workload: [{name: users, rate: 100/s, popularity: {hotspot: {keys: 0.5%, traffic: 99%}}, mix: {read: 100%}}, {attack: scan, rate: 1k/s}]")
)

var defenceRows = map[string]row{
	"batch_misses": {
		trial{batches, "batch_misses: true", plain, "db_reads"},
		trial{batches.with("db: {read: 1ms, per_row: 1ms}"), "batch_misses: true", plain, "latency_mean"},
	},
	"single_flight": {
		trial{hotExpiry, "single_flight: true", plain, "db_reads"},
		trial{hotFlush.with("db: {read: {exponential: 2s}, capacity: unlimited, connections: 10k}", "app: {instances: 1}", "faults: [{kind: cache-flush, every: 500ms}]"), "single_flight: true", plain, "latency_mean"},
	},
	"mutex": {trial{hotExpiry, "mutex: true", plain, "db_reads"}, trial{hotWrites, "mutex: true", plain, "read_latency_mean"}},
	"early_refresh": {
		trial{hotExpiry, "early_refresh: true", plain, "db_reads"},
		trial{hotFlush, "early_refresh: true", "mutex: true", "db_reads"},
	},
	"stale_while_revalidate": {
		trial{hotExpiry, "stale_while_revalidate: true", "mutex: true", "latency_p99"},
		trial{calm.with("defaults: {ttl: 200ms}"), "ttl-only, stale_while_revalidate: true", "ttl-only", "stale_age_max"},
	},
	"refresh_ahead": {
		trial{hotExpiry, "refresh_ahead: true", plain, "db_reads"},
		trial{readOnly.with("workload: {rate: 10/s}", "defaults: {ttl: 2s}"), "refresh_ahead: true", plain, "db_reads"},
	},
	"pin":    {trial{hotExpiry, "pin: true", plain, "db_reads"}, trial{rogue.with("defaults: {ttl: 1s}"), "pin: true", plain, "stale_reads"}},
	"jitter": {trial{massFill, "jitter: 50%", plain, "db_qps_peak"}, trial{calm.with("defaults: {ttl: 1s}"), "ttl-only, jitter: [1s, 2s]", "ttl-only", "stale_age_max"}},
	"prewarm": {
		trial{flushed.with("workload: {rate: 100/s, popularity: uniform, mix: {read: 100%}}"), "prewarm: true", plain, "db_ratio"},
		trial{flushed.with("workload: {rate: 100/s, mix: {read: 100%}}"), "prewarm: true", plain, "db_reads"},
	},
	"breaker": {
		trial{slowDB, "breaker: true", plain, "latency_mean"},
		trial{slowDB.with("faults: [{kind: db-outage, at: 1s, for: 2s}]"), "breaker: true", plain, "error_ratio"},
	},
	"rate_limit": {trial{overload, "rate_limit: 300/s", plain, "db_waiting_peak"}, trial{flushed, "rate_limit: 40/s", plain, "error_ratio"}},
	"bulkhead":   {trial{overload, "bulkhead: 2", plain, "error_ratio"}, trial{hotFlush, "bulkhead: 2", plain, "error_ratio"}},
	"shed": {
		trial{twoRanks, "shed: 5", plain, "error_ratio"},
		trial{hotFlush.with("workload: {rate: 1k/s, priority: low}"), "shed: 5", plain, "error_ratio"},
	},
	"fallback": {trial{outage, "fallback: true", plain, "error_ratio"}, trial{outage, "fallback: default", plain, "degraded_ratio"}},
	"null_cache": {
		trial{attacked(", pool: 100"), "null_cache: true", plain, "db_reads"},
		trial{attacked(""), "null_cache: true", plain, "cache_entries_peak"},
	},
	"bloom": {trial{attacked(""), "bloom: true", plain, "db_reads"}, trial{churn, "bloom: {mark: after}, queue: {latency: 100ms}", plain, "false_absent"}},
	"bad_key_filter": {
		trial{attacked(", pool: 100"), "bad_key_filter: true", plain, "db_reads"},
		trial{attacked("").with("defaults: {ttl: 1s}"), "bad_key_filter: {keys: 100}", plain, "false_absent"},
	},
	"id_set":             {trial{attacked(""), "id_set: true", "bloom: true", "db_reads"}, trial{calm, "id_set: true", "bloom: true", "local_bytes_peak"}},
	"validate":           {trial{attacked(", malformed: 90%"), "validate: true", plain, "db_reads"}, trial{attacked(""), "validate: true", "bloom: true", "db_reads"}},
	"delete_both_keys":   {trial{newKeys, "delete_both_keys: true", plain, "stale_reads"}, trial{writeOnly, "delete_both_keys: true", plain, "cache_ops_peak"}},
	"retry_invalidation": {trial{lostDrops, "retry_invalidation: true", plain, "stale_age_max"}, trial{racy, "retry_invalidation: true", "lease", "stale_reads"}},
	"cdc":                {trial{rogue, "cdc: true", plain, "stale_reads"}, trial{calm.with("workload: {rate: 1k/s, mix: {read: 99%, update: 1%}}"), "update-after, cdc: true", "update-after", "db_reads"}},
	"reconcile":          {trial{rogue, "reconcile: 10%", plain, "stale_reads"}, trial{readOnly, "reconcile: 10%", plain, "db_reads"}},
	"bypass_after_write": {
		trial{readBacks, "ttl-only, bypass_after_write: true", "ttl-only", "own_stale_reads"},
		trial{readBacks, "ttl-only, bypass_after_write: true", "ttl-only", "db_reads"},
	},
	"hold_off": {trial{lagging, "hold_off: 500ms", plain, "stale_reads"}, trial{lagging, "hold_off: 500ms", plain, "db_reads"}},
	"remote_marker": {
		trial{lagging, "remote_marker: true", plain, "own_stale_reads"},
		trial{lagging, "remote_marker: true", plain, "db_primary_qps_peak"},
	},
	"local": {trial{hotKey, "local: true", plain, "hottest_node_utilization"}, trial{calm, "local: true", plain, "stale_reads"}},
	"hot_keys": {
		trial{hotKey, "hot_keys: true", plain, "hottest_node_utilization"},
		trial{hotKey, "hot_keys: local", plain, "stale_reads"},
	},
	"compress": {trial{bigValues, "compress: true", plain, "cache_bytes_peak"}, trial{bigValues.with("cache: {bandwidth: unlimited}"), "compress: true", plain, "latency_mean"}},
	"chunk": {
		trial{bigValues, "chunk: true", plain, "hottest_node_utilization"},
		trial{bigValues.with("data: {keys: 50, value_size: 1MiB}", "faults: [{kind: cache-crash, nodes: [0]}]"), "chunk: true", plain, "db_reads"},
	},
	"big_ttl": {
		trial{bigValues.with("defaults: {ttl: 200ms}"), "big_ttl: true", plain, "db_reads"},
		trial{bigValues.with("defaults: {ttl: 200ms}", "workload: {rate: 200/s}"), "ttl-only, big_ttl: true", "ttl-only", "stale_age_max"},
	},
	"hot_set": {
		trial{scanned, "hot_set: {size: 100, every: 2s}", plain, "hit_ratio"},
		trial{calm.with("workload: {attack: hot-key, new: true, rate: 1k/s}"), "hot_set: 50", plain, "db_reads"},
	},
	"granularity": {trial{flushed, "granularity: true", plain, "db_reads"}, trial{calm.with("data: {keys: 100k}", "cache: {start: cold}"), "granularity: true", plain, "cache_bytes_peak"}},
}

description: |
  Do retries, a short TTL or reconciliation bound the staleness that a failed delete leaves?

  From 10s to 15s the cache loses every delete. Left alone, an old row stays until it expires or is written
  again. Retries through a queue land soon after the cache is back. A short TTL is a hard bound, paid for
  with misses all day. Reconciliation checks one read in a hundred: it soon repairs the popular rows, and
  so most stale reads, but a row that is seldom read is seldom checked.
runs: 3
duration: 40s
data: {keys: 5k}
workload: {rate: 1500/s, write_popularity: uniform, mix: {read: 95%, update: 5%}}
faults:
  - {kind: lost-op, at: 10s, for: 5s, ops: [delete], chance: 100%}
defaults: {ttl: 10m}
strategies:
  - cache-aside
  - {name: retries, pattern: cache-aside, retry_invalidation: true}
  - {name: short ttl, pattern: cache-aside, ttl: 5s}
  - {name: reconciles, pattern: cache-aside, reconcile: true}
expect:
  - stale_window_max["cache-aside"] > 25s
  - stale_window_max["retries"] < 15s
  - stale_window_max["short ttl"] < 5.5s
  - db_reads["short ttl"] > 3 * db_reads["retries"]
  - stale_window_max["reconciles"] > 25s
  - stale_reads["reconciles"] < stale_reads["cache-aside"]

description: |
  Do retries, a short TTL or reconciliation bound the staleness that a failed delete leaves?

  From 5s to 10s the cache loses every delete. Left alone, an old row stays until it expires or is written
  again. Retries through a queue land soon after the cache is back. Three retries from memory give up before
  that. A short TTL is a hard bound, paid for with misses all day. Reconciliation checks one read in a
  hundred: it soon repairs a popular row, but a row that is seldom read is seldom checked. All five use
  leases, so that no race adds stale rows.
runs: 3
duration: 35s
data: {keys: 5k}
workload: {rate: 1500/s, write_popularity: uniform, mix: {read: 95%, update: 5%}}
faults:
  - {kind: lost-op, at: 5s, for: 5s, ops: [delete], chance: 100%}
defaults: {ttl: 10m}
strategies:
  - {name: left alone, pattern: lease}
  - {name: retries, pattern: lease, retry_invalidation: true}
  - {name: retries without a queue, pattern: lease, retry_invalidation: {queue: false}}
  - {name: short ttl, pattern: lease, ttl: 5s}
  - {name: reconciles, pattern: lease, reconcile: true}
expect:
  - stale_window_max["left alone"] > 25s
  - stale_window_max["retries"] < 15s
  - stale_window_max["short ttl"] < 5.5s
  - db_reads["short ttl"] > 3 * db_reads["retries"]
  - stale_window_max["reconciles"] > 25s
  - stale_window_max["retries without a queue"] > 25s

description: |
  An eviction inside a transaction lets the old row back in for a whole TTL (eclipse-openvsx/openvsx#2220).

  The entry is evicted while the transaction is open. A reader misses, sees the row as it was, and caches
  it; the commit comes too late. Evicting after the commit leaves only the rare late fill.
runs: 3
duration: 1m
data: {keys: 500}
workload: {rate: 2k/s, popularity: uniform, mix: {read: 99.5%, update: 0.5%}}
db: {write: {median: 100ms, p99: 500ms}}
defaults: {ttl: 1m}
strategies:
  - {name: in the transaction, pattern: spring}
  - {name: after the commit, pattern: spring, transaction_aware: true}
expect:
  - stale_ratio["in the transaction"] > 5% and stale_window_max["in the transaction"] > 50s
  - stale_reads["after the commit"] < stale_reads["in the transaction"] / 20

description: |
  Invalidations sent during a failover never arrive, and local caches stay old (redisson/redisson#4653).

  For five seconds nobody hears the broadcasts. The shared cache is right, but each instance keeps its own
  copy for two minutes. Ordered delivery catches up when the connection is back, and a short local TTL bounds
  the damage without it.
runs: 3
duration: 1m
data: {keys: 1k}
workload: {rate: 500/s, popularity: uniform, mix: {read: 98%, update: 2%}}
faults:
  - {kind: broadcast-loss, at: 10s, for: 5s}
defaults: {ttl: 10m}
strategies:
  - {name: broadcast, pattern: versioned, local: {ttl: 2m, invalidation: broadcast}}
  - {name: ordered, pattern: versioned, local: {ttl: 2m, invalidation: ordered}}
  - {name: short ttl, pattern: versioned, local: {ttl: 5s, invalidation: broadcast}}
expect:
  - {that: 'stale_reads["broadcast"] > 100 and max(stale_reads["ordered"], stale_reads["short ttl"]) < stale_reads["broadcast"] / 5', during: [21s, 60s]}
  - stale_window_max["broadcast"] > 45s

description: |
  An invalidation overtakes a read, which then stores the old value in the process for good (redis/lettuce#3481).

  The shared cache is right. But a read's answer is still on its way when the invalidation arrives, so there is
  nothing to drop yet. Ordered delivery does not help. A fill that any invalidation since its read began cancels
  leaves an old value only for as long as the broadcast takes.
runs: 5
duration: 30s
data: {keys: 100}
workload: {rate: 2k/s, popularity: uniform, mix: {read: 90%, update: 10%}}
cache: {latency: {exponential: 10ms}}
queue: {latency: 0.25ms}
defaults: {ttl: never}
strategies:
  - {name: broadcast, pattern: versioned, local: {ttl: never, invalidation: broadcast}}
  - {name: ordered, pattern: versioned, local: {ttl: never, invalidation: ordered}}
  - {name: guarded, pattern: versioned, local: {ttl: never, invalidation: broadcast, guard_fills: true}}
expect:
  - min(stale_reads["broadcast"], stale_reads["ordered"]) > 3 * stale_reads["guarded"]
  - stale_window_max["guarded"] < 1ms
  - hit_ratio["guarded"] > 99%

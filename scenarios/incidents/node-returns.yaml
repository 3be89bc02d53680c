description: |
  An unreachable node returns with the values that were deleted while it was away (facebook/mcrouter#202).

  For ten seconds the node's keys, and their deletes, go to the other nodes. It still has its memory when it
  comes back, and serves the old rows until they expire. Flushing it first costs a burst of misses instead.
runs: 8
duration: 1m
data: {keys: 2k}
workload: {rate: 1k/s, popularity: uniform, mix: {read: 97%, update: 3%}}
cache: {server: memcached, nodes: 4, when_down: rehash}
faults:
  - {kind: cache-partition, at: 10s, for: 10s, nodes: [0]}
strategies:
  - {name: rejoins as it was, pattern: cache-aside}
  - {name: flushed on rejoin, pattern: cache-aside, cache: {flush_on_rejoin: true}}
expect:
  - {that: 'stale_reads["rejoins as it was"] > 500 and stale_reads["flushed on rejoin"] < stale_reads["rejoins as it was"] / 5', during: [20s, 60s]}

description: |
  Does consistent hashing soften the loss of a node, and does rehashing around it serve old data?

  At 10s the cluster shrinks from eight nodes to seven. Hashing by modulo moves seven keys in eight, and a
  ring moves only the lost node's eighth. From 30s to 35s a node is unreachable but keeps its memory. It
  misses the deletes of those seconds, so it returns with old rows unless it is flushed first. Rehashing is
  not the cause: the same happens when the node's keys are not sent to its neighbours.
runs: 6
duration: 45s
data: {keys: 5k}
workload: {rate: 2k/s, popularity: uniform, mix: {read: 98%, update: 2%}}
cache: {nodes: 8, when_down: rehash}
faults:
  - {kind: cache-resize, at: 10s, to: 7}
  - {kind: cache-partition, at: 30s, for: 5s, nodes: [0]}
strategies:
  - {name: modulo, pattern: cache-aside, cache: {sharding: modulo}}
  - {name: ring, pattern: cache-aside, cache: {sharding: ring}}
  - {name: ring with a flush, pattern: cache-aside, cache: {sharding: ring, flush_on_rejoin: true}}
  - {name: ring without rehashing, pattern: cache-aside, cache: {sharding: ring, when_down: miss}}
expect:
  - {that: 'hit_ratio["ring"] > 80% and hit_ratio["modulo"] < 35%', during: [10s, 11s]}
  - {that: 'stale_reads["ring"] > 30 and stale_reads["ring with a flush"] < stale_reads["ring"] / 4', during: [35s, 45s]}
  - {that: 'stale_reads["ring without rehashing"] > 30', during: [35s, 45s]}

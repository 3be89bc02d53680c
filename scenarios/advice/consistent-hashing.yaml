description: |
  Does consistent hashing soften the loss of a node, and does rehashing around it serve old data?

  At 10s the cluster shrinks from eight nodes to seven. Hashing by modulo moves seven keys in eight, and a
  ring moves only the lost node's eighth. From 30s to 35s a node is unreachable but keeps its memory. Its
  keys, and their deletes, go to its neighbours, so it returns with old rows unless it is flushed first.
runs: 3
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
expect:
  - {that: 'hit_ratio["ring"] > 80% and hit_ratio["modulo"] < 35%', during: [10s, 11s]}
  - {that: 'stale_reads["ring"] > 30 and stale_reads["ring with a flush"] < 5', during: [35s, 45s]}

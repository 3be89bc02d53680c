description: |
  Does adding nodes make multi-key reads slower?

  A feed reads 40 keys at once, and waits for the slowest node that holds any of them. On one node that is
  one round trip; on sixteen it is the worst of about fifteen. In a Redis Cluster each key's slot also
  takes a command of its own, so each node gets more commands than the single one did. But sixteen links carry
  the values sooner than one. More nodes are therefore faster after all on a steady network, where the worst round
  trip is not much longer than the usual one. They are also faster from 6s, when the traffic fills one node's link.
runs: 4
duration: 8s
data: {keys: 2k, value_size: 8KiB}
workload:
  rate: {steps: [{at: 0s, rate: 100/s}, {at: 6s, rate: 450/s}]}
  batch: 40
  popularity: uniform
  mix: {read: 100%}
cache: {bandwidth: 1Gbit/s, latency: {median: 2ms, p99: 15ms}, timeout: 1s}
defaults: {ttl: 1h}
strategies:
  - {name: 1 node, pattern: cache-aside}
  - {name: 16 nodes, pattern: cache-aside, cache: {nodes: 16}}
  - {name: 1 steady node, pattern: cache-aside, cache: {latency: {median: 0.5ms, p99: 2ms}}}
  - {name: 16 steady nodes, pattern: cache-aside, cache: {nodes: 16, latency: {median: 0.5ms, p99: 2ms}}}
expect:
  - {that: 'latency_p50["16 nodes"] > 1.3 * latency_p50["1 node"]', during: [0s, 6s]}
  - {that: 'cache_ops_peak["16 nodes"] > 30 * cache_ops_peak["1 node"]', during: [0s, 6s]}
  - {that: 'latency_p50["1 node"] > 5 * latency_p50["16 nodes"]', during: [6s, 8s]}
  - {that: 'latency_p50["1 steady node"] > 1.3 * latency_p50["16 steady nodes"]', during: [0s, 6s]}

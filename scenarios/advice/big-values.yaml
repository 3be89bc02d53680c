description: |
  Does compressing or splitting a big value protect its neighbours?

  A report of 5 MiB holds its node's link for 42 ms, and every small read on that node waits behind it.
  Compression makes that wait shorter. Splitting spreads it over all nodes, so it needs other nodes to
  take the pieces. On a single node the same bytes still cross the same link, and most of the wait stays.
runs: 6
duration: 30s
data: {keys: 2k}
workload:
  - {name: users, rate: 1500/s, popularity: {zipf: 0.7}, mix: {read: 100%}}
  - {name: reports, attack: big-key, keys: 1, size: 5MiB, rate: 10/s}
cache: {nodes: 4, bandwidth: 1Gbit/s, timeout: 1s}
defaults: {ttl: 1h}
strategies:
  - cache-aside
  - {name: compressed, pattern: cache-aside, compress: true}
  - {name: split, pattern: cache-aside, chunk: true}
  - {name: one node, pattern: cache-aside, cache: {nodes: 1}}
  - {name: split on one node, pattern: cache-aside, chunk: true, cache: {nodes: 1}}
expect:
  - {that: 'latency_p99["compressed"] < latency_p99["cache-aside"] / 3', stream: users}
  - {that: 'latency_p99["split"] < latency_p99["cache-aside"] / 2', stream: users}
  - {that: 'latency_p99["split on one node"] > 0.5 * latency_p99["one node"]', stream: users}

description: |
  Does splitting a hot key, or caching it locally, save its node?

  From 3s one post of 20 KiB is read 7,000 times a second, which is more than its node's link can carry.
  Everyone else whose keys are on that node suffers with it. Copies on all four nodes, or in each instance,
  take the load away once the key has been noticed. The price is freshness: the post is also edited, and a
  local copy does not hear of it. A split key is stale less often: when an edit races the filling of a copy.
runs: 3
duration: 13s
data: {keys: 10k, value_size: 20KiB}
workload:
  - {name: users, rate: 1k/s, popularity: {zipf: 0.7}, mix: {read: 99%, update: 1%}}
  - {name: viral post, attack: hot-key, new: true, rate: 7k/s, at: 3s, for: 10s, mix: {read: 99.9%, update: 0.1%}}
cache: {nodes: 4, bandwidth: 1Gbit/s}
strategies:
  - cache-aside
  - {name: split, pattern: cache-aside, hot_keys: {action: split}}
  - {name: local, pattern: cache-aside, hot_keys: {action: local}}
expect:
  - {that: 'latency_p99["cache-aside"] > 90ms', stream: users, during: [6s, 13s]}
  - {that: 'latency_p99["split"] < 25ms and latency_p99["local"] < 25ms', stream: users, during: [6s, 13s]}
  - {that: 'stale_ratio["local"] > 30% and stale_ratio["local"] > 2 * stale_ratio["split"]', stream: viral post}

description: |
  Empty cache nodes overload the database, and the overload outlasts its cause (Slack, 22 February 2022).

  At 10s three of four warm nodes are replaced by empty ones. The misses queue at the database until every
  query finishes after its client has left. Nothing refills the cache, so the misses go on for good, and the
  retries add to them. A limit on queries fails some requests at once, lets the rest fill the cache, and so
  admits more and more of the traffic.
runs: 3
duration: 1m
data: {keys: 5k}
workload: {rate: 1k/s, popularity: {zipf: 0.6}, mix: {read: 99.5%, update: 0.5%}}
app: {retries: 1}
cache: {nodes: 4}
db: {capacity: 250/s, read: {median: 10ms, p99: 50ms}}
faults:
  - {kind: cache-flush, at: 10s, nodes: [0, 1, 2]}
defaults: {ttl: 1h}
strategies:
  - {name: unlimited, pattern: cache-aside}
  - {name: limited, pattern: cache-aside, rate_limit: {rate: 200/s}}
expect:
  - {that: 'error_ratio["unlimited"] > 40% and error_ratio["limited"] < 0.1%', during: [45s, 60s]}
  - recovered["limited"] and not recovered["unlimited"]

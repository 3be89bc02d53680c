description: |
  Does jitter on the TTL prevent an avalanche?

  The cache was loaded at one instant, so with a fixed TTL every entry expires at 20s, and again a TTL
  later. Jitter spreads those expiries, and the peak falls. At 50s the cache is flushed. All entries then
  go at once whatever their TTL, and jitter changes nothing.
runs: 5
duration: 60s
data: {keys: 2k}
workload: {rate: 2500/s, popularity: {zipf: 0.5}, mix: {read: 100%}}
cache: {start: preloaded}
db: {capacity: 2k/s, read: {median: 10ms, p99: 50ms}}
faults:
  - {kind: cache-flush, at: 50s}
defaults: {ttl: 20s}
strategies:
  - {name: fixed ttl, pattern: cache-aside}
  - {name: jitter, pattern: cache-aside, jitter: 30%}
expect:
  - {that: 'db_qps_peak["jitter"] < db_qps_peak["fixed ttl"] / 4', during: [0s, 50s]}
  - {that: 'db_qps_peak["jitter"] > 0.9 * db_qps_peak["fixed ttl"]', during: [50s, 60s]}

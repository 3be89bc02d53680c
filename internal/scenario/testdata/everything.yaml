name: Everything
description: "Uses most forms that a scenario has: 缓存"
duration: 90s
data:
  - {name: products, keys: 1M, value_size: {quantiles: {p50: 1KiB, p99: 20KiB, max: 1MB}}}
  - {name: prices, value_size: 64B}
workload:
  - name: users
    data: products
    rate: {steps: [{at: 0s, rate: 1k/s}, {at: 30s, rate: 1200/min}]}
    popularity: {hotspot: {keys: 1%, traffic: 90%}}
    read_back: 10%
  - {name: admin, data: prices, clients: 3, think: {uniform: [1s, 9s]}, mix: {update: 100%}}
  - {attack: penetration, data: products, rate: {ramp: [1k/s, 9k/s]}, at: 30s, for: 20s, pool: 10k}
cache:
  nodes: 3
  replicas: 1
  failover: 5s
  capacity: 2GiB
  eviction: allkeys-lru
  overhead: 64B
  persistence: {snapshot: 5m}
db: {capacity: 5k/s, read: 4ms}
defaults: {ttl: 1m, jitter: 20%}
strategies:
  - no-cache
  - cache-aside
  - name: guarded
    pattern: cache-aside
    jitter: false
    single_flight: true
    null_cache: {ttl: 5s}
    cache: {nodes: 6}
    db: {connections: 7}
  - name: mixed
    pattern: ttl-only
    ttl: 2m
    per_data:
      prices: {pattern: double-delete, ttl: 10s, jitter: [1s, 5s]}
faults:
  - {kind: cache-crash, at: 45s, for: 20s, nodes: [0, hottest]}
  - {kind: lost-op, ops: delete, chance: 0.1%}
slo:
  - db_qps_peak < 8000
  - {that: error_ratio < 1%, stream: users, during: [45s, 65s]}
expect:
  - db_reads["guarded"] < db_reads["cache-aside"]
  - not meets_slo["cache-aside"]

name: loaded
description: A busy design, to see what features cost. It should run at half the baseline's rate or better.
runs: 1
duration: 200s

data: {keys: 1M, value_size: {median: 1KiB, p99: 8KiB}}
workload:
  - {name: users, rate: 18k/s}
  - {name: scraper, attack: penetration, rate: 8k/s, at: 50s, for: 50s}

cache: {nodes: 12, capacity: 100k, eviction: allkeys-lru, start: cold}
db: {capacity: 30k/s}
faults:
  - {kind: cache-crash, at: 120s, for: 20s, nodes: [0]}

strategies:
  - {name: guarded, pattern: cache-aside, ttl: 60s, single_flight: true, jitter: true, null_cache: true, bloom: true, breaker: true}

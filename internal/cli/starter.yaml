# Only workload and strategies are required. `cachedrill list` shows all that can be set, and
# docs/inputs.md says where to find each number in production.
description: Which pattern keeps our database up and our data fresh?
# runs: 5                       # seeds for each strategy; without it, as many as the answer needs
duration: 2m                    # simulated time

data:
  keys: 100k                    # rows in the table
  value_size: 1KiB

workload:
  - name: users
    rate: 5k/s
    popularity: {zipf: 0.99}    # higher is more skewed; or uniform
    mix: {read: 95%, update: 5%}
  # - {name: scraper, attack: penetration, rate: 10k/s, at: 30s, for: 20s}

app:
  instances: 4
  timeout: 1s

cache:
  nodes: 1
  capacity: unlimited           # or entries (50k), or bytes (2GiB)
  latency: {median: 0.5ms, p99: 2ms}

db:
  capacity: 15k/s               # the reads a second at which a load test stops rising
  read: {median: 3ms, p99: 20ms}
  write: {median: 5ms, p99: 30ms}

faults:
  - {kind: cache-flush, at: 1m}

defaults: {ttl: 1m}             # every strategy starts from these

strategies:
  - ttl-only
  - cache-aside
  - name: guarded
    pattern: cache-aside
    single_flight: true
    jitter: 20%

slo:                            # judged for each strategy
  - error_ratio < 0.1%
  - stale_ratio < 10%
  - latency_p99 < 50ms

# expect:                       # a failure exits with 3, to guard a design in CI
#   - meets_slo["guarded"]

description: |
  A product page with a long tail, a cache that is flushed at the busiest hour, and a scraper.

  The plain design is fine on a quiet day. Compare what the flush and the scraper do to it, and put in your
  own numbers.
duration: 45s

data:
  keys: 50k                       # products that can be asked for
  value_size: {median: 2KiB, p99: 30KiB}

workload:
  - name: shoppers
    rate: 2k/s
    popularity: {zipf: 1.0}       # higher is more skewed
    write_popularity: uniform     # sellers edit any product, not the popular ones
    mix: {read: 99%, update: 1%}
  - {name: scraper, attack: penetration, rate: 2k/s, at: 30s, for: 10s}

cache: {capacity: 1GiB, eviction: allkeys-lru}
db:
  capacity: 1500/s                # where a load test of the query stops rising
  read: {median: 5ms, p99: 30ms}

faults:
  - {kind: cache-flush, at: 10s}

defaults: {ttl: 5m}
strategies:
  - cache-aside
  - {name: guarded, pattern: cache-aside, single_flight: true, jitter: 20%, bloom: true}

slo:
  - error_ratio < 0.1%
  - stale_ratio < 0.1%
  - latency_p99 < 100ms
expect:
  - meets_slo["guarded"] and not meets_slo["cache-aside"]

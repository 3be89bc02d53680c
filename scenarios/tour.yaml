name: tour
description: |
  A product page gets 6,000 requests a second, and its database can serve 4,000 reads a second. At 15s
  someone flushes the cache. From 35s to 55s a scraper asks for products that do not exist.

  With expiry alone, most reads see an old product. Deleting the entry on each write fixes that, if the
  delete comes after the write and not before. But neither stops the scraper, whose keys are never cached.
  It overloads the database, and the outage outlasts the attack: queries now finish after their clients
  have timed out, so nothing refills the cache. The guarded strategy caches "not found", and stays up.
  It also takes a lease for each fill, so that none of its reads is stale.
runs: 3
duration: 80s

data: {keys: 50k, value_size: 2KiB}

workload:
  - name: shoppers
    rate: 6k/s
    popularity: {zipf: 1.1}
    mix: {read: 99.5%, update: 0.5%}
  - {name: scraper, attack: penetration, rate: 5k/s, pool: 2k, at: 35s, for: 20s}

db: {capacity: 4k/s}

faults:
  - {kind: cache-flush, at: 15s}

defaults: {ttl: 1m}

strategies:
  - ttl-only
  - delete-first
  - cache-aside
  - name: guarded
    pattern: lease
    jitter: 20%
    null_cache: true

slo:
  - error_ratio < 0.1%
  - stale_ratio < 2%
  - latency_p99 < 100ms

expect:
  - meets_slo["guarded"]
  - stale_reads["guarded"] == 0
  - not recovered["cache-aside"]
  - that: stale_ratio["ttl-only"] > 50%
    during: [0s, 15s]
  - that: stale_ratio["cache-aside"] < stale_ratio["delete-first"]
    during: [0s, 35s]

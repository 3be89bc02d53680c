description: |
  Does caching "not found" stop penetration? Must it be brief, and may it hold database errors too?

  It stops the broken links, which repeat 100 ids. It does nothing against the scraper, which never repeats
  one, and whose entries then push real rows out of the cache. That is the reason to keep them brief, or else
  in a cache of their own: an insert removes its own row's entry anyway. Caching errors spares the database
  during its outage at 33s, and makes readers fail for up to a TTL after it is back.
runs: 5
duration: 46s
data: {keys: 5k}
workload:
  - {name: users, rate: 500/s, popularity: {zipf: 0.8}}
  - {name: broken links, attack: penetration, pool: 100, rate: 1k/s, at: 2s, for: 8s}
  - {name: scraper, attack: penetration, rate: 1500/s, at: 15s, for: 15s}
cache: {capacity: 10k, eviction: allkeys-lru}
faults:
  - {kind: db-outage, at: 33s, for: 10s}
strategies:
  - cache-aside
  - {name: for 10m, pattern: cache-aside, null_cache: {ttl: 10m}}
  - {name: for 10m and apart, pattern: cache-aside, null_cache: {ttl: 10m, separate: 2k}}
  - {name: for 2s, pattern: cache-aside, null_cache: {ttl: 2s}}
  - {name: errors too, pattern: cache-aside, null_cache: {ttl: 2s, on_error: true}}
expect:
  - {that: 'db_reads["for 2s"] < db_reads["cache-aside"] / 10', stream: broken links}
  - {that: 'db_reads["for 2s"] > 0.99 * db_reads["cache-aside"]', stream: scraper}
  - {that: 'hit_ratio["for 10m"] < hit_ratio["for 2s"] - 8%', during: [25s, 30s]}
  - {that: 'hit_ratio["for 10m"] < hit_ratio["for 10m and apart"] - 8%', during: [25s, 30s]}
  - {that: 'error_ratio["errors too"] > 0.1% and error_ratio["for 2s"] == 0', during: [43s, 46s]}

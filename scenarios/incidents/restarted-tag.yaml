description: |
  An invalidated page becomes valid again, because its tag's counter was evicted (symfony/symfony#43301).

  A tag that is missing counts as 0. A page that was stored before its row's first write holds that 0, and so
  matches again once the cache has evicted the tag. With a random token a missing tag matches no page, so the
  same evictions only cause misses.
runs: 3
duration: 1m
data:
  - {name: products, keys: 2k}
  - {name: pages, keys: 1k, built_from: {data: products, rows: 2}}
workload:
  - {name: browse, data: pages, rate: 200/s, popularity: uniform}
  - {name: edit, data: products, rate: 50/s, popularity: uniform, mix: {update: 100%}}
cache: {capacity: 1k, eviction: allkeys-random}
strategies:
  - {name: counter, pattern: no-cache, per_data: {pages: {pattern: tag-versions, token: counter, ttl: 1m}}}
  - {name: random token, pattern: no-cache, per_data: {pages: {pattern: tag-versions, ttl: 1m}}}
expect:
  - stale_reads["counter"] > 10 and stale_reads["random token"] == 0

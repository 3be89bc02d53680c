description: |
  Which way of invalidating pages wins: a short TTL, a generation key, tags, or lists of ids?

  It depends on how often the products are written. At one write a second, tags are never stale and query the
  least, while a generation key already misses almost half of the reads. Try other rates with
  --set workload.edit.rate=1/min.
runs: 3
duration: 1m
data:
  - {name: products, keys: 2k}
  - {name: pages, keys: 200, value_size: 30KiB, read: 40ms, built_from: {data: products, rows: 10}}
workload:
  - {name: browse, data: pages, rate: 100/s}
  - {name: edit, data: products, rate: 1/s, popularity: uniform, mix: {update: 100%}}
defaults: {pattern: cache-aside, ttl: 2m}
strategies:
  - {name: short ttl, per_data: {pages: {pattern: ttl-only, ttl: 10s}}}
  - {name: generation, per_data: {pages: generation}}
  - {name: tags, per_data: {pages: tag-versions}}
  - {name: id list, per_data: {pages: id-list}}
expect:
  - read_latency_mean["tags"] < read_latency_mean["generation"]
  - stale_reads["tags"] == 0 and stale_reads["generation"] == 0 and stale_reads["short ttl"] > 0
  - db_reads["generation"] > 5 * db_reads["tags"]

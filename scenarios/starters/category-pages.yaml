description: |
  Category pages that each list 20 products, and six ways to keep them fresh.

  A short TTL is the simplest, and is often stale. A generation key is never stale, but any write empties the
  whole cache of pages. Tags and lists of ids keep both the hits and the freshness, and pay in cache commands.
  Put in your own numbers: the rate of writes decides the most.
duration: 1m

data:
  - {name: products, keys: 10k}
  - name: pages
    keys: 500
    value_size: 30KiB
    read: {median: 40ms, p99: 200ms}      # to query and render one page
    built_from:
      data: products
      rows: 20
      reorder: 10%                        # of updates also move a product onto another page

workload:
  - {name: browse, data: pages, rate: 200/s}
  - {name: detail, data: products, rate: 200/s, mix: {read: 100%}}
  - {name: edit, data: products, rate: 10/s, popularity: uniform, mix: {update: 100%}}

app: {timeout: 5s}

defaults: {pattern: cache-aside, ttl: 1m}
strategies:
  - {name: short ttl, per_data: {pages: {pattern: ttl-only, ttl: 10s}}}
  - {name: generation, per_data: {pages: generation}}
  - {name: tag index, per_data: {pages: tag-index}}
  - {name: tag versions, per_data: {pages: tag-versions}}
  - {name: id list, per_data: {pages: id-list}}
  - {name: versioned key, per_data: {pages: versioned-key}}

slo:
  - {that: stale_ratio < 3%, data: pages}
  - {that: db_qps_mean < 60, data: pages}
expect:
  - meets_slo["tag versions"] and meets_slo["id list"]
  - not meets_slo["short ttl"] and not meets_slo["generation"] and not meets_slo["versioned key"]

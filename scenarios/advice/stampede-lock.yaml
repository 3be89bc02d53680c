description: |
  Does a lock stop a stampede, at the price of blocking 999 of 1,000 requests?

  The front page is read 2,000 times a second and takes 500 ms to build, so 1,000 readers arrive while it
  is missing. Without a defence they all query. With a lock one does, and the other 999 wait, though for
  half as long on average as a query takes. The waiting can be avoided: serve the old page while one reader
  rebuilds it, or rebuild it early. Only the lock helps at 20s, when a flush leaves no old page to serve.
runs: 8
duration: 30s
data: {keys: 1, value_size: 50KiB}
workload: {rate: 2k/s, mix: {read: 100%}}
cache: {start: preloaded}
db: {read: 500ms, capacity: 4k/s}
faults:
  - {kind: cache-flush, at: 20s}
defaults: {ttl: 15s}
strategies:
  - cache-aside
  - {name: lock, pattern: cache-aside, mutex: true}
  - {name: serves stale, pattern: cache-aside, stale_while_revalidate: true}
  - {name: early refresh, pattern: cache-aside, early_refresh: true}
expect:
  - {that: 'abs(db_reads["cache-aside"] - 1000) < 100 and db_reads["lock"] == 1', during: [5s, 18s]}
  - {that: 'coalesced_ratio["lock"] * reads["lock"] > 900', during: [5s, 18s]}
  - {that: 'db_reads["serves stale"] == 1 and latency_p999["serves stale"] < 10ms and latency_p99["lock"] > 300ms', during: [5s, 18s]}
  - {that: 'db_reads["early refresh"] < 50', during: [5s, 18s]}
  - {that: 'db_reads["serves stale"] > 900 and db_reads["early refresh"] > 900 and db_reads["lock"] == 1', during: [19s, 25s]}

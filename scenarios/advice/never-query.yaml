description: |
  Does a full cache, or a three-minute reload, shield the database completely?

  Neither queries on a read, so the scraper at 30s does not reach the database. But the risk has only moved.
  At 4m the cache is flushed, and each row is "not found" until it is put back: by the next reload, or in
  the full cache by its next write. The reload also serves rows that are up to three minutes old.
runs: 3
duration: 8m
data: {keys: 10k}
workload:
  - {name: users, rate: 100/s, write_popularity: uniform, mix: {read: 98%, update: 2%}}
  - {name: scraper, attack: penetration, rate: 2k/s, at: 30s, for: 10s}
faults:
  - {kind: cache-flush, at: 4m}
strategies:
  - cache-aside
  - full-cache
  - {name: reload, pattern: periodic-refresh, every: 3m}
expect:
  - {that: 'db_reads["full-cache"] == 0 and db_reads["reload"] == 0 and db_reads["cache-aside"] > 19k', stream: scraper}
  - {that: 'missing_ratio["full-cache"] > 80% and missing_ratio["reload"] > 2%', during: [4m, 4m1s]}
  - {that: 'missing_ratio["full-cache"] > 70% and missing_ratio["reload"] == 0', during: [7m5s, 8m]}
  - stale_window_max["reload"] > 170s

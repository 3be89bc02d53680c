description: |
  A slow load stores the old row after the write that should have removed it (google/guava#1881).

  The write invalidates while the row is still being loaded. There is no entry yet, so nothing happens, and
  the reader then stores what it read. With a lease, the write voids the reader's right to fill. With
  versions, the old row loses against the new one.
runs: 8
duration: 1m
data: {keys: 2k}
workload: {rate: 1k/s, popularity: uniform, mix: {read: 90%, update: 10%}}
db: {read: {median: 50ms, p99: 300ms}}
defaults: {ttl: 30s}
strategies: [cache-aside, lease, versioned]
expect:
  - stale_reads["cache-aside"] > 50 and stale_window_max["cache-aside"] > 20s
  - stale_reads["lease"] == 0 and stale_reads["versioned"] == 0

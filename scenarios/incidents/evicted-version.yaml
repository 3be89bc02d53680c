description: |
  A late fill passes the version check, because the newer entry was evicted (Meta, "Cache made consistent").

  A version stops an old row from replacing a new one only while the new one is there. This cache is so short
  of memory that an entry can be gone before a slow query returns. With room to spare the same design is never
  stale. A lease is safe in both: when it is evicted, the fill is refused.
runs: 3
duration: 30s
data: {keys: 2k}
workload: {rate: 2k/s, popularity: uniform, mix: {read: 80%, update: 20%}}
app: {timeout: 5s}
cache: {capacity: 400}
db: {read: {median: 50ms, p99: 1s}, capacity: unlimited}
strategies:
  - versioned
  - {name: versioned with room, pattern: versioned, cache: {capacity: 4k}}
  - lease
expect:
  - stale_reads["versioned"] > 10
  - stale_reads["versioned with room"] == 0 and stale_reads["lease"] == 0

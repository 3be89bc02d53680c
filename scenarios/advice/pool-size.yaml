description: |
  The database is overloaded after a flush. Does a larger connection pool help?

  The database can serve 400 reads a second, and reaches that with 4 queries at once. More connections only
  make the queries share it: each takes longer, and contention lowers the total. After the flush every query
  ends when its client has left, so nothing refills the cache, whatever the pool. A small pool with a short
  queue fails the excess at once and serves the rest in time, and the cache fills again.
runs: 3
duration: 40s
data: {keys: 4k}
workload: {rate: 1k/s, popularity: {zipf: 0.6}, mix: {read: 99.5%, update: 0.5%}}
app: {retries: 2}
db: {capacity: 400/s, read: {median: 8ms, p99: 35ms}}
faults:
  - {kind: cache-flush, at: 5s}
defaults: {ttl: 1h}
strategies:
  - {name: pool of 20, pattern: cache-aside, db: {connections: 20}}
  - {name: pool of 500, pattern: cache-aside, db: {connections: 500}}
  - {name: pool of 8 with a short queue, pattern: cache-aside, db: {connections: 8, max_waiting: 100}}
slo:
  - {that: error_ratio < 1%, during: [30s, 40s]}
expect:
  - not recovered["pool of 20"] and not recovered["pool of 500"]
  - that: error_ratio["pool of 20"] > 30% and error_ratio["pool of 500"] > 30% and error_ratio["pool of 8 with a short queue"] < 1%
    during: [30s, 40s]

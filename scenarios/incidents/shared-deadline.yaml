description: |
  A shared load dies with its first caller, and every waiter fails with it (bucketeer-io/bucketeer#2552).

  The database is idle, but one load in five takes longer than a client waits. When the first caller leaves,
  the load is cancelled, and so are the readers who joined it a moment ago. A detached load goes on, serves
  those who still have time, and fills the cache.
runs: 10
duration: 1m
data: {keys: 20, value_size: 20KiB}
workload: {rate: 2k/s, popularity: uniform, mix: {read: 100%}}
app: {instances: 1, timeout: 500ms}
db: {read: {uniform: [100ms, 600ms]}}
defaults: {ttl: 5s}
strategies:
  - {name: first caller's deadline, pattern: cache-aside, single_flight: true}
  - {name: detached, pattern: cache-aside, single_flight: {detach: true}}
expect:
  - error_ratio["first caller's deadline"] > 1%
  - error_ratio["detached"] < error_ratio["first caller's deadline"] / 5

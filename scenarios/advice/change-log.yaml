description: |
  Does updating the cache from the change log converge only if reads never fill it?

  While the log's consumer is the only one to set entries, each ends up as the database has it, and no
  stale window outlasts the log's lag. A reader's fill can land after the consumer's newer value, but only
  if the row that it read is older than the log's lag. So fills are harmless behind a slow log, and leave old
  rows behind a fast one, or when they read a replica that lags more than the log. Never filling has its
  price too: a row is cached only for one TTL after each write.
runs: 3
duration: 40s
data: {keys: 2k}
workload: {rate: 2k/s, popularity: uniform, mix: {read: 90%, update: 10%}}
db: {read: {quantiles: {p50: 20ms, p99: 200ms, max: 400ms}}, change_lag: 10ms, capacity: unlimited}
defaults: {ttl: 5s}
strategies:
  - {name: never fills, pattern: cdc-update}
  - {name: fills, pattern: cdc-update, fill_on_miss: true}
  - {name: fills behind a slow log, pattern: cdc-update, fill_on_miss: true, db: {change_lag: 500ms}}
  - {name: fills from a slower replica, pattern: cdc-update, fill_on_miss: true, db: {change_lag: 500ms, replicas: 1, replica_lag: 1s}}
expect:
  - stale_window_max["never fills"] < 50ms
  - stale_window_max["fills"] > 3s
  - stale_window_max["fills behind a slow log"] < 600ms
  - hit_ratio["fills"] > 1.5 * hit_ratio["never fills"]
  - stale_window_max["fills from a slower replica"] > 3s

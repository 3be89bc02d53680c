description: |
  Does writing the database and then deleting the entry go stale only in rare cases?

  It goes stale when a reader misses, loads the old row, and fills it in after the delete. Profiles are
  seldom written, so a miss and a write hardly ever meet. Live scores are written four times a second:
  each write causes a miss, which the next write can overtake. With fills from a lagging replica, no race
  is needed at all, because the first reader after the delete gets the old row. A lease closes the race,
  but does nothing about the replica.
runs: 3
duration: 20s
data:
  - {name: profiles, keys: 10k}
  - {name: scores, keys: 50, value_size: 200B}
workload:
  - {name: visitors, data: profiles, rate: 500/s, popularity: uniform, mix: {read: 95%, update: 5%}}
  - {name: fans, data: scores, rate: 1k/s, popularity: uniform, mix: {read: 80%, update: 20%}}
db: {read: {median: 5ms, p99: 60ms}}
defaults: {ttl: 1m}
strategies:
  - cache-aside
  - {name: replicas, pattern: cache-aside, db: {replicas: 2, replica_lag: 100ms}}
  - lease
  - {name: lease with replicas, pattern: lease, db: {replicas: 2, replica_lag: 100ms}}
expect:
  - {that: 'stale_ratio["cache-aside"] < 0.05%', data: profiles}
  - {that: 'stale_ratio["cache-aside"] > 1%', data: scores}
  - {that: 'stale_ratio["replicas"] > 50%', data: scores}
  - stale_reads["lease"] == 0
  - {that: 'stale_ratio["lease with replicas"] > 50%', data: scores}

description: |
  The reload lock expires before a slow reload ends, and lets more loaders in (c2corg/v6_api#374).

  A reload takes 400 ms, well within its one-second lock. From 20s the database is ten times slower, so each
  second another reader gets the lock and starts the same reload, just when the database can least afford it.
  A lock that outlasts the slowest reload keeps it at one.
runs: 3
duration: 1m
data: {keys: 20, value_size: 50KiB}
workload: {rate: 200/s, popularity: uniform, mix: {read: 100%}}
app: {timeout: 30s}
db: {read: 400ms}
faults:
  - {kind: db-slow, at: 20s, for: 30s, factor: 10}
defaults: {ttl: 10s}
strategies:
  - {name: 1s lock, pattern: cache-aside, mutex: {lock_ttl: 1s, poll: 100ms}}
  - {name: 30s lock, pattern: cache-aside, mutex: {lock_ttl: 30s, poll: 100ms}}
expect:
  - {that: 'db_reads["1s lock"] == db_reads["30s lock"]', during: [0s, 19s]}
  - {that: 'db_reads["1s lock"] > 2.5 * db_reads["30s lock"]', during: [20s, 50s]}

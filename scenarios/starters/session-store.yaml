description: |
  Sessions that are written often, and read back at once by the user who wrote them.

  Nobody may see their own change undone, and no write may be lost. Fills come from a replica that lags, and
  two instances crash. Deleting the entry sends the read-back to that replica; buffering loses writes.
duration: 20s

data: {keys: 10k, value_size: 500B}

workload:
  name: users
  rate: 1k/s
  popularity: {zipf: 0.5}         # some users are busier, none by much
  mix: {read: 80%, update: 20%}
  read_back: {share: 50%, after: 20ms}   # the page after a form

app: {instances: 4, retries: 1}
db: {replicas: 1, replica_lag: {median: 50ms, p99: 500ms}}

faults:
  - {kind: app-crash, at: 15.5s, for: 2s, instances: [0, 1]}

defaults: {ttl: 30m}
strategies:
  - cache-aside
  - versioned
  - {pattern: write-behind, allocate: true}

slo:
  - own_stale_reads == 0
  - lost_writes == 0
expect:
  - meets_slo["versioned"]
  - own_stale_reads["cache-aside"] > 1000
  - lost_writes["write-behind"] > 10

description: |
  View counters, where a few rows get more increments than a row's lock lets through.

  Writing each increment to the database jams it. Merging them in memory is cheap, and loses the last second
  of an instance that crashes. Merging them behind a durable queue loses nothing, and each write waits for it.
duration: 12s

data: {keys: 1k, value_size: 16B}

workload:
  name: viewers
  rate: 1500/s
  popularity: {zipf: 1.3}
  mix: {read: 40%, increment: 60%}

db:
  write: {median: 5ms, p99: 30ms} # one row takes one write at a time

faults:
  - {kind: app-crash, at: 8.5s, for: 100ms, instances: [0, 1]}

strategies:
  - {name: every write, pattern: update-after}
  - {name: merged in memory, pattern: write-behind, allocate: true, flush_every: 1s}
  - {name: merged in a queue, pattern: write-behind, allocate: true, flush_every: 1s, buffer: queue}

slo:
  - error_ratio < 1%
  - lost_writes == 0
expect:
  - meets_slo["merged in a queue"]
  - error_ratio["every write"] > 20%
  - lost_writes["merged in memory"] > 20

description: |
  Does write-behind cut database writes, and lose data in a crash?

  It gathers a second of writes, merges those to one row, and sends them in batches. At 27.5s two of the
  four instances crash, and the acknowledged writes in their memory are gone; a durable queue keeps them.
  The saving depends on the rows being cached. A write to an uncached row goes straight to the database,
  so a log that nobody reads gains nothing, unless the strategy has `allocate: true`.
runs: 4
duration: 30s
data:
  - {name: carts, keys: 2k}
  - {name: log, keys: 1M, value_size: 200B}
workload:
  - {name: shoppers, data: carts, rate: 2k/s, popularity: {zipf: 0.7}, mix: {read: 60%, update: 40%}}
  - {name: logger, data: log, rate: 200/s, popularity: uniform, mix: {update: 100%}}
faults:
  - {kind: app-crash, at: 27.5s, for: 1s, instances: [0, 1]}
strategies:
  - write-through
  - {name: in memory, pattern: write-behind}
  - {name: in a queue, pattern: write-behind, buffer: queue}
expect:
  - {that: 'db_writes["in memory"] < db_writes["write-through"] / 10', data: carts}
  - {that: 'db_writes["in memory"] > 0.9 * db_writes["write-through"]', data: log}
  - lost_writes["in memory"] > 5
  - lost_writes["in a queue"] == 0 and lost_writes["write-through"] == 0

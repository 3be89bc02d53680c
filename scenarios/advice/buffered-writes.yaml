description: |
  Does write-behind cut database writes, and lose data in a crash?

  It gathers a second of writes, merges those to one row, and sends them in batches. Most of the saving in
  queries comes from the batches: merging alone saves about half. At 13.5s all instances crash, and the
  acknowledged writes in their memory are gone; a durable queue keeps them. A write to an uncached row goes
  straight to the database, so a log that nobody reads gains nothing, unless the strategy has `allocate: true`.
runs: 4
duration: 15s
data:
  - {name: carts, keys: 1k}
  - {name: log, keys: 100k, value_size: 200B}
workload:
  - {name: shoppers, data: carts, rate: 1k/s, popularity: {zipf: 0.7}, mix: {read: 60%, update: 40%}}
  - {name: logger, data: log, rate: 100/s, popularity: uniform, mix: {update: 100%}}
faults:
  - {kind: app-crash, at: 13.5s, for: 1s}
strategies:
  - write-through
  - {name: in memory, pattern: write-behind}
  - {name: in a queue, pattern: write-behind, buffer: queue}
  - {name: no batches, pattern: write-behind, batch: 1}
expect:
  - {that: 'db_writes["in memory"] < db_writes["write-through"] / 10', data: carts}
  - {that: 'db_writes["in memory"] > 0.9 * db_writes["write-through"]', data: log}
  - lost_writes["in memory"] > 5
  - lost_writes["in a queue"] == 0 and lost_writes["write-through"] == 0
  - {that: 'db_writes["no batches"] > db_writes["write-through"] / 3', data: carts}

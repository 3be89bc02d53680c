description: |
  Is deleting the entry before writing the database the safe order?

  Any reader who comes between the delete and the commit brings the old row back, and on a popular row
  someone always does. Deleting first is safer in one case only: when deletes can fail, the write can be
  called off. Here the cache loses a fifth of all deletes from 20s on. The archive's rows are seldom read,
  so there the order protects them, at the price of failed writes.
runs: 3
duration: 40s
data:
  - {name: products, keys: 10k}
  - {name: archive, keys: 2k}
workload:
  - {name: shoppers, data: products, rate: 3k/s, mix: {read: 98%, update: 2%}}
  - {name: clerks, data: archive, rate: 400/s, popularity: uniform, mix: {read: 80%, update: 20%}}
faults:
  - {kind: lost-op, at: 20s, ops: [delete], chance: 20%}
defaults: {ttl: 1m}
strategies:
  - cache-aside
  - {pattern: delete-first, on_invalidate_error: fail}
expect:
  - {that: 'stale_ratio["delete-first"] > 5 * stale_ratio["cache-aside"]', data: products, during: [0s, 20s]}
  - {that: 'stale_ratio["cache-aside"] > 10 * stale_ratio["delete-first"]', data: archive, during: [20s, 40s]}
  - {that: 'error_ratio["delete-first"] > 2%', data: archive, during: [20s, 40s]}

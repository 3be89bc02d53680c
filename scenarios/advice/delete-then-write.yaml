description: |
  Is deleting the entry before writing the database the safe order?

  Any reader who comes between the delete and the commit brings the old row back, and on a popular row
  someone always does. Deleting first has one advantage: a write whose delete failed can be called off.
  From 20s the cache loses half of all deletes. Calling those writes off then beats deleting afterwards, on
  popular products and on the seldom-read archive alike. The order alone gains nothing. Deleting afterwards
  and retrying the failed deletes does about as well, and fails no write.
runs: 6
duration: 50s
data:
  - {name: products, keys: 2k}
  - {name: archive, keys: 2k}
workload:
  - {name: shoppers, data: products, rate: 1k/s, mix: {read: 95%, update: 5%}}
  - {name: clerks, data: archive, rate: 400/s, popularity: uniform, mix: {read: 80%, update: 20%}}
faults:
  - {kind: lost-op, at: 20s, ops: [delete], chance: 50%}
defaults: {ttl: 1m}
strategies:
  - cache-aside
  - delete-first
  - {name: delete-first or fail, pattern: delete-first, on_invalidate_error: fail}
  - {name: cache-aside with retries, pattern: cache-aside, retry_invalidation: true}
expect:
  - {that: 'stale_ratio["delete-first"] > 5 * stale_ratio["cache-aside"]', data: products, during: [0s, 20s]}
  - {that: 'stale_ratio["cache-aside"] > 1.3 * stale_ratio["delete-first or fail"]', data: products, during: [30s, 50s]}
  - {that: 'stale_ratio["delete-first"] > 1.3 * stale_ratio["delete-first or fail"]', data: products, during: [30s, 50s]}
  - {that: 'stale_ratio["cache-aside with retries"] < stale_ratio["cache-aside"] / 3', data: products, during: [30s, 50s]}
  - {that: 'min(stale_ratio["cache-aside"], stale_ratio["delete-first"]) > 10 * stale_ratio["delete-first or fail"]', data: archive, during: [30s, 50s]}
  - {that: 'stale_ratio["cache-aside with retries"] < stale_ratio["cache-aside"] / 10', data: archive, during: [30s, 50s]}
  - {that: 'error_ratio["delete-first or fail"] > 5% and error_ratio["cache-aside with retries"] == 0', data: archive, during: [30s, 50s]}

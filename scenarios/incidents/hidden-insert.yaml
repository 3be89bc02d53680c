description: |
  A cached "not found" hides a row that has since been created (dust-tt/dust#21945).

  Rows are deleted and created again, and readers keep asking for them in between. If an insert does not
  remove the cached absence, the new row stays hidden until that expires. The first strategy invalidates
  nothing; the second deletes the entry on every write, inserts included.
runs: 3
duration: 1m
data: {keys: 1k}
workload:
  - {name: readers, rate: 1k/s, popularity: uniform, mix: {read: 100%}}
  - {name: removals, rate: 20/s, mix: {delete: 100%}, at: 0s, for: 10s}
  - {name: creations, rate: 20/s, mix: {insert: 100%}, at: 20s, for: 10s}
defaults: {ttl: 5s, null_cache: {ttl: 5m}}
strategies:
  - {name: absence stays, pattern: ttl-only}
  - {name: insert invalidates, pattern: cache-aside}
expect:
  - false_absent["absence stays"] > 3000
  - false_absent["insert invalidates"] < false_absent["absence stays"] / 50

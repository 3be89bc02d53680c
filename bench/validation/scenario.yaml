# Short lives and many writes, so that a few seconds hold hundreds of expiries and races.
duration: 8s
runs: 1
data: {keys: 500, value_size: 1KiB}
workload: {rate: 500/s, popularity: {zipf: 0.6}, mix: {read: 85%, update: 15%}}
defaults: {ttl: 3s}
strategies:
  - no-cache
  - ttl-only
  - cache-aside
  - delete-first
  - delete-in-transaction
  - double-delete
  - update-after
  - update-first
  - write-through
  - write-behind
  - cdc-invalidate
  - cdc-update
  - {pattern: full-cache, ttl: never}
  - {pattern: periodic-refresh, ttl: never, every: 2s}
  - serial-queue
  - {pattern: locked, lock_ttl: 500ms}
  - lease
  - versioned
  - {pattern: stock-in-cache, ttl: never}
  - {name: cache-aside with a local tier, pattern: cache-aside, local: {ttl: 1s}}
  - {name: cache-aside in a full cache, pattern: cache-aside, cache: {capacity: 150}}

name: Brief after write
description: Slow reads race writes, and a late fill stays until its row is written again.
duration: 1m
data: {keys: 2k}
workload: {rate: 1k/s, popularity: uniform, mix: {read: 80%, update: 20%}}
db: {read: {median: 30ms, p99: 300ms}}
strategies:
  - cache-aside
  - {name: brief, pattern: cache-aside, brief_after_write: {ttl: 500ms}}
expect:
  - stale_reads["brief"] < stale_reads["cache-aside"] / 3
  - db_reads["brief"] > db_reads["cache-aside"]

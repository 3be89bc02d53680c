description: |
  Is a cached collection better patched than deleted?

  One entry holds a page of 50 comments. Deleting it for each edit makes the next reader load all 50 again,
  and patching the one comment saves nearly all of those queries. But a patch that finds no entry is lost,
  and a load that was under way then stores the old comment. The next delete of any comment on the page
  would have cleared that mistake; with patches it stays until that comment is edited or the entry expires.
runs: 5
duration: 40s
data: {keys: 2500, value_size: 200B}
workload: {rate: 500/s, popularity: uniform, mix: {read: 80%, update: 20%}}
db: {read: {median: 100ms, p99: 400ms}}
defaults: {ttl: 10s}
strategies:
  - {name: deleted, pattern: cache-aside, granularity: {rows: 50, on_write: delete}}
  - {name: patched, pattern: cache-aside, granularity: {rows: 50, on_write: patch}}
expect:
  - db_reads["patched"] < db_reads["deleted"] / 10
  - stale_age_p50["patched"] > 5 * stale_age_p50["deleted"]
  - stale_windows["patched"] < stale_windows["deleted"] / 5

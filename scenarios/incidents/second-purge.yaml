description: |
  A purge overtakes replication, and a far cache keeps the old page (MediaWiki's $wgCdnReboundPurgeDelay).

  The first purge arrives while the replica still has the old row, and the next reader caches that again. MediaWiki
  therefore queues a second purge, which Wikimedia delays by 11 s. That mends the copy if the lag is shorter.
runs: 3
duration: 1m
regions: [primary, {name: secondary, round_trip: 30ms, replica_lag: 1s}]
data: {keys: 500}
workload:
  - {name: readers, rate: 1k/s, popularity: uniform, mix: {read: 100%}}
  - {name: editors, region: primary, rate: 3/s, popularity: uniform, mix: {update: 100%}}
defaults: {ttl: 2m}
strategies:
  - {name: one purge, pattern: cache-aside}
  - {name: second purge, pattern: double-delete, first: after, delay: 11s, timer: queue}
expect:
  - {that: 'stale_window_max["one purge"] > 1m and stale_window_max["second purge"] < 12s', region: secondary}
  - {that: 'stale_ratio["one purge"] > 3 * stale_ratio["second purge"]', region: secondary}

description: |
  Does a local cache in front of Redis still show updates at once?

  A write drops the copy in the writer's own instance. The other seven keep theirs until it expires, so
  even the writer often reads the old row back. A broadcast reaches them within milliseconds, which is
  nearly at once. From 30s to 35s broadcasts are lost, and the local TTL is again the only bound. Ordered
  broadcasts are not lost: they wait until 35s.
runs: 3
duration: 45s
data: {keys: 500}
workload:
  rate: 2k/s
  write_popularity: uniform
  mix: {read: 99.5%, update: 0.5%}
  read_back: {share: 100%}
app: {instances: 8}
faults:
  - {kind: broadcast-loss, at: 30s, for: 5s}
strategies:
  - {name: redis alone, pattern: update-after}
  - {name: local, pattern: update-after, local: {ttl: 10s}}
  - {name: local with broadcast, pattern: update-after, local: {ttl: 10s, invalidation: broadcast}}
  - {name: local with ordered broadcast, pattern: update-after, local: {ttl: 10s, invalidation: ordered}}
expect:
  - {that: 'visible_after_p99["local"] > 9s and own_stale_reads["local"] > 50 and own_stale_reads["redis alone"] < 2', during: [0s, 30s]}
  - {that: 'visible_after_p99["local with broadcast"] < 20ms', during: [0s, 30s]}
  - {that: 'visible_after_max["local with broadcast"] > 8s', during: [30s, 35s]}
  - {that: 'visible_after_max["local with ordered broadcast"] < 6s', during: [30s, 35s]}

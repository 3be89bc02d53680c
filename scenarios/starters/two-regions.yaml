description: |
  A service in two regions, and five ways to keep the far one fresh.

  The primary database is in the US, and Europe reads from a replica. A delete that is sent at once arrives before
  the replica has the write, so Europe caches the old row again. Put in your own round trip and lag.
duration: 1m

regions:
  - {name: us, share: 60%}                # the first has the database's primary
  - {name: eu, share: 40%, round_trip: 80ms, replica_lag: 300ms}

data: {keys: 2k}
workload:
  rate: 1k/s
  mix: {read: 99%, update: 1%}
  popularity: {zipf: 0.5}
  write_popularity: uniform
  read_back: {share: 50%}                 # half of the writers then read their own row

defaults: {pattern: lease, ttl: 1m}
strategies:
  - {name: ttl abroad, remote: none}
  - {name: direct}
  - {name: hold off, hold_off: 2s}
  - {name: replicated, remote: replicated}
  - {name: replicated with marker, remote: replicated, remote_marker: true}

slo:
  - {that: stale_ratio < 1.5%, region: eu}
  - {that: own_stale_reads < 5, region: eu}
expect:
  - meets_slo["replicated with marker"]
  - not meets_slo["direct"] and not meets_slo["replicated"] and not meets_slo["hold off"]

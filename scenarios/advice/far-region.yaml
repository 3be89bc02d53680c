description: |
  Is it enough to send each delete to the other regions as well?

  No. The delete crosses in 40 ms and the write in 300 ms. A read in between caches the old row until the next
  write. Deleting when the replica has the write, or refusing fills for a while, leaves only the lag itself.
  Neither lets a far writer read its own write; a marker does, and such a read crosses the link.
runs: 3
duration: 1m
regions: [us, {name: eu, round_trip: 80ms, replica_lag: 300ms}]
data: {keys: 500}
workload:
  - {name: browse, rate: 1k/s, popularity: uniform, mix: {read: 100%}}
  - {name: edit, rate: 10/s, popularity: uniform, mix: {update: 100%}, read_back: 100%}
defaults: {pattern: lease, ttl: 1m}
strategies:
  - {name: none, remote: none}
  - {name: direct}
  - {name: hold off, hold_off: 2s}
  - {name: replicated, remote: replicated}
  - {name: marker, remote: replicated, remote_marker: true}
expect:
  - {that: 'stale_ratio["direct"] > 5 * stale_ratio["replicated"] and stale_ratio["direct"] > 5 * stale_ratio["hold off"]', region: eu}
  - {that: 'own_stale_reads["marker"] == 0 and own_stale_reads["replicated"] > 100', region: eu}

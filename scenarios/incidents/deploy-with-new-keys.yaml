description: |
  In a rolling deploy, old and new code use different cache keys, and each deletes only its own (expo/entity#270).

  Leases keep every late fill out. But while both versions run, a write on an old instance leaves the new
  instances' entry in place, and the other way round. Those entries stay old after the deploy, until the next
  write. Writers that delete both keys leave none.
runs: 3
duration: 1m
data: {keys: 2k}
workload: {rate: 1k/s}
faults:
  - {kind: app-restart, at: 10s, for: 40s, new_keys: true}
defaults: {ttl: 1h}
strategies:
  - {name: own key, pattern: lease}
  - {name: both keys, pattern: lease, delete_both_keys: true}
expect:
  - {that: 'stale_reads["own key"] == 0', during: [0s, 10s]}
  - {that: 'stale_ratio["own key"] > 5%', during: [20s, 40s]}
  - stale_copies_at_end["own key"] > 0
  - stale_reads["both keys"] == 0 and stale_copies_at_end["both keys"] == 0

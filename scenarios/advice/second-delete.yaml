description: |
  Does a second delete, 500 ms after the write, repair deleting first?

  The second delete removes whatever a reader brought back during the write, so it cuts each stale window
  to about the delay. It does not prevent the window. And the delay is a bet on how slow a fill can be:
  from 30s the replicas that serve the fills lag by a second, the old row arrives after the second delete,
  and it stays until it expires. A longer delay wins that bet, and costs more stale reads in normal times.
runs: 4
duration: 45s
data: {keys: 2k}
workload: {rate: 2k/s, write_popularity: uniform, mix: {read: 98%, update: 2%}}
db: {replicas: 1, replica_lag: 20ms}
faults:
  - {kind: replica-lag, at: 30s, for: 10s, extra: 1s}
defaults: {ttl: 1m}
strategies:
  - cache-aside
  - delete-first
  - {name: after 500ms, pattern: double-delete}
  - {name: after 2s, pattern: double-delete, delay: 2s}
expect:
  - {that: 'stale_window_max["delete-first"] > 20s', during: [0s, 25s]}
  - {that: 'stale_window_max["after 500ms"] < 600ms and stale_reads["after 500ms"] > 0', during: [0s, 25s]}
  - stale_window_max["after 500ms"] > 10s
  - stale_window_max["after 2s"] < 2.2s

# A flush, and clients that retry. The db block comes from calibrate.
runs: 5
duration: 30s
data: {keys: 2k}
workload: {rate: 200/s, popularity: uniform, mix: {read: 100%}}
app: {timeout: 1s, retries: 2}
faults: [{kind: cache-flush, at: 2s}]
defaults: {ttl: 1h}
strategies:
  - {name: as it is, pattern: cache-aside, db: {connections: 8, max_waiting: 1000}}
  - {name: a pool of 200, pattern: cache-aside, db: {connections: 200, max_waiting: 1000}}
  - {name: a retry budget, pattern: cache-aside, db: {connections: 8, max_waiting: 1000}, app: {retry_budget: 10%}}
  - {name: a short queue, pattern: cache-aside, db: {connections: 8, max_waiting: 50}}
slo: [{that: error_ratio < 1%, during: [25s, 30s]}]

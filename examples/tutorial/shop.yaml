name: shop
runs: 5
duration: 30s
load: 3                           # the sale: three times today's traffic

# Copied from the fitted scenario.
data: {keys: 10k, value_size: 949B}
workload:
  rate: 510/s
  mix: {read: 98.1%, update: 1.9%}
  popularity: {zipf: 1.12}
  write_popularity: {zipf: 1.5}
db:
  read: {median: 7.16ms, p99: 21.5ms}
  write: {median: 8.94ms, p99: 26.8ms}
  capacity: 1k/s                  # added: from a load test of the database

# What may go wrong, what to compare, and what the shop needs.
faults: [{kind: cache-flush, at: 10s}]
defaults: {ttl: 20s}
strategies:
  - {name: today, pattern: cache-aside}
  - {name: double-delete, pattern: double-delete}
  - {name: lease, pattern: lease}
slo:
  - stale_ratio < 0.5%
  - error_ratio < 0.1%

description: |
  Do replicas, a local cache with limits, and persistence each get a service through a cache outage?

  The cache's only primary is down from 3s to 15s, and the database can serve half of the traffic. It
  builds a queue of queries whose clients have left, so the outage outlasts its cause. A replica helps only
  if it takes over before that queue is a timeout long. Persistence does nothing while the node is down.
  Afterwards the errors fall and then climb again: each write deletes an entry that the jammed database
  cannot refill. A local cache keeps everyone served, with older data, because it takes over half of the
  reads. A breaker and a limit add nothing to that. Alone they fail the reads that the database cannot take,
  but the service recovers as soon as the cache is back.
runs: 3
duration: 30s
data: {keys: 20k}
workload: {rate: 1500/s, popularity: {zipf: 1.1}, mix: {read: 99%, update: 1%}}
db: {capacity: 750/s, read: {median: 10ms, p99: 50ms}}
faults:
  - {kind: cache-crash, at: 3s, for: 12s, role: primary}
strategies:
  - cache-aside
  - {name: failover in 10s, pattern: cache-aside, cache: {replicas: 1, failover: 10s}}
  - {name: failover in 500ms, pattern: cache-aside, cache: {replicas: 1, failover: 500ms}}
  - {name: persistence, pattern: cache-aside, cache: {persistence: {log: 1s}}}
  - {name: local, pattern: cache-aside, local: {capacity: 2k, ttl: 10s}}
  - {name: limits, pattern: cache-aside, breaker: {on: [cache], open_for: 1s}, rate_limit: {rate: 600/s}}
  - name: local and limits
    pattern: cache-aside
    local: {capacity: 2k, ttl: 10s}
    breaker: {on: [cache], open_for: 1s}
    rate_limit: {rate: 600/s}
slo:
  - error_ratio < 2%
expect:
  - not recovered["cache-aside"]
  - meets_slo["failover in 500ms"] and meets_slo["local and limits"]
  - {that: 'error_ratio["failover in 10s"] > 50% and error_ratio["persistence"] > 80%', during: [3s, 15s]}
  - {that: 'error_ratio["persistence"] > 20% and error_ratio["persistence"] < 0.7 * error_ratio["cache-aside"]', during: [15s, 30s]}
  - meets_slo["local"] and stale_ratio["local"] > 10% and stale_ratio["local and limits"] > 10%
  - error_ratio["limits"] > 10% and recovered["limits"]

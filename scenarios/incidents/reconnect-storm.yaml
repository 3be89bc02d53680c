description: |
  Timeouts close connections, and opening new ones keeps the node too busy to answer (redis/go-redis#1912).

  The node is slow for one second. Each command that times out closes its connection, so the next one needs
  a TLS handshake, which costs the node as much as a hundred commands. That makes the next command time out
  too, long after the cause has gone. A small pool limits how many handshakes can wait at once. Without TLS
  a connection is too cheap to keep the storm going.
runs: 3
duration: 10s
data: {keys: 1k}
workload: {rate: 3k/s, mix: {read: 100%}}
cache: {op_time: 20us, timeout: 50ms, connect_time: 5ms, connect_cpu: 2ms}
faults:
  - {kind: cache-slow, at: 2s, for: 1s, factor: 100}
defaults: {on_cache_error: fail}
strategies:
  - {name: no limit, pattern: cache-aside}
  - {name: pool of 50, pattern: cache-aside, cache: {pool: 50}}
  - {name: pool of 4, pattern: cache-aside, cache: {pool: 4}}
  - {name: without TLS, pattern: cache-aside, cache: {connect_time: 1ms, connect_cpu: 25us}}
expect:
  - {that: 'error_ratio["no limit"] > 90% and error_ratio["pool of 50"] > 90%', during: [6s, 10s]}
  - {that: 'error_ratio["pool of 4"] < 0.1% and error_ratio["without TLS"] < 0.1%', during: [6s, 10s]}

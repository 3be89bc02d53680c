description: |
  A Bloom filter is switched on before it is built, and denies rows that exist (ipfs/boxo#1183).

  After a deploy each instance rebuilds its filter from the database. One that trusts it meanwhile answers
  "not found" for every uncached row that the build has not reached. Letting reads pass until it is ready
  costs only the protection of those seconds.
runs: 5
duration: 15s
data: {keys: 50k}
workload: {rate: 1k/s, popularity: {zipf: 0.8}, mix: {read: 100%}}
app: {instances: 2}
faults:
  - {kind: app-restart, at: 2s, for: 10s}
defaults: {ttl: 1m}
strategies:
  - {name: trusted at once, pattern: cache-aside, bloom: {until_built: use, batch: 100}}
  - {name: bypassed until built, pattern: cache-aside, bloom: {until_built: bypass, batch: 100}}
expect:
  - false_absent["trusted at once"] > 300
  - false_absent["bypassed until built"] == 0

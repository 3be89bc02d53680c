description: |
  A housekeeping job empties every cache region each time that it writes (dhis2/dhis2-core#24803).

  Hibernate cannot tell which tables a native update touches, so it discards all that it has cached. Here that is
  a generation which covers the job's table too, and the job writes once in 20 s on average. Beside it is the same
  cache once the update declares its table: only a write to the entities renews it.
runs: 3
duration: 5m
data:
  - {name: entities, keys: 2k}
  - {name: jobs, keys: 1}
  - {name: undeclared, keys: 2k, built_from: [{data: entities, rows: 1}, {data: jobs, rows: 1}]}
  - {name: declared, keys: 2k, built_from: {data: entities, rows: 1}}
workload:
  - {name: before, data: undeclared, rate: 50/s}
  - {name: after, data: declared, rate: 50/s}
  - {name: housekeeping, data: jobs, rate: 3/min, mix: {update: 100%}}
strategies:
  - {name: hibernate, pattern: no-cache, per_data: {undeclared: {pattern: generation, ttl: 5m}, declared: {pattern: generation, ttl: 5m}}}
expect:
  - {that: 'hit_ratio["hibernate"] < 75%', stream: before}
  - {that: 'hit_ratio["hibernate"] > 85%', stream: after}

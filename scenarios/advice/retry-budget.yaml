description: |
  Do retries help a service through trouble, and what does a retry budget change?

  One query in a hundred fails all the time, and at 10s the database is four times slower for 5s. Retries hide
  the rare failures. But once queries time out, each request is sent four times, and that load keeps the
  database overloaded after it is well again. A budget of 10% hides the rare failures just as well, and adds
  too little load to keep the overload going.
runs: 3
duration: 1m
data: {keys: 200k}
workload: {rate: 500/s, popularity: {zipf: 0.8}, mix: {read: 99%, update: 1%}}
db: {capacity: 600/s, read: {median: 8ms, p99: 35ms}}
faults:
  - {kind: db-errors, chance: 1%}
  - {kind: db-slow, at: 10s, for: 5s, factor: 4}
defaults: {ttl: 1m}
strategies:
  - {name: no retries, pattern: cache-aside}
  - {name: three retries, pattern: cache-aside, app: {retries: 3}}
  - {name: with a budget, pattern: cache-aside, app: {retries: 3, retry_budget: 10%}}
expect:
  - {that: 'error_ratio["no retries"] > 0.1% and error_ratio["with a budget"] < 0.05%', during: [0s, 10s]}
  - {that: 'error_ratio["three retries"] > 50% and error_ratio["with a budget"] < 0.05%', during: [40s, 60s]}

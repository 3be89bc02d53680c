workload:
  rate: 5k/s
strategies:
  - cache-aside
  - delete-first

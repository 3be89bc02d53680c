description: |
  A catalogue of games, read 200 times a second, that only an admin page writes.

  Three designs: update the cache after each edit; reload everything every three minutes behind a local
  cache; or update after each edit behind a local cache. All keep the database idle. They differ in how long
  an edit takes to show everywhere, and in how much they ask of the shared cache.
duration: 6m                      # two reloads

data: {keys: 800, value_size: 4KiB}

workload:
  - {name: players, rate: 200/s, popularity: {zipf: 1.1}, mix: {read: 100%}}
  - name: admin
    rate: 6/min
    mix: {update: 100%}
    read_back: {share: 100%, after: 1s}   # the admin checks each edit

app: {instances: 4}

strategies:
  - {name: update, pattern: update-after, ttl: 10m}
  - {name: reload + local, pattern: periodic-refresh, every: 3m, local: {ttl: 1m}}
  - {name: update + local, pattern: update-after, ttl: 10m, local: {ttl: 1m}}

slo:
  - visible_after_max < 65s       # how soon an edit must show everywhere
  - db_qps_mean < 10
expect:
  - meets_slo["update"] and meets_slo["update + local"]
  - visible_after_max["reload + local"] > 2m
  - cache_ops_peak["update + local"] < cache_ops_peak["update"] / 2

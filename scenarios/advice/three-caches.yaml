description: |
  Ehcache, Redis or Memcached: which suits a service of four instances?

  Each design has 16 MiB of memory in all. Ehcache answers from the process, so its hits are the fastest. But
  each instance holds its own copy of the popular rows, so it hits least, and it serves old rows after another
  instance's write. A disk tier wins back hits, and keeps old rows for longer. Redis and Memcached hold each row
  once and are hardly ever stale. Memcached fits more of these values, and keeps those that were read again.
runs: 3
duration: 20s
data: {keys: 50k, value_size: 1KiB}
workload: {rate: 2k/s, popularity: {zipf: 0.9}, mix: {read: 99%, update: 1%}}
defaults: {ttl: 1m}
strategies:
  - {name: ehcache, pattern: no-cache, local: {capacity: 4MiB, ttl: 1m}}
  - {name: ehcache with a disk, pattern: no-cache, local: {capacity: 4MiB, ttl: 1m, disk: {capacity: 1GiB}}}
  - {name: redis, pattern: cache-aside, cache: {capacity: 16MiB, eviction: allkeys-lru}}
  - {name: memcached, pattern: cache-aside, cache: {capacity: 16MiB, server: memcached}}
expect:
  - latency_p50["ehcache"] < 0.5 * latency_p50["redis"]
  - hit_ratio["ehcache"] < hit_ratio["ehcache with a disk"] and hit_ratio["ehcache"] < hit_ratio["redis"]
  - hit_ratio["redis"] < hit_ratio["memcached"]
  - stale_ratio["ehcache"] > 10% and stale_ratio["redis"] < 1% and stale_ratio["memcached"] < 1%

description: |
  Does a cache with enough memory adapt when its values change size?

  The cache is full of 1,000-byte values when a release moves all reads to 4 KiB values, which need half of
  its memory. Redis evicts the old values as fast as the new ones arrive. Memcached has given every page to
  the old size, and a new value can evict only values of its own size. After eight seconds of that it begins
  to move one page a second. With page moving turned off, it never recovers.
runs: 3
duration: 30s
data:
  - {name: old, keys: 28k, value_size: 1000B}
  - {name: new, keys: 3500, value_size: 4KiB}
workload:
  - {name: before, data: old, rate: 1500/s, popularity: uniform, mix: {read: 100%}, for: 1s}
  - {name: after, data: new, rate: 1500/s, popularity: uniform, mix: {read: 100%}, at: 1s}
cache: {capacity: 32MiB}
defaults: {ttl: never}
strategies:
  - {name: redis, pattern: cache-aside, cache: {eviction: allkeys-lru}}
  - {name: memcached, pattern: cache-aside, cache: {server: memcached}}
  - {name: no page moving, pattern: cache-aside, cache: {server: memcached, slab_automove: false}}
expect:
  - {that: 'hit_ratio["redis"] > 80% and hit_ratio["memcached"] < 15%', during: [6s, 9s]}
  - {that: 'hit_ratio["memcached"] > 90% and hit_ratio["no page moving"] < 10%', during: [27s, 30s]}

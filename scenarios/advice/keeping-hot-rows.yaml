description: |
  Does LFU keep the hot 200,000 of 20 million rows? Does a rotating list of 1,000 keep the hot items?

  This is that table at a two-hundredth of the size: 1,000 hot rows of 100,000 get 80% of the reads, and
  the cache has room for just as many. LRU lets every cold read push a hot row out. LFU holds on to them,
  until the favourites change at 40s and its counts describe the past. The rotating list starts out right,
  but gives a fifth of its room to rows drawn at random, and finds new favourites only by luck.
runs: 3
duration: 60s
data: {keys: 100k}
workload:
  rate: 1500/s
  popularity: {hotspot: {keys: 1%, traffic: 80%}}
  drift: {share: 100%, every: 40s, at: 0s}
  mix: {read: 100%}
cache: {capacity: 1000}
defaults: {ttl: 1d}
strategies:
  - {name: lru, pattern: cache-aside}
  - {name: lfu, pattern: cache-aside, cache: {eviction: lfu}}
  - {name: w-tinylfu, pattern: cache-aside, cache: {eviction: w-tinylfu}}
  - {name: rotating list, pattern: cache-aside, hot_set: {size: 1000, replace: 200, every: 10s}}
expect:
  - {that: 'hit_ratio["lfu"] > hit_ratio["lru"] + 10% and hit_ratio["w-tinylfu"] > hit_ratio["lru"] + 10%', during: [20s, 40s]}
  - {that: 'hit_ratio["rotating list"] < hit_ratio["lfu"]', during: [20s, 40s]}
  - {that: 'hit_ratio["lfu"] < hit_ratio["lru"] - 20%', during: [50s, 60s]}
  - {that: 'hit_ratio["rotating list"] < 5% and hit_ratio["w-tinylfu"] > hit_ratio["lfu"] + 20%', during: [50s, 60s]}

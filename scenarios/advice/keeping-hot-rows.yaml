description: |
  Does LFU keep the hot 200,000 of 20 million rows? Does a rotating list of 1,000 keep the hot items?

  This is that table at a two-thousandth of the size: 100 hot rows of 10,000 get 80% of the reads, and the
  cache has room for just as many. LRU lets every cold read push a hot row out. An exact LFU would hold on
  to them all. Redis's allkeys-lfu evicts the least used of a small sample, so it loses some. At 2m the
  favourites change. Redis's counts fade by one a minute, so for minutes it does worse than LRU. The
  rotating list gives a fifth of its room to rows drawn at random. It drops a hot row that goes unread for
  one period, and finds that row again, or a new favourite, only by luck.
runs: 3
duration: 4m
data: {keys: 10k}
workload:
  rate: 75/s
  popularity: {hotspot: {keys: 1%, traffic: 80%}}
  drift: {share: 100%, every: 2m, at: 0s}
  mix: {read: 100%}
cache: {capacity: 100}
defaults: {ttl: 1d}
strategies:
  - {name: allkeys-lru, pattern: cache-aside, cache: {eviction: allkeys-lru}}
  - {name: allkeys-lfu, pattern: cache-aside, cache: {eviction: allkeys-lfu}}
  - {name: exact lfu, pattern: cache-aside, cache: {eviction: lfu}}
  - {name: w-tinylfu, pattern: cache-aside, cache: {eviction: w-tinylfu}}
  - {name: rotating list, pattern: cache-aside, hot_set: {size: 100, replace: 20, every: 10s}}
expect:
  - {that: 'hit_ratio["allkeys-lfu"] > hit_ratio["allkeys-lru"] + 5%', during: [1m, 2m]}
  - {that: 'hit_ratio["allkeys-lfu"] < hit_ratio["exact lfu"] - 5%', during: [1m, 2m]}
  - {that: 'hit_ratio["w-tinylfu"] > 75%', during: [1m, 2m]}
  - {that: 'hit_ratio["rotating list"] < 60%', during: [1m, 2m]}
  - {that: 'hit_ratio["allkeys-lfu"] < hit_ratio["allkeys-lru"] - 10%', during: [3m, 4m]}
  - {that: 'hit_ratio["w-tinylfu"] > 70% and hit_ratio["exact lfu"] < 20% and hit_ratio["rotating list"] < 20%', during: [3m, 4m]}

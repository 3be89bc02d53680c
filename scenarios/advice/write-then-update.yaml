description: |
  Can writing the database and then updating the cache go stale?

  It can, in two ways. A reader who missed can fill in the old row after the writer has set the new one.
  And two writers can reach the cache in the opposite order to the database. The first needs a miss, so
  it shows on listings, whose entries expire. The second needs writes within a round trip of each other,
  so it shows on bids, whose entries never do. Setting an entry only if its version is newer stops both,
  as long as the newer entry is still there. In a cache that is short of memory, it may have been evicted.
runs: 3
duration: 40s
data:
  - {name: listings, keys: 200}
  - {name: bids, keys: 10, value_size: 100B}
workload:
  - {name: browsers, data: listings, rate: 2k/s, popularity: uniform, mix: {read: 95%, update: 5%}}
  - {name: bidders, data: bids, rate: 1500/s, popularity: uniform, mix: {read: 70%, update: 30%}}
cache: {latency: {median: 1ms, p99: 15ms}}
db: {read: {median: 20ms, p99: 200ms}, write: {median: 2ms, p99: 10ms}}
defaults: {ttl: 2s}
strategies:
  - {pattern: update-after, per_data: {bids: {ttl: never}}}
  - {pattern: versioned, per_data: {bids: {ttl: never}}}
  - {name: versioned in a small cache, pattern: versioned, cache: {capacity: 50}, per_data: {bids: {ttl: never}}}
expect:
  - {that: 'stale_ratio["update-after"] > 0.1%', data: listings}
  - {that: 'stale_ratio["update-after"] > 0.1%', data: bids}
  - stale_reads["versioned"] == 0
  - stale_reads["versioned in a small cache"] > 20

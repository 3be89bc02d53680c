description: |
  Does a Bloom filter at 10 bits a key stop penetration, and do a billion keys take 1.2 GB?

  A scraper asks for ids that do not exist, and never for the same one twice. A filter of the 10,000 real
  ids lets 0.82% of them through in theory; at 4 bits a key it is 15%. Its size grows in step with the keys,
  so multiply by 100,000 for a billion, and note that every instance holds a copy. A filter does nothing
  against the crawler that follows, because the rows that it asks for exist. Then an import doubles the
  table. The filter now has 5 bits a key, and lets far more of a later scraper through.
runs: 5
duration: 26s
data: {keys: 10k}
workload:
  - {name: users, rate: 100/s, popularity: {zipf: 1.1}}
  - {name: scraper, attack: penetration, rate: 3k/s, at: 2s, for: 8s}
  - {name: crawler, attack: scan, rate: 1k/s, at: 12s, for: 4s}
  - {name: import, rate: 2500/s, mix: {insert: 100%}, at: 17s, for: 4s}
  - {name: later scraper, attack: penetration, rate: 1k/s, at: 22s, for: 4s}
app: {instances: 1}
strategies:
  - cache-aside
  - {name: 10 bits, pattern: cache-aside, bloom: true}
  - {name: 4 bits, pattern: cache-aside, bloom: {bits_per_key: 4}}
expect:
  - {that: 'db_ratio["10 bits"] > 0.6% and db_ratio["10 bits"] < 1%', stream: scraper}
  - {that: 'db_ratio["4 bits"] > 13%', stream: scraper}
  - {that: 'db_reads["10 bits"] > 0.99 * db_reads["cache-aside"]', stream: crawler}
  - {that: 'db_ratio["10 bits"] > 10%', stream: later scraper}
  - local_bytes_peak["10 bits"] > 12kB and local_bytes_peak["10 bits"] < 13kB

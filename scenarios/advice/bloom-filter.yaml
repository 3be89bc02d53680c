description: |
  Does a Bloom filter at 10 bits a key stop penetration, and do a billion keys take 1.2 GB?

  A scraper asks for ids that do not exist, and never for the same one twice. A filter of the million real
  ids lets 0.82% of them through in theory; at 4 bits a key it is 15%. Its size grows in step with the keys,
  so multiply by a thousand for a billion, and note that every instance holds a copy. A filter does nothing
  against the crawler that follows, because the rows that it asks for exist.
runs: 2
duration: 20s
data: {keys: 1M}
workload:
  - {name: users, rate: 500/s, popularity: {zipf: 1.1}}
  - {name: scraper, attack: penetration, rate: 6k/s, at: 2s, for: 8s}
  - {name: crawler, attack: scan, rate: 3k/s, at: 12s, for: 6s}
app: {instances: 1}
strategies:
  - cache-aside
  - {name: 10 bits, pattern: cache-aside, bloom: true}
  - {name: 4 bits, pattern: cache-aside, bloom: {bits_per_key: 4}}
expect:
  - {that: 'db_reads["10 bits"] > 0.6% * requests["10 bits"] and db_reads["10 bits"] < 1% * requests["10 bits"]', stream: scraper}
  - {that: 'db_reads["4 bits"] > 13% * requests["4 bits"]', stream: scraper}
  - {that: 'db_reads["10 bits"] > 90% * requests["10 bits"]', stream: crawler}
  - local_bytes_peak["10 bits"] > 1.2MB and local_bytes_peak["10 bits"] < 1.3MB

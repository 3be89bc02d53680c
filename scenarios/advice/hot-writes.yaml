description: |
  Does a flash sale survive on a gate, stock in the cache and a queue, and a counter on merged writes?

  One row takes about 150 writes a second, because each holds its lock. The gate admits a tenth of 20,000
  buyers a second, which is still far too many. Taking the stock in the cache and queueing the orders serves
  them all, with or without the gate, if the take is atomic. It holds while the entry does: the flush at 8s
  reloads a count that lacks the queued orders, and those are sold again. From 20s a counter gets 1,000
  increments a second, which become one write a second when they are merged.
runs: 8
duration: 30s
data:
  - {name: stock, keys: 100}
  - {name: likes, keys: 1, value_size: 16B}
workload:
  - {name: sale, data: stock, attack: flash-sale, stock: 2000, rate: 20k/s, admit: 10%, at: 1s, for: 10s}
  - {name: fans, data: likes, rate: 1k/s, mix: {increment: 100%}, at: 20s, for: 5s}
db: {connections: 32, drop_abandoned: true}
faults:
  - {kind: cache-flush, at: 8s}
strategies:
  - {name: in the database, pattern: no-cache}
  - name: in the cache
    pattern: stock-in-cache
    per_data: {likes: {pattern: write-behind, allocate: true}}
  - name: not atomic
    pattern: stock-in-cache
    per_data: {stock: {atomic: false}, likes: {pattern: write-behind, allocate: true}}
expect:
  - {that: 'error_ratio["in the database"] > 50% and error_ratio["in the cache"] == 0', stream: sale}
  - {that: 'oversold["in the cache"] == 0 and oversold["not atomic"] > 100', during: [0s, 7s]}
  - oversold["in the cache"] > 500
  - {that: 'error_ratio["in the database"] > 50% and error_ratio["in the cache"] == 0 and db_writes["in the cache"] < 20', stream: fans}

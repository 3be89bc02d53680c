description: |
  A thousand items go on sale to 5,000 buyers a second, while other shoppers browse.

  Buyers queue for one row's lock and hold every connection, so the shoppers fail too. Taking the stock in
  the cache keeps them apart, if checking and subtracting are one command.
duration: 15s

data:
  - {name: products, keys: 5k, value_size: 2KiB}
  - {name: stock, keys: 100, value_size: 16B}

workload:
  - {name: shoppers, data: products, rate: 500/s, mix: {read: 100%}}
  - name: buyers
    data: stock
    attack: flash-sale
    stock: 1000
    rate: 5k/s
    admit: 100%                   # the share that a gate upstream lets through
    at: 5s
    for: 5s

strategies:
  - {name: stock in the database, pattern: cache-aside}
  - name: read then write
    pattern: cache-aside
    per_data: {stock: {pattern: stock-in-cache, atomic: false}}
  - name: atomic
    pattern: cache-aside
    per_data: {stock: {pattern: stock-in-cache}}

slo:
  - oversold == 0
  - {that: error_ratio < 0.1%, stream: shoppers}
  - {that: error_ratio < 1%, stream: buyers}
expect:
  - meets_slo["atomic"]
  - oversold["read then write"] > 100
  - {that: 'error_ratio["stock in the database"] > 2%', stream: shoppers}

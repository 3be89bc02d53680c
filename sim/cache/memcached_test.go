package cache_test

// The expected values are those of Memcached 1.6.18, from docs/validation.md.

import (
	"fmt"
	"testing"
)

func TestMemcachedHitsAsOftenAsTheRealOne(t *testing.T) {
	for _, c := range []struct {
		keys, start, warmup string
		zipf, want          float64
	}{{"200k", "cold", "25s", 0.9, 0.683}, {"300k", "warm", "0s", 0.7, 0.368}} {
		got := only(t, `
warmup: %s
duration: 15s
data: {keys: %s, value_size: 1000B}
workload: {rate: 10k/s, popularity: {zipf: %v}, mix: {read: 100%%}}
cache: {server: memcached, capacity: 32MiB, start: %s, slab_automove: false}
strategies: [{pattern: cache-aside, ttl: never}]`, c.warmup, c.keys, c.zipf, c.start)
		near(t, "hit ratio from a "+c.start+" start", got.Get("hit_ratio"), c.want, 0.007)
	}
}

func TestPagesFollowTheTrafficToAnotherSize(t *testing.T) {
	const shift = `
duration: %ds
data:
  - {name: old, keys: 56k, value_size: 1000B}
  - {name: new, keys: 8k, value_size: 4KiB}
workload:
  - {name: old, data: old, rate: 4k/s, popularity: uniform, mix: {read: 100%%}, for: 1ms}
  - {name: new, data: new, rate: 4k/s, popularity: uniform, mix: {read: 100%%}, at: 1ms}
cache: {server: memcached, capacity: 64MiB, slab_automove: %v}
strategies: [{pattern: cache-aside, ttl: never}]`
	const page = 230.0 / 8000 // of the hit ratio
	hits := only(t, shift, 50, true).Series("hit_ratio")
	for second, want := range map[int]float64{6: 0.033, 20: 0.380, 30: 0.669, 40: 0.944, 50: 1} {
		near(t, fmt.Sprint("hit ratio before second ", second), mean(hits[second-2:second]), want, 2*page)
	}
	near(t, "hit ratio without moving", mean(only(t, shift, 20, false).Series("hit_ratio")[15:]), page, 0.005)
}

func TestMemcachedRefusesAnItemOverAMebibyte(t *testing.T) {
	for size, want := range map[int]float64{1048501: 1, 1048502: 0} {
		got := only(t, `
duration: 2s
data: {keys: 3, value_size: %dB}
workload: {rate: 50/s, mix: {read: 100%%}}
cache: {server: memcached}
strategies: [{pattern: cache-aside, ttl: never}]`, size)
		near(t, fmt.Sprint("hit ratio at ", size), got.Get("hit_ratio"), want, 0)
	}
}

package cache

import (
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/store"
)

// prefetchedAtOnce is about as many loads as a processor can have under way.
const prefetchedAtOnce = 32

type prefetcher struct {
	loaded uint32 // keeps the loads from being optimised away
	keys   [prefetchedAtOnce]uint64
	stores [prefetchedAtOnce]*store.Store
	slots  [prefetchedAtOnce]uint32
}

// Prefetch loads the entries of so many keys together, ahead of the commands on them. It changes no figure.
func (c *Cluster) Prefetch(count int, keyAt func(int) rows.Key) {
	p := &c.prefetcher
	for from := 0; from < count; from += prefetchedAtOnce {
		size := min(prefetchedAtOnce, count-from)
		for i := range size {
			key, n := keyAt(from+i), c.only
			if n == nil {
				n = c.Home(key)
			}
			p.keys[i], p.stores[i] = uint64(key), &n.Store
		}
		p.loaded += store.Prefetch(p.stores[:], p.keys[:size], p.slots[:])
	}
}

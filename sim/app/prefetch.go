package app

// This file loads the memory that a window will need. Nothing here changes a figure.

import (
	"unsafe"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/store"
)

type prefetcher struct {
	loaded uint32 // keeps the loads from being optimised away
	filter *Table // the first Bloom filter, whose memory the other instances' are likely to share

	keys   [windowSize]uint64
	stores [windowSize]*store.Store
	slots  [windowSize]uint32
}

// prefetch also gives each of the window's keys its likely slot.
func (a *App) prefetch(win *window) {
	p, keys := &a.prefetcher, win.keys[:win.size]
	if only := a.cache.Only(); only != nil && only.Direct() {
		p.loaded += only.PrefetchDirect(keys, win.likelySlots[:])
	} else {
		for i, n := range win.nodes[:win.size] {
			p.stores[i] = &n.Store
		}
		p.loaded += store.Prefetch(p.stores[:], keys, win.likelySlots[:])
	}
	p.loaded += a.oracle.Prefetch(keys)
	if p.filter != nil {
		p.loaded += p.filter.bloom.Prefetch(keys)
	}
	a.prefetchRows(win)
	if len(a.lazy) > 0 {
		a.prefetchTiers(win)
	}
	if win.size >= len(a.cache.Servers)+len(a.lazy) {
		a.prefetchVictims()
	}
}

// prefetchRows loads the rows that will be written, and those that the cache is likely to miss.
func (a *App) prefetchRows(win *window) {
	p, misses := &a.prefetcher, 0
	for i, key := range win.keys[:win.size] {
		if p.keys[uint8(misses)] = key; win.likelySlots[i] == 0 {
			misses++
		}
	}
	p.loaded += a.db.Rows.Prefetch(p.keys[:misses])
	keys := p.keys[:0]
	for _, i := range win.others[:win.otherCount] {
		if arrival := &win.arrivals[i]; arrival.Op != rows.Read {
			keys = append(keys, uint64(arrival.Key))
		}
	}
	p.loaded += a.oracle.PrefetchWritten(keys) + a.db.Rows.PrefetchWritten(keys)
}

// prefetchTiers loads what each request that is no lookup would find in its instance's first tier.
func (a *App) prefetchTiers(win *window) {
	p := &a.prefetcher
	keys := p.keys[:0]
	for _, i := range win.others[:win.otherCount] {
		arrival := &win.arrivals[i]
		if in := a.pick(routeOf(arrival)); in != nil && in.firstTier != nil {
			if p.stores[len(keys)] = &in.firstTier.Store; in.firstTier.holders != nil {
				p.loaded += uint32(in.firstTier.holders.row(arrival.Key)[in.index/64])
			}
			keys = append(keys, uint64(arrival.Key))
		}
	}
	p.loaded += store.Prefetch(p.stores[:], keys, p.slots[:])
}

// prefetchHolders loads where the tables that may hold a key would look for it.
func (a *App) prefetchHolders(h *holders, key rows.Key) {
	p, count := &a.prefetcher, 0
	for _, tb := range h.of(key) {
		p.stores[count], p.keys[count] = &tb.Store, uint64(key)
		if count++; count == windowSize {
			p.loaded, count = p.loaded+store.Prefetch(p.stores[:], p.keys[:], p.slots[:]), 0
		}
	}
	p.loaded += store.Prefetch(p.stores[:], p.keys[:count], p.slots[:])
}

// prefetchVictims loads the entries that are next to be evicted.
func (a *App) prefetchVictims() {
	p, count := &a.prefetcher, 0
	add := func(s *store.Store) {
		for range s.NextVictims(p.slots[count:]) {
			p.stores[count] = s
			count++
		}
	}
	for _, n := range a.cache.Servers {
		add(&n.Store)
	}
	for _, tb := range a.lazy {
		add(&tb.Store)
	}
	for i, slot := range p.slots[:count] {
		p.keys[i] = uint64(p.stores[i].At(slot).Key)
	}
	p.loaded += store.PrefetchCells(p.stores[:], p.keys[:count])
}

// prefetchTask loads what a handler that has waited long needs when it wakes: its task, as far as its first few answers.
func (a *App) prefetchTask(id uint32) uint32 {
	t := a.tasks.all[id]
	return flat.Load(t, unsafe.Offsetof(t.firstAnswers)+4*unsafe.Sizeof(calls.Answer{}))
}

func (a *App) prefetchPoll(id uint32) uint32 { return flat.Load(a.polls.At(id), unsafe.Sizeof(poll{})) }

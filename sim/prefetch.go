package sim

// This file loads the memory that a window will need. Go has no prefetch instruction, but the
// processor overlaps the loads of a short loop. Nothing here changes a figure.

import (
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/evict"
)

type prefetcher struct {
	loaded uint32 // keeps the loads from being optimised away
	filter *table // the first Bloom filter, whose memory the other instances' are likely to share

	keys   [windowSize]uint64
	stores [windowSize]*store
	slots  [windowSize]uint32
}

// prefetch also gives each of the window's keys its likely slot.
func (w *world) prefetch(win *window) {
	p, keys := &w.prefetcher, win.keys[:win.size]
	if only := w.cache.only; only != nil && only.index.Direct() {
		p.loadOwnEntries(&only.store, keys, win.likelySlots[:])
	} else {
		for i, n := range win.nodes[:win.size] {
			p.stores[i] = &n.store
		}
		p.loadEntries(keys, win.likelySlots[:])
	}
	p.loaded += w.truth.Prefetch(keys)
	if p.filter != nil && p.filter.bloom.shared {
		p.loaded += p.filter.bloom.added.Touch(keys)
	}
	w.prefetchWrites(win)
	if len(w.lazyTables) > 0 {
		w.prefetchTiers(win)
	}
	if win.size >= len(w.cache.nodes)+len(w.lazyTables) {
		w.prefetchVictims()
	}
}

// loadEntries finds each key's likely slot in its store, and loads that entry.
func (p *prefetcher) loadEntries(keys []uint64, slots []uint32) {
	stores, slots := p.stores[:len(keys)], slots[:len(keys)]
	if len(keys) > 0 && stores[0].index.Direct() {
		for i, key := range keys {
			slots[i] = stores[i].index.Own(key)
		}
	} else {
		p.loadCells(keys)
		for i, key := range keys {
			slots[i] = stores[i].index.Hashed().Peek(key)
		}
	}
	var loaded uint32
	for i, slot := range slots {
		loaded += stores[i].entries.At(slot).bytes
	}
	p.loaded += loaded
}

// loadOwnEntries is loadEntries for one store, in loops so short that more loads are under way.
func (p *prefetcher) loadOwnEntries(s *store, keys []uint64, slots []uint32) {
	s.index.OwnAll(keys, slots)
	var loaded uint32
	for _, slot := range slots[:len(keys)] {
		loaded += s.entries.At(slot).bytes
	}
	p.loaded += loaded
}

// loadCells loads where each key's store would look for it.
func (p *prefetcher) loadCells(keys []uint64) {
	var loaded uint32
	for i, s := range p.stores[:len(keys)] {
		if s.index.Direct() {
			loaded += s.index.Own(keys[i])
		} else {
			loaded += s.index.Hashed().Touch(keys[i])
		}
	}
	p.loaded += loaded
}

func (w *world) prefetchWrites(win *window) {
	p := &w.prefetcher
	keys := p.keys[:0]
	for _, i := range win.others[:win.otherCount] {
		if a := &win.arrivals[i]; a.Op != rows.Read {
			keys = append(keys, uint64(a.Key))
		}
	}
	p.loaded += w.truth.PrefetchTracked(keys)
}

// prefetchTiers loads what each request that is no lookup would find in its instance's first tier.
func (w *world) prefetchTiers(win *window) {
	p := &w.prefetcher
	keys := p.keys[:0]
	for _, i := range win.others[:win.otherCount] {
		a := &win.arrivals[i]
		if in := w.pick(routeOf(a)); in != nil && in.firstTier != nil {
			p.stores[len(keys)] = &in.firstTier.store
			keys = append(keys, uint64(a.Key))
		}
	}
	p.loadEntries(keys, p.slots[:])
}

// prefetchVictims loads the entries that are next to be evicted, somewhat more than went since last time.
func (w *world) prefetchVictims() {
	p, count := &w.prefetcher, 0
	foresee := func(s *store) {
		if policy, ok := s.policy.(evict.Predicting); ok && s.evicted > 0 {
			for range policy.Oldest(s.evicted*9/8+2, p.slots[count:]) {
				p.stores[count] = s
				count++
			}
		}
		s.evicted = 0
	}
	for _, n := range w.cache.nodes {
		foresee(&n.store)
	}
	for _, tb := range w.lazyTables {
		foresee(&tb.store)
	}
	for i, slot := range p.slots[:count] {
		p.keys[i] = uint64(p.stores[i].entries.At(slot).key)
	}
	p.loadCells(p.keys[:count])
}

package store

// This file loads memory that will soon be needed. Go has no prefetch instruction, but the processor
// overlaps the loads of a short loop. Each function returns a sum of what it loaded: keep that somewhere,
// or the compiler drops the loads. Nothing here changes a figure.

import (
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
)

// Prefetch finds each key's likely slot in the store that stands at the same index, and loads that entry.
func Prefetch(stores []*Store, keys []uint64, slots []uint32) (loaded uint32) {
	stores, slots = stores[:len(keys)], slots[:len(keys)]
	if len(keys) > 0 && stores[0].index.Direct() {
		for i, key := range keys {
			slots[i] = stores[i].index.Own(key)
		}
		for i, key := range keys {
			if rows.Key(key).ID() >= rows.FirstUnknownID { // an attack's keys have no cells of their own
				loaded += stores[i].index.Hashed().Touch(key)
			}
		}
	} else {
		loaded = PrefetchCells(stores, keys)
		for i, key := range keys {
			slots[i] = stores[i].index.Hashed().Peek(key)
		}
	}
	for i, slot := range slots {
		loaded += stores[i].entries.At(slot).Bytes
	}
	for i := 0; i < len(slots) && stores[i].loading != nil; i++ {
		loaded += stores[i].loading.Load(slots[i])
	}
	return loaded
}

// Direct reports whether most keys have a cell of their own in the store's index, which PrefetchDirect needs.
func (s *Store) Direct() bool { return s.index.Direct() }

// PrefetchDirect is Prefetch for one store, in loops so short that more loads are under way at once.
func (s *Store) PrefetchDirect(keys []uint64, slots []uint32) (loaded uint32) {
	s.index.OwnAll(keys, slots)
	for _, slot := range slots[:len(keys)] {
		loaded += s.entries.At(slot).Bytes
	}
	for i := 0; i < len(keys) && s.loading != nil; i++ {
		loaded += s.loading.Load(slots[i])
	}
	return loaded
}

// PrefetchCells loads where each key's store would look for it.
func PrefetchCells(stores []*Store, keys []uint64) (loaded uint32) {
	for i, s := range stores[:len(keys)] {
		if s.index.Direct() {
			loaded += s.index.Own(keys[i])
		} else {
			loaded += s.index.Hashed().Touch(keys[i])
		}
	}
	return loaded
}

// NextVictims fills slots with the entries that are likely to be evicted next, somewhat more than went
// since it was last called, and returns how many they are.
func (s *Store) NextVictims(slots []uint32) (count int) {
	if policy, ok := s.policy.(evict.Predicting); ok && s.evicted > 0 {
		count = len(policy.Oldest(s.evicted*9/8+2, slots))
	}
	s.evicted = 0
	return count
}

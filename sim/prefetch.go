package sim

import "github.com/cachedrill/cachedrill/rows"

// prefetch finds each key's node and likely entry, and so loads the memory that the window will
// need. Go has no prefetch instruction, but the processor overlaps the loads of a short loop.
func (w *world) prefetch(win *window) {
	keys := win.keys[:win.size]
	nodes, slots := win.nodes[:len(keys)], win.likelySlots[:len(keys)]
	if n := w.cache.only; n != nil {
		win.loaded += n.prefetch(keys, slots)
		for i := range nodes {
			nodes[i] = n
		}
	} else {
		win.loaded += w.cache.prefetch(keys, nodes, slots)
	}
	win.loaded += w.truth.Prefetch(keys)
}

func (c *cluster) prefetch(keys []uint64, nodes []*node, slots []uint32) (loaded uint32) {
	for i, key := range keys {
		nodes[i] = c.groups[c.shards.Owner(rows.Key(key))].primary
	}
	for i, key := range keys {
		loaded += nodes[i].index.Touch(key)
	}
	for i, key := range keys {
		slots[i] = nodes[i].index.Peek(key)
	}
	for i, slot := range slots {
		loaded += nodes[i].entries.At(slot).bytes
	}
	return loaded
}

func (s *store) prefetch(keys []uint64, slots []uint32) (loaded uint32) {
	s.index.Guess(keys, slots)
	for _, slot := range slots {
		loaded += s.entries.At(slot).bytes
	}
	return loaded + s.prefetchVictims()
}

// prefetchVictims loads the entries that are next to be evicted, somewhat more than went since last time.
func (s *store) prefetchVictims() (loaded uint32) {
	count := min(s.evicted*3/2, windowSize)
	if s.evicted = 0; s.lru == nil {
		return 0
	}
	var slots [windowSize]uint32
	var keys [windowSize]uint64
	victims := s.lru.Oldest(slots[:count])
	for i, slot := range victims {
		keys[i] = uint64(s.entries.At(slot).key)
	}
	for _, key := range keys[:len(victims)] {
		loaded += s.index.Touch(key)
	}
	return loaded
}

package sim

import "github.com/cachedrill/cachedrill/rows"

// prefetch finds each key's node and likely entry, and so loads the memory that the window will
// need. Go has no prefetch instruction, but the processor overlaps the loads of a short loop.
func (w *world) prefetch(win *window) {
	c, keys := &w.cache, win.keys[:win.size]
	nodes, slots := win.nodes[:len(keys)], win.likelySlots[:len(keys)]
	var loaded uint32
	if n := c.only; n != nil {
		n.index.Guess(keys, slots)
		for i, slot := range slots {
			nodes[i] = n
			loaded += n.prefetch(slot)
		}
		loaded += n.prefetchVictims()
	} else {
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
			loaded += nodes[i].prefetch(slot)
		}
		for _, i := range win.lookups[:win.lookupCount] {
			if c.bypassed > 0 || c.Replicas > 0 {
				nodes[i] = c.route(rows.Key(keys[i]), true)
			}
		}
	}
	win.loaded += loaded + w.truth.Prefetch(keys)
}

func (s *store) prefetch(slot uint32) uint32 { return s.entries.At(slot).bytes }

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

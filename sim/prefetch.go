package sim

import (
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/evict"
)

// prefetch finds each key's node and likely entry, and so loads the memory that the window will
// need. Go has no prefetch instruction, but the processor overlaps the loads of a short loop.
func (w *world) prefetch(win *window) {
	c, keys := &w.cache, win.keys[:win.size]
	nodes, slots := win.nodes[:len(keys)], win.slots[:len(keys)]
	if n := c.only; n != nil {
		for i := range nodes {
			nodes[i] = n
		}
	} else {
		for i, key := range keys {
			nodes[i] = c.groups[c.shards.Owner(rows.Key(key))].primary
		}
	}
	if c.direct {
		for i, key := range keys {
			slots[i] = nodes[i].index.Own(key)
		}
	} else {
		win.loadCells(keys, nodes, false)
		for i, key := range keys {
			slots[i] = nodes[i].index.Hashed().Peek(key)
		}
	}
	loaded := w.truth.Prefetch(keys)
	for i, slot := range slots {
		loaded += nodes[i].entries.At(slot).bytes
	}
	if w.filter != nil && w.filter.bloom.shared {
		loaded += w.filter.bloom.prefetch(keys)
	}
	win.loaded += loaded
	if len(keys) >= len(c.nodes) {
		win.loadVictims(c)
	}
}

// loadCells loads where each key's node would look for it.
func (win *window) loadCells(keys []uint64, nodes []*node, direct bool) {
	var loaded uint32
	for i, key := range keys {
		if index := &nodes[i].index; direct {
			loaded += index.Own(key)
		} else {
			loaded += index.Hashed().Touch(key)
		}
	}
	win.loaded += loaded
}

// loadVictims loads the entries that are next to be evicted, somewhat more than went since last time.
func (win *window) loadVictims(c *cluster) {
	v, count := &win.victims, 0
	for _, n := range c.nodes {
		if n.evicted == 0 {
			continue
		}
		if policy, ok := n.policy.(evict.Foreseeing); ok {
			for range policy.Oldest(n.evicted*9/8+2, v.slots[count:]) {
				v.nodes[count] = n
				count++
			}
		}
		n.evicted = 0
	}
	for i, slot := range v.slots[:count] {
		v.keys[i] = uint64(v.nodes[i].entries.At(slot).key)
	}
	win.loadCells(v.keys[:count], v.nodes[:count], c.direct)
}

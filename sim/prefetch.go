package sim

import (
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/evict"
)

// prefetch finds each key's node and likely entry, and so loads the memory that the window will
// need. Go has no prefetch instruction, but the processor overlaps the loads of a short loop.
func (w *world) prefetch(win *window) {
	c, keys := &w.cache, win.keys[:win.size]
	if c.only != nil && c.direct {
		win.locateOn(c.only)
	} else {
		win.locate(c)
	}
	win.loaded += w.truth.Prefetch(keys)
	w.prefetchOthers(win)
	if w.filter != nil && w.filter.bloom.shared {
		win.loaded += w.filter.bloom.prefetch(keys)
	}
	if len(keys) >= len(c.nodes) {
		win.loadVictims(c)
	}
}

// prefetchOthers loads, for the requests that are no lookups, the record of each row that is written,
// and the entry that each read would find in its instance's first tier.
func (w *world) prefetchOthers(win *window) {
	written, read, tiers := &win.written, &win.read, &win.tiers
	writes, reads := 0, 0
	for _, i := range win.others[:win.otherCount] {
		a := &win.arrivals[i]
		if a.Op != rows.Read {
			written[writes] = uint64(a.Key)
			writes++
		} else if in := w.pick(routeOf(a)); in != nil && in.firstTier != nil {
			read[reads], tiers[reads] = uint64(a.Key), in.firstTier
			reads++
		}
	}
	loaded := w.truth.PrefetchTracked(written[:writes])
	for i, key := range read[:reads] {
		loaded += tiers[i].index.Hashed().Touch(key)
	}
	for i, key := range read[:reads] {
		loaded += tiers[i].entries.At(tiers[i].index.Hashed().Peek(key)).bytes
	}
	win.loaded += loaded
}

// locateOn is locate for a lone node, in loops so short that twice as many loads are under way.
func (win *window) locateOn(n *node) {
	if win.nodes[windowSize-1] != n {
		for i := range win.nodes {
			win.nodes[i] = n
		}
	}
	n.index.OwnAll(win.keys[:win.size], win.slots[:])
	var loaded uint32
	for _, slot := range win.slots[:win.size] {
		loaded += n.entries.At(slot).bytes
	}
	win.loaded += loaded
}

func (win *window) locate(c *cluster) {
	keys := win.keys[:win.size]
	nodes, slots := win.nodes[:len(keys)], win.slots[:len(keys)]
	for i, key := range keys {
		if nodes[i] = c.only; c.only == nil {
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
	var loaded uint32
	for i, slot := range slots {
		loaded += nodes[i].entries.At(slot).bytes
	}
	win.loaded += loaded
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

package evict

import "github.com/cachedrill/cachedrill/internal/flat"

// ghosts remembers the keys of evicted entries, in queues by age. It has slots of its own.
type ghosts struct {
	segments
	slots flat.Index
	free  []Slot
}

func newGhosts() ghosts { return ghosts{segments: segments{queues: newQueues()}} }

// find returns 0 if the key is not remembered.
func (g *ghosts) find(key uint64) Slot { return g.slots.Get(key) }

func (g *ghosts) remember(in queue, m member) {
	slot := Slot(g.slots.Len() + 1)
	if last := len(g.free) - 1; last >= 0 {
		slot, g.free = g.free[last], g.free[:last]
	}
	g.slots.Put(m.key, slot)
	g.enter(in, slot, m.key, m.weight)
}

func (g *ghosts) forget(slot Slot) {
	g.slots.Delete(g.members[slot].key)
	g.Remove(slot)
	g.free = append(g.free, slot)
}

// trim forgets a queue's oldest keys until it weighs at most limit or is empty.
func (g *ghosts) trim(in queue, limit int64) {
	for g.weight[in] > max(limit, 0) {
		g.forget(g.oldest(in))
	}
}

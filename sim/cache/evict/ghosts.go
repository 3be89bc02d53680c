package evict

import "github.com/cachedrill/cachedrill/internal/flat"

// ghosts remembers the keys of evicted entries, in queues by age. It has slots of its own.
type ghosts struct {
	segments
	slots flat.Roster
}

func newGhosts() ghosts { return ghosts{segments{queues: newQueues()}, flat.NewRoster()} }

// find returns 0 if the key is not remembered.
func (g *ghosts) find(key uint64) Slot { return g.slots.Find(key) }

func (g *ghosts) remember(in queue, m member) { g.enter(in, g.slots.Add(m.key), m.key, m.weight) }

func (g *ghosts) forget(slot Slot) {
	g.slots.Remove(slot)
	g.Remove(slot)
}

// trim forgets a queue's oldest keys until it weighs at most limit or is empty.
func (g *ghosts) trim(in queue, limit int64) {
	for g.weight[in] > max(limit, 0) {
		g.forget(g.oldest(in))
	}
}

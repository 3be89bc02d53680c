package evict

// arc splits the cache between entries used once and entries used again, and moves the split towards
// the side whose evicted keys come back (Megiddo and Modha, "ARC: A Self-Tuning, Low Overhead
// Replacement Cache", FAST 2003). Where the paper counts entries, this adds up weights.
type arc struct {
	segments
	ghosts   ghosts
	capacity int64
	target   float64 // the weight that the recent side should have

	// Of the entry being admitted:
	returning     bool  // its key was in a ghost list
	fromFrequent  bool  // that list was the frequent side's
	unknownWeight int64 // its weight, if its key was in no ghost list
}

// The paper's T1 and T2, and B1 and B2 among the ghosts.
const (
	recent queue = iota
	frequent
)

func newARC(c Config) Policy {
	return &arc{segments: segments{queues: newQueues()}, ghosts: newGhosts(), capacity: c.Capacity}
}

func (p *arc) Hit(slot Slot) { p.shift(frequent, slot) }

func (p *arc) Replace(slot Slot, entry Entry) {
	p.reweigh(slot, entry.Weight)
	p.Hit(slot)
}

func (p *arc) Admit(entry Entry) {
	g := &p.ghosts
	ghost := g.find(entry.Key)
	p.returning, p.fromFrequent, p.unknownWeight = ghost != 0, false, 0
	if !p.returning {
		p.unknownWeight = entry.Weight
		room := p.capacity - entry.Weight - p.weight[recent]
		g.trim(recent, room)
		g.trim(frequent, room+p.capacity-p.weight[frequent]-g.weight[recent])
		return
	}
	side := g.members[ghost].in
	step := float64(entry.Weight) * max(1, float64(g.weight[1-side])/float64(max(g.weight[side], 1)))
	if p.fromFrequent = side == frequent; p.fromFrequent {
		step = -step
	}
	p.target = min(max(p.target+step, 0), float64(p.capacity))
	g.forget(ghost)
}

func (p *arc) Evict() Slot {
	slot, weight := p.oldest(recent), float64(p.weight[recent])
	if slot != 0 && p.weight[recent]+p.unknownWeight > p.capacity {
		p.Remove(slot) // the recent side fills the cache, and leaves no room for its ghosts
		return slot
	}
	overTarget := weight > p.target || p.fromFrequent && weight == p.target
	if other := p.oldest(frequent); other != 0 && (slot == 0 || !overTarget) {
		slot = other
	}
	if slot != 0 {
		p.ghosts.remember(p.members[slot].in, p.members[slot])
		p.Remove(slot)
	}
	return slot
}

func (p *arc) Insert(slot Slot, entry Entry) {
	side := recent
	if p.returning {
		side = frequent
	}
	p.enter(side, slot, entry.Key, entry.Weight)
	p.returning, p.fromFrequent, p.unknownWeight = false, false, 0
}

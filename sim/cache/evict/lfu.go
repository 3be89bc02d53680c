package evict

// lfu evicts the entry with the fewest uses since it was stored, and among equals the least recently
// used, in constant time (after Shah, Mitra and Matani, "An O(1) Algorithm for Implementing the LFU
// Cache Eviction Scheme", 2010). One queue is kept in that order; a tier is its run of one count.
type lfu struct {
	order  queues
	tierOf []uint32 // by slot
	tiers  []tier   // tier 0 is that of slot 0, and stands for either end of the queue
	free   []uint32
}

type tier struct {
	uses uint64
	last Slot
}

func newLFU(Config) Policy {
	return &lfu{order: newQueues(), tierOf: make([]uint32, 1), tiers: make([]tier, 1)}
}

func (*lfu) Admit(Entry)                  {}
func (p *lfu) Replace(slot Slot, _ Entry) { p.Hit(slot) }

func (p *lfu) Hit(slot Slot) {
	own := p.tiers[p.tierOf[slot]]
	following := p.order.newer(own.last)
	p.Remove(slot)
	p.join(slot, own.uses+1, following)
}

func (p *lfu) Insert(slot Slot, _ Entry) {
	extend(&p.tierOf, slot)
	extend(&p.order.links, place(slot))
	p.join(slot, 1, p.order.oldest(0))
}

// join places a slot after all others with the same use count. following is the first slot whose count is at least
// as high, or 0.
func (p *lfu) join(slot Slot, uses uint64, following Slot) {
	t := p.tierOf[following]
	if p.tiers[t].uses == uses {
		following = p.order.newer(p.tiers[t].last)
	} else if last := len(p.free) - 1; last >= 0 {
		t, p.free = p.free[last], p.free[:last]
	} else {
		t, p.tiers = uint32(len(p.tiers)), append(p.tiers, tier{})
	}
	p.tierOf[slot], p.tiers[t] = t, tier{uses, slot}
	if following == 0 {
		p.order.add(0, slot)
	} else {
		p.order.linkBefore(place(following), slot)
	}
}

func (p *lfu) Evict() Slot {
	slot := p.order.oldest(0)
	if slot != 0 {
		p.Remove(slot)
	}
	return slot
}

func (p *lfu) Remove(slot Slot) {
	if t := p.tierOf[slot]; p.tiers[t].last == slot {
		if older := p.order.older(slot); p.tierOf[older] == t {
			p.tiers[t].last = older
		} else {
			p.free = append(p.free, t)
		}
	}
	p.order.remove(slot)
}

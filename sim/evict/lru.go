package evict

// LRU evicts the entry that was read or written longest ago (Mattson et al., "Evaluation Techniques
// for Storage Hierarchies", 1970). It is exported so that a cache can call it without an interface.
type LRU struct{ order queues }

func newLRU(Config) Policy { return &LRU{newQueues()} }

// Hit implements Policy.
func (p *LRU) Hit(slot Slot) { p.order.move(0, slot) }

// Admit implements Policy.
func (*LRU) Admit(Entry) {}

// Evict implements Policy.
func (p *LRU) Evict() Slot { return p.order.pop(0) }

// Insert implements Policy.
func (p *LRU) Insert(slot Slot, _ Entry) { p.order.add(0, slot) }

// Replace implements Policy.
func (p *LRU) Replace(slot Slot, _ Entry) { p.Hit(slot) }

// Remove implements Policy.
func (p *LRU) Remove(slot Slot) { p.order.remove(slot) }

// Oldest fills slots with the entries that are next to go, and returns those it filled.
func (p *LRU) Oldest(slots []Slot) []Slot {
	slot := p.order.oldest(0)
	for i := range slots {
		if slot == 0 {
			return slots[:i]
		}
		slots[i], slot = slot, p.order.newer(slot)
	}
	return slots
}

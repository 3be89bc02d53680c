package evict

// sieve is a clock whose survivors keep their place while a hand moves past them, so that new
// entries are judged sooner (Zhang et al., "SIEVE is Simpler than LRU", NSDI 2024).
type sieve struct {
	clock
	hand Slot // 0 starts again from the oldest
}

func newSieve(Config) Policy { return &sieve{clock: clock{order: newQueues()}} }

func (p *sieve) Evict() Slot {
	for slot := p.hand; ; slot = p.order.newer(slot) {
		if slot == 0 {
			if slot = p.order.oldest(0); slot == 0 {
				return 0
			}
		}
		if !p.used[slot] {
			p.hand = slot
			p.Remove(slot)
			return slot
		}
		p.used[slot] = false
	}
}

func (p *sieve) Remove(slot Slot) {
	if slot == p.hand {
		p.hand = p.order.newer(slot)
	}
	p.order.remove(slot)
}

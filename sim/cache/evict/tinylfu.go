package evict

import "cmp"

// tinyLFU keeps new entries in a small LRU window. One that falls out of it displaces an entry of
// the main cache, a segmented LRU, only if its key has been asked for more often (Einziger, Friedman
// and Manes, "TinyLFU: A Highly Efficient Cache Admission Policy", 2017). The window is the paper's
// fixed 1%; Caffeine also resizes it as it runs.
type tinyLFU struct {
	segments
	sketch                              sketch
	capacity, windowSize, protectedSize int64
	residents                           int
	incoming                            int64 // the weight being admitted
}

const (
	window queue = iota
	probation
	protected
)

func newTinyLFU(c Config) Policy {
	windowSize := max(1, c.Capacity/100)
	mainSize := c.Capacity - windowSize
	return &tinyLFU{
		segments: segments{queues: newQueues()}, sketch: sketch{seed: c.Seed},
		capacity: c.Capacity, windowSize: windowSize, protectedSize: mainSize - mainSize/5,
	}
}

func (p *tinyLFU) Hit(slot Slot) {
	m := &p.members[slot]
	p.sketch.count(m.key)
	if m.in == window {
		p.move(window, slot)
		return
	}
	p.shift(protected, slot)
	for p.weight[protected] > p.protectedSize {
		p.shift(probation, p.oldest(protected))
	}
}

func (p *tinyLFU) Replace(slot Slot, entry Entry) {
	p.reweigh(slot, entry.Weight)
	p.Hit(slot)
}

func (p *tinyLFU) Admit(entry Entry) {
	p.incoming = entry.Weight
	p.sketch.count(entry.Key)
}

func (p *tinyLFU) Evict() Slot {
	candidate, victim := p.oldest(window), cmp.Or(p.oldest(probation), p.oldest(protected))
	switch {
	case victim == 0:
		victim = candidate
	case candidate == 0 || p.weight[window]+p.incoming <= p.windowSize:
		// Nothing falls out of the window, so there is no contest.
	case p.sketch.estimate(p.members[candidate].key) > p.sketch.estimate(p.members[victim].key):
		p.shift(probation, candidate)
	default:
		victim = candidate
	}
	if victim != 0 {
		p.Remove(victim)
	}
	return victim
}

func (p *tinyLFU) Insert(slot Slot, entry Entry) {
	p.enter(window, slot, entry.Key, entry.Weight)
	for p.weight[window] > p.windowSize && p.oldest(window) != slot {
		p.shift(probation, p.oldest(window))
	}
	p.incoming = 0
	p.residents++
	// As in Caffeine, counting starts when the cache is half full, so an idle capacity costs no memory.
	if p.residents > p.sketch.entries && p.weight[window]+p.weight[probation]+p.weight[protected] >= (p.capacity+1)/2 {
		p.sketch.resize(2 * p.residents)
	}
}

func (p *tinyLFU) Remove(slot Slot) {
	p.residents--
	p.segments.Remove(slot)
}

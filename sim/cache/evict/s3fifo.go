package evict

// s3fifo tries new entries in a small queue, and lets into the main one only those that are used
// there or come back soon after (Yang et al., "FIFO Queues Are All You Need for Cache Eviction",
// SOSP 2023). Its constants are those of the authors' libCacheSim.
type s3fifo struct {
	segments
	hits                []uint8 // by slot, up to 3
	ghosts              ghosts
	mainSize, ghostSize int64
	destination         queue // of the entry being admitted
}

const (
	smallQueue queue = iota
	mainQueue
)

func newS3FIFO(c Config) Policy {
	return &s3fifo{
		segments: segments{queues: newQueues()}, ghosts: newGhosts(),
		mainSize: c.Capacity - c.Capacity/10, ghostSize: c.Capacity - (c.Capacity+9)/10,
	}
}

// Hit counts up to 3 without a branch, which the processor would often guess wrong.
func (p *s3fifo) Hit(slot Slot) {
	hits := &p.hits[slot]
	*hits += 1 - (*hits+1)>>2
}

func (p *s3fifo) Replace(slot Slot, entry Entry) {
	p.reweigh(slot, entry.Weight)
	p.Hit(slot)
}

func (p *s3fifo) Admit(entry Entry) {
	p.destination = smallQueue
	if ghost := p.ghosts.find(entry.Key); ghost != 0 {
		p.ghosts.forget(ghost)
		p.destination = mainQueue
	}
}

func (p *s3fifo) Evict() Slot {
	if p.weight[mainQueue] <= p.mainSize {
		if slot := p.evictSmall(); slot != 0 {
			return slot
		}
	}
	for slot := p.oldest(mainQueue); slot != 0; slot = p.oldest(mainQueue) {
		if p.hits[slot] == 0 {
			p.Remove(slot)
			return slot
		}
		p.hits[slot]--
		p.move(mainQueue, slot)
	}
	return 0
}

// evictSmall returns 0 if every entry of the small queue earned a place in the main one.
func (p *s3fifo) evictSmall() Slot {
	for slot := p.oldest(smallQueue); slot != 0; slot = p.oldest(smallQueue) {
		if p.hits[slot] >= 2 {
			p.hits[slot] = 0
			p.shift(mainQueue, slot)
			continue
		}
		if m := p.members[slot]; m.weight <= p.ghostSize {
			p.ghosts.trim(0, p.ghostSize-m.weight)
			p.ghosts.remember(0, m)
		}
		p.Remove(slot)
		return slot
	}
	return 0
}

func (p *s3fifo) Insert(slot Slot, entry Entry) {
	extend(&p.hits, slot)
	p.hits[slot] = 0
	p.enter(p.destination, slot, entry.Key, entry.Weight)
}

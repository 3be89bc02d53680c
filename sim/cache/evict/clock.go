package evict

// clock is a FIFO whose oldest entry goes round again if it was used since its last turn (Corbató,
// "A Paging Experiment with the Multics System", 1968).
type clock struct {
	order queues
	used  []bool // by slot
}

func newClock(Config) Policy { return &clock{order: newQueues()} }

func (p *clock) Hit(slot Slot)              { p.used[slot] = true }
func (*clock) Admit(Entry)                  {}
func (p *clock) Replace(slot Slot, _ Entry) { p.Hit(slot) }
func (p *clock) Remove(slot Slot)           { p.order.remove(slot) }

// Marks implements Marking.
func (p *clock) Marks() *[]bool { return &p.used }

func (p *clock) Evict() Slot {
	for slot := p.order.oldest(0); slot != 0 && p.used[slot]; slot = p.order.oldest(0) {
		p.used[slot] = false
		p.order.move(0, slot)
	}
	return p.order.pop(0)
}

func (p *clock) Insert(slot Slot, _ Entry) {
	extend(&p.used, slot)
	p.used[slot] = false
	p.order.add(0, slot)
}

package evict

import "github.com/cachedrill/cachedrill/internal/flat"

// LRU evicts the entry that was read or written longest ago (Mattson et al., "Evaluation Techniques
// for Storage Hierarchies", 1970). It is exported so that a cache can call it without an interface.
//
// It appends every use to a log, where only a slot's latest use is live. A linked list would make each hit and
// each eviction wait for memory.
type LRU struct {
	log    []Slot
	logged uint32   // how much of it is in use, from 1
	latest []uint32 // by slot: the index of its latest use, or 0
	sifted int      // the live uses before this index have been moved to `oldest`
	oldest []use
	queue  [siftBatch]use // behind `oldest`
}

type use struct {
	slot  Slot
	index uint32
}

const siftBatch = 256

func newLRU(Config) Policy { return new(emptyLRU()) }

func emptyLRU() LRU { return LRU{log: make([]Slot, 16), logged: 1, sifted: 1} }

// Hit implements Policy.
func (p *LRU) Hit(slot Slot) {
	index := p.logged
	p.log[index], p.latest[slot], p.logged = slot, index, index+1
	if int(p.logged) == len(p.log) {
		p.compact()
	}
}

// Reserve implements Reserving.
func (p *LRU) Reserve(entries int) {
	if flat.Reserve(&p.latest, entries); logLength(entries) > len(p.log) {
		p.log = append(flat.Make[Slot](logLength(entries))[:0], p.log...)[:logLength(entries)]
	}
}

// Admit implements Policy.
func (*LRU) Admit(Entry) {}

// Evict implements Policy.
func (p *LRU) Evict() Slot {
	for len(p.oldest) > 0 || p.sift() {
		next := p.oldest[0]
		if p.oldest = p.oldest[1:]; p.latest[next.slot] == next.index {
			p.Remove(next.slot)
			return next.slot
		}
	}
	return 0
}

// Insert implements Policy.
func (p *LRU) Insert(slot Slot, _ Entry) {
	extend(&p.latest, slot)
	p.Hit(slot)
}

// Replace implements Policy.
func (p *LRU) Replace(slot Slot, _ Entry) { p.Hit(slot) }

// Remove implements Policy.
func (p *LRU) Remove(slot Slot) { p.latest[slot] = 0 }

// Oldest implements Predicting.
func (p *LRU) Oldest(evictions int, slots []Slot) []Slot {
	if len(p.oldest) < evictions {
		p.siftMore()
	}
	slots = slots[:min(evictions, len(slots), len(p.oldest))]
	for i := range slots {
		slots[i] = p.oldest[i].slot
	}
	return slots
}

// sift scans the log for more live uses, and reports whether there are any.
func (p *LRU) sift() bool {
	for len(p.oldest) == 0 && p.sifted < int(p.logged) {
		p.siftMore()
	}
	return len(p.oldest) > 0
}

// siftMore has no branch that depends on a load, so that its loads overlap.
func (p *LRU) siftMore() {
	count := copy(p.queue[:], p.oldest)
	from, latest := p.sifted, p.latest
	p.sifted = min(from+siftBatch-count, int(p.logged))
	for i, slot := range p.log[from:p.sifted] {
		index := uint32(from + i)
		p.queue[uint(count)%siftBatch] = use{slot, index}
		if latest[slot] == index {
			count++
		}
	}
	p.oldest = p.queue[:count]
}

// logGrowth is the length of a full log, as a multiple of the number of entries.
const logGrowth = 6

func logLength(entries int) int { return min(logGrowth*entries, 2*entries+1<<20) }

// compact drops the uses that are no longer live.
func (p *LRU) compact() {
	from := p.sifted
	if len(p.oldest) > 0 {
		from = int(p.oldest[0].index)
	}
	log, latest, kept := p.log, p.latest, uint32(1)
	for i, slot := range log[from:] {
		index, next := latest[slot], kept
		if index == uint32(from+i) {
			index, next = kept, kept+1
		}
		log[kept], latest[slot], kept = slot, index, next
	}
	p.logged, p.sifted, p.oldest = kept, 1, nil
	if wanted := logLength(int(kept)); len(log) <= wanted/4*3 {
		p.log = make([]Slot, wanted)
		copy(p.log, log[:kept])
	}
}

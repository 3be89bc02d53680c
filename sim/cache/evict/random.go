package evict

import (
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/units"
)

// scope says which entries a policy may evict.
type scope bool

const (
	allKeys      scope = false
	volatileKeys scope = true // those with a TTL
)

// randomPolicy evicts any entry of its scope with equal chance, as Redis's allkeys-random and
// volatile-random set out to (evict.c).
type randomPolicy struct {
	scope    scope
	source   random.Source
	eligible []Slot
	position []uint32 // by slot: its index in eligible plus 1, or 0
}

func newRandomPolicy(c Config, s scope) randomPolicy {
	return randomPolicy{scope: s, source: random.New(c.Seed, "eviction")}
}

func newRandom(s scope) func(Config) Policy {
	return func(c Config) Policy { return new(newRandomPolicy(c, s)) }
}

func (*randomPolicy) Hit(Slot)    {}
func (*randomPolicy) Admit(Entry) {}

func (p *randomPolicy) draw() Slot { return p.eligible[p.source.Below(uint64(len(p.eligible)))] }

func (p *randomPolicy) Evict() Slot {
	if len(p.eligible) == 0 {
		return 0
	}
	slot := p.draw()
	p.Remove(slot)
	return slot
}

func (p *randomPolicy) Insert(slot Slot, entry Entry) {
	extend(&p.position, slot)
	p.Replace(slot, entry)
}

func (p *randomPolicy) Replace(slot Slot, entry Entry) {
	// A TTL of units.Never added to an instant of the warm-up falls just short of it.
	if p.scope == volatileKeys && entry.Expires >= units.Never/2 {
		p.Remove(slot)
	} else if p.position[slot] == 0 {
		p.eligible = append(p.eligible, slot)
		p.position[slot] = uint32(len(p.eligible))
	}
}

func (p *randomPolicy) Remove(slot Slot) {
	at := p.position[slot]
	if at == 0 {
		return
	}
	last := p.eligible[len(p.eligible)-1]
	p.eligible[at-1], p.position[last] = last, at
	p.eligible, p.position[slot] = p.eligible[:len(p.eligible)-1], 0
}

func (p *randomPolicy) SetExpiry(slot Slot, entry Entry) { p.Replace(slot, entry) }

// Reserve implements Reserving.
func (p *randomPolicy) Reserve(entries int) {
	flat.Reserve(&p.eligible, entries)
	flat.Reserve(&p.position, entries)
}

// Score implements Scoring. All entries have the same.
func (*randomPolicy) Score(Slot) int64 { return 0 }

// SetScore implements Scoring.
func (*randomPolicy) SetScore(Slot, int64) {}

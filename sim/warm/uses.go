package warm

// This file finds out what a strategy's requests look like to the eviction policy. A policy that counts
// uses sees two in a miss that first takes a lease and then stores the row.

import (
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
)

// Uses is how the eviction policy sees a row's requests.
type Uses struct {
	ByMiss int // after the insert of the entry

	// Simple says that a hit is one use, that no request leaves a second entry, and that a write either
	// removes the entry, leaves it alone, or stores it with one use.
	Simple bool
}

// useCounter is an eviction policy that only counts the uses of one key's entry.
type useCounter struct {
	key  rows.Key
	slot evict.Slot
	uses int
}

func (c *useCounter) Hit(slot evict.Slot) {
	if slot == c.slot {
		c.uses++
	}
}

func (c *useCounter) Insert(slot evict.Slot, entry evict.Entry) {
	if rows.Key(entry.Key) == c.key {
		c.slot, c.uses = slot, 0
	}
}

func (c *useCounter) Remove(slot evict.Slot) {
	if slot == c.slot {
		c.slot = 0
	}
}

func (c *useCounter) Replace(slot evict.Slot, _ evict.Entry) { c.Hit(slot) }
func (*useCounter) Admit(evict.Entry)                        {}
func (*useCounter) Evict() evict.Slot                        { return 0 }

func (p *prober) probeUses(key rows.Key, b Behaviour, writes bool) (found Uses) {
	shared, counter := p.shared(), &useCounter{key: key}
	p.empty()
	shared.Inform(counter)
	defer shared.Unlimit()
	// try returns the uses by one request, which no tier answers, or -1 if it leaves other entries than the row's.
	try := func(op rows.Op, entries int) int {
		p.dropCopies(shared)
		counter.uses = 0
		if p.try(key, op, firstInstance); shared.Len() != entries || entries > 0 && counter.slot == 0 {
			return -1
		}
		return counter.uses
	}
	found.ByMiss = try(rows.Read, 1)
	found.Simple = found.ByMiss >= 0 && try(rows.Read, 1) == 1
	switch {
	case !writes || !found.Simple:
	case b.OnWrite == Drops:
		found.Simple = try(b.Write, 0) == 0
	case b.OnWrite == Keeps:
		found.Simple = try(b.Write, 1) == 0
	default:
		found.Simple = b.OnWrite == Fills && found.ByMiss == 0 && try(b.Write, 1) == 1
	}
	return found
}

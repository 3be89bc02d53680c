package flat

import (
	"math"
	"math/bits"
)

// Roster maps a changing set of keys to slots, which are numbered densely from 1.
//
// It is for sets whose keys come and go often, as a cache's do. As in a Swiss table, seven bits of each key's hash
// (its tag) are kept in a table small enough for the processor's cache. That table alone rules out nearly every
// absent key.
type Roster struct {
	groups  []group
	slots   []uint32 // by cell, eight to a group
	keys    []uint64 // by slot
	cells   []uint32 // by slot; it may be marked as displaced
	free    []uint32
	stale   []uint32 // cells of removed keys that still have their tags
	loaded  uint64   // keeps the loads of Guess from being optimised away
	entries int
}

// group has a byte for each of seven cells: 0 if it is free, or else a tag, whose high bit is set.
// Its last byte counts the keys that went on to the next group because it was full.
type group uint64

const (
	lowBits  = 0x0001010101010101
	highBits = lowBits << 7
	passed   = 1 << 56
	// A count that reaches this is never decreased again.
	mostPassed = 255 * passed

	displaced = 1 << 31 // its key lies beyond its own group
	// An empty slot has this key. Holds never confirms it, so a real key of this value is looked up with Find.
	noKey = math.MaxUint64
)

// NewRoster returns an empty Roster.
func NewRoster() Roster {
	r := Roster{keys: []uint64{noKey}, cells: []uint32{0}}
	r.resize(2)
	return r
}

func locate(key uint64, groups []group) (at uint, tag group) {
	hash := key * 0x9e3779b97f4a7c15
	hash = (hash ^ hash>>32) * 0x9e3779b97f4a7c15
	return uint(hash>>29) & uint(len(groups)-1), group(hash>>57 | 0x80)
}

// matching sets the high bit of each byte that is the tag, and maybe of some other tags after the first.
func (g group) matching(tag group) uint64 {
	difference := g ^ lowBits*tag
	return uint64((difference - lowBits) &^ difference & highBits)
}

// Len returns the number of keys.
func (r *Roster) Len() int { return r.entries }

// Find returns the key's slot, or 0.
func (r *Roster) Find(key uint64) uint32 {
	if key == noKey { // it would match in a stale cell
		r.sweep()
	}
	groups := r.groups
	at, tag := locate(key, groups)
	for range groups {
		for found := groups[at].matching(tag); found != 0; found &= found - 1 {
			if slot := r.slots[at*8+uint(bits.TrailingZeros64(found))/8]; r.keys[slot] == key {
				return slot
			}
		}
		if groups[at] < passed {
			break
		}
		at = (at + 1) & uint(len(groups)-1)
	}
	return 0
}

// Guess finds the likely slot of each key, for Holds to confirm. Each table has a short loop
// without a branch, so that many waits for memory overlap.
func (r *Roster) Guess(keys []uint64, guesses []uint32) {
	guesses = guesses[:len(keys)]
	groups := r.groups
	for i, key := range keys {
		at, tag := locate(key, groups)
		found := groups[at].matching(tag)
		guesses[i] = uint32(at*8 + uint(bits.TrailingZeros64(found|1<<63))/8)
	}
	slots := r.slots
	for i, cell := range guesses {
		guesses[i] = slots[cell] // a group's eighth is always 0
	}
	held, loaded := r.keys, r.loaded
	for _, slot := range guesses {
		loaded += held[slot]
	}
	r.loaded = loaded
}

// Keys is the key of each slot.
type Keys []uint64

// Keys is valid until the next Add.
func (r *Roster) Keys() Keys { return r.keys }

// Holds reports whether the key is sure to have that slot, which may be 0 or one that was freed.
func (k Keys) Holds(slot uint32, key uint64) bool { return k[slot] == key && key != noKey }

// Add gives a slot to a key that has none.
func (r *Roster) Add(key uint64) (slot uint32) {
	if last := len(r.free) - 1; last >= 0 {
		slot, r.free = r.free[last], r.free[:last]
	} else {
		if r.entries == 4*len(r.groups) {
			r.resize(2 * len(r.groups))
		}
		slot, r.keys, r.cells = uint32(len(r.keys)), append(r.keys, 0), append(r.cells, 0)
	}
	r.entries++
	r.place(key, slot)
	return slot
}

func (r *Roster) place(key uint64, slot uint32) {
	groups, mark := r.groups, uint32(0)
	at, tag := locate(key, groups)
	for ; groups[at]&highBits == highBits; at = (at + 1) & uint(len(groups)-1) {
		if mark = displaced; groups[at] < mostPassed {
			groups[at] += passed
		}
	}
	shift := uint(bits.TrailingZeros64(uint64(^groups[at]&highBits))) & 56
	groups[at] |= tag << shift
	cell := at*8 + shift/8
	r.slots[cell], r.keys[slot], r.cells[slot] = slot, key, uint32(cell)|mark
}

// Remove frees a slot that is in use. Its cell is freed later, with others: done here, the next
// search would have to wait until the processor knew which group changes.
func (r *Roster) Remove(slot uint32) {
	if len(r.stale) == cap(r.stale) {
		r.sweep()
	}
	if r.cells[slot] >= displaced {
		r.unpass(slot)
	}
	r.keys[slot], r.free, r.stale = noKey, append(r.free, slot), append(r.stale, r.cells[slot]&^displaced)
	r.entries--
}

func (r *Roster) unpass(slot uint32) {
	groups, own := r.groups, uint(r.cells[slot]&^displaced)/8
	for at, _ := locate(r.keys[slot], groups); at != own; at = (at + 1) & uint(len(groups)-1) {
		if groups[at] < mostPassed {
			groups[at] -= passed
		}
	}
}

func (r *Roster) sweep() {
	groups := r.groups
	for _, cell := range r.stale {
		groups[cell/8] &^= 0xff << (cell % 8 * 8)
	}
	r.stale = r.stale[:0]
}

// resize takes a power of two. It is called when no slot is free.
func (r *Roster) resize(groups int) {
	r.groups, r.slots = make([]group, groups), make([]uint32, 8*groups)
	r.stale = make([]uint32, 0, min(groups, 128))
	preferHugePages(r.slots)
	for slot := 1; slot < len(r.keys); slot++ {
		r.place(r.keys[slot], uint32(slot))
	}
}

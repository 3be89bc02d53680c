package slab

// This file helps a store to load memory ahead of its use. Nothing here changes what is evicted.

import (
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
)

// Reserve implements evict.Reserving.
func (m *Memory) Reserve(entries int) { flat.Reserve(&m.items, entries) }

// Load implements evict.Loading.
func (m *Memory) Load(slot evict.Slot) uint32 {
	if int(slot) < len(m.items) {
		return uint32(m.items[slot].bytes)
	}
	return 0
}

// Oldest implements evict.Predicting, for the class that was last stored in. It also names the oldest
// hot items, since each store looks at whether those have expired.
func (m *Memory) Oldest(evictions int, slots []evict.Slot) []evict.Slot {
	segments, count := &m.classes[m.admitted].segments, 0
	next := [...]evict.Slot{segments[cold].oldest, segments[hot].oldest}
	for i := 0; i < len(next)*(evictions+1) && count < len(slots); i++ {
		if slot := &next[i%len(next)]; *slot != 0 {
			slots[count], *slot = *slot, m.items[*slot].newer
			count++
		}
	}
	return slots[:count]
}

package sim

import "github.com/cachedrill/cachedrill/workload"

// prefetch loads the memory that coming lookups will need. The loads do not depend on each other,
// so the processor overlaps their waits; Go has no prefetch instruction.
func (w *world) prefetch(arrivals []workload.Arrival) {
	slots := &w.likelySlots
	var nodes [prefetchBatch]*node
	var sum uint32
	for i := range arrivals {
		if nodes[i] = w.cache.only; nodes[i] == nil {
			nodes[i] = w.cache.groups[w.cache.shards.Owner(arrivals[i].Key)].primary
		}
	}
	// The shorter a loop, the more of its loads are under way at once.
	for i := range arrivals {
		sum += nodes[i].index.Touch(uint64(arrivals[i].Key))
	}
	for i := range arrivals {
		sum += w.truth.Touch(arrivals[i].Key)
	}
	for i := range arrivals {
		slots[i] = nodes[i].index.Peek(uint64(arrivals[i].Key))
	}
	for i := range arrivals {
		if n := nodes[i]; n.entries.Last() > 0 {
			sum += n.entries.At(slots[i]).bytes
		}
	}
	if n := w.cache.only; n != nil {
		sum += n.prefetchVictims()
	}
	w.prefetched += sum
}

// prefetchVictims loads the entries that are next to be evicted, somewhat more than went since last time.
func (s *store) prefetchVictims() (sum uint32) {
	count := min(s.evicted*3/2, prefetchBatch)
	if s.evicted = 0; s.lru == nil {
		return 0
	}
	var slots [prefetchBatch]uint32
	var keys [prefetchBatch]uint64
	victims := s.lru.Oldest(slots[:count])
	for i, slot := range victims {
		keys[i] = uint64(s.entries.At(slot).key)
	}
	for _, key := range keys[:len(victims)] {
		sum += s.index.Touch(key)
	}
	return sum
}

package slab

// This file is a class's segmented LRU. A new item is hot. One that is read twice becomes warm, and any
// other sinks to cold, where items are evicted.

import "github.com/cachedrill/cachedrill/sim/cache/evict"

type segmentName uint8

const (
	hot segmentName = iota
	warm
	cold
	segmentCount
)

// limits says how much of its class's bytes a segment may hold, and how old its items may be as a multiple
// of the oldest cold one.
var limits = [cold]struct{ share, age float64 }{hot: {0.2, 0.2}, warm: {0.4, 2}}

type segment struct {
	oldest, newest evict.Slot
	bytes          int64
}

type item struct {
	older, newer    evict.Slot
	bytes           int32 // 0 in a free slot
	usedAt          int32
	class           uint8
	in              segmentName
	fetched, active bool // it was read, and it was read again
}

func (m *Memory) link(slot evict.Slot, to segmentName) {
	it := &m.items[slot]
	s := &m.classes[it.class].segments[to]
	it.in, it.older, it.newer = to, s.newest, 0
	if s.newest == 0 {
		s.oldest = slot
	} else {
		m.items[s.newest].newer = slot
	}
	s.newest = slot
	s.bytes += int64(it.bytes)
}

func (m *Memory) unlink(slot evict.Slot) {
	it := &m.items[slot]
	s := &m.classes[it.class].segments[it.in]
	if it.older == 0 {
		s.oldest = it.newer
	} else {
		m.items[it.older].newer = it.newer
	}
	if it.newer == 0 {
		s.newest = it.older
	} else {
		m.items[it.newer].older = it.older
	}
	s.bytes -= int64(it.bytes)
}

// shift makes an item the newest of a segment, where it must be read again to count as active.
func (m *Memory) shift(slot evict.Slot, to segmentName) {
	m.unlink(slot)
	m.link(slot, to)
	m.items[slot].active = false
}

// Hit implements evict.Policy.
func (m *Memory) Hit(slot evict.Slot) {
	switch it := &m.items[slot]; {
	case !it.fetched:
		it.fetched = true
	case !it.active:
		if it.active, it.usedAt = true, m.seconds(); it.in == cold {
			m.shift(slot, warm)
		}
	}
}

// victim returns the item that a class which has any gives up first.
func (c *class) victim() evict.Slot {
	for _, name := range [...]segmentName{cold, hot} {
		if slot := c.segments[name].oldest; slot != 0 {
			return slot
		}
	}
	return c.segments[warm].oldest
}

// age returns the seconds since a class's oldest cold item was used.
func (m *Memory) age(c *class, now int32) int32 {
	if slot := c.segments[cold].oldest; slot != 0 {
		return now - m.items[slot].usedAt
	}
	return 0
}

// balance works at the old end of each segment until all are within their limits.
func (m *Memory) balance(c *class) {
	now := m.seconds()
	coldAge := float64(m.age(c, now))
	for name := range segmentCount {
		s := &c.segments[name]
	oldest:
		for slot := s.oldest; slot != 0; slot = s.oldest {
			switch it := &m.items[slot]; {
			case m.Items.Expired(slot):
				m.drop(slot)
			case name == cold:
				break oldest
			case it.active:
				m.shift(slot, warm)
			case float64(s.bytes) > limits[name].share*float64(c.used) || float64(now-it.usedAt) > limits[name].age*coldAge:
				m.shift(slot, cold)
			default:
				break oldest
			}
		}
	}
}

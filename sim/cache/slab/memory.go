package slab

import (
	"math"
	"time"

	"github.com/cachedrill/cachedrill/sim/cache/evict"
)

// Items is the store whose entries a Memory places.
type Items interface {
	Expired(evict.Slot) bool
	// Drop removes an entry that the Memory has already forgotten.
	Drop(evict.Slot)
}

// Config is what a Memory is built from.
type Config struct {
	Capacity  int64 // in bytes; 0 is unlimited
	MovePages bool
	Fresh     bool // the server has only just started
	Now       *time.Duration
	Items     Items
}

// Memory is one server's pages. It is an evict.Policy whose weights are footprints, and which makes room in Admit.
type Memory struct {
	Config
	classes []class
	items   []item // by slot
	pages   int64  // that classes hold
	limit   int64
	mover   mover

	admitted int // the class of the latest entry
}

// class is the pages of one size of chunk, and the items in them.
type class struct {
	pages     int64
	pageBytes int64 // that whole chunks fill
	used      int64
	segments  [segmentCount]segment
	evicted   int64 // since the mover last looked
	grew      bool  // likewise
}

func (c *class) free() int64 { return c.pages*c.pageBytes - c.used }

// New returns an empty Memory.
func New(config Config) *Memory {
	m := &Memory{Config: config, limit: config.Capacity / PageBytes, items: make([]item, 1), classes: make([]class, len(chunkSizes))}
	if config.Capacity == 0 {
		m.limit = math.MaxInt64
	}
	for i, size := range chunkSizes {
		m.classes[i].pageBytes = PageBytes / size * size
	}
	return m
}

// Restart takes back every page of a Memory that holds no items, as a new process has none.
func (m *Memory) Restart() {
	m.Fresh = true
	*m = *New(m.Config)
}

// seconds is Memcached's clock, which tells whole seconds.
func (m *Memory) seconds() int32 {
	now := *m.Now
	if now < 0 {
		now -= time.Second - 1
	}
	return int32(now / time.Second)
}

// Admit frees a chunk for an entry. Only items of its own class can make room for it.
func (m *Memory) Admit(entry evict.Entry) {
	m.admitted = classOf(entry.Weight)
	c := &m.classes[m.admitted]
	m.balance(c)
	for c.free() < entry.Weight {
		// A class gets its first page even when that takes the server over its limit.
		if m.pages < m.limit || c.pages == 0 {
			m.pages++
			c.pages, c.grew = c.pages+1, true
			continue
		}
		victim := c.victim()
		if !m.Items.Expired(victim) {
			c.evicted++
		}
		m.drop(victim)
	}
}

// Evict implements evict.Policy. Admit has left it nothing to do.
func (*Memory) Evict() evict.Slot { return 0 }

// Insert implements evict.Policy.
func (m *Memory) Insert(slot evict.Slot, entry evict.Entry) {
	for int(slot) >= len(m.items) {
		m.items = append(m.items, item{})
	}
	class := classOf(entry.Weight)
	m.items[slot] = item{bytes: int32(entry.Weight), usedAt: m.seconds(), class: uint8(class)}
	m.classes[class].used += entry.Weight
	m.link(slot, hot)
}

// Replace implements evict.Policy. The new item inherits nothing from the old one.
func (m *Memory) Replace(slot evict.Slot, entry evict.Entry) {
	m.Remove(slot)
	m.Insert(slot, entry)
}

// Remove implements evict.Policy.
func (m *Memory) Remove(slot evict.Slot) {
	it := &m.items[slot]
	m.unlink(slot)
	m.classes[it.class].used -= int64(it.bytes)
	*it = item{}
}

func (m *Memory) drop(slot evict.Slot) {
	m.Remove(slot)
	m.Items.Drop(slot)
}

// Maintain does the work of the server's background thread. It is due several times a second.
func (m *Memory) Maintain() {
	for i := range m.classes {
		if c := &m.classes[i]; c.used > 0 {
			m.balance(c)
		}
	}
	if m.MovePages && m.Capacity > 0 {
		m.movePages()
	}
}

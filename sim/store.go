package sim

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/evict"
	"github.com/cachedrill/cachedrill/units"
)

type entryState uint8

const (
	inUse entryState = 1 << iota
	filled
	leased
	block
	idling // it expires earlier than its deadline unless it is read
)

// entry fills one line of the processor's cache. What few entries have is kept beside the store.
type entry struct {
	key     rows.Key
	value   rows.Value
	expires time.Duration
	copy    measure.Copy
	bytes   uint32
	state   entryState
}

// usage is the memory that a set of stores takes.
type usage struct {
	entries, bytes         int64
	entriesPeak, bytesPeak int64
	evictions              int64
}

func (u *usage) add(entries, bytes int64) {
	u.entries += entries
	u.bytes += bytes
	u.entriesPeak, u.bytesPeak = max(u.entriesPeak, u.entries), max(u.bytesPeak, u.bytes)
}

// tracking says how the truth learns of a store's copies.
type tracking uint8

const (
	untracked tracking = iota // it holds no rows
	tracked
	trackedLazily // only once the row is written: reportCopies can find its entry again
)

// store is the memory of a cache node, a local tier or a table.
type store struct {
	w       *world
	index   flat.Directory
	entries flat.Pool[entry]
	lru     *evict.LRU // the policy again, if it is LRU, to be called without an interface
	policy  evict.Policy

	capacity, used int64 // in entries, or in bytes
	refused        int64 // the room that an entry lacked when nothing could be evicted, or 0
	byBytes        bool
	redis          bool
	overhead       int64
	bytes          int64
	usage          *usage
	evicted        int // since its victims were last prefetched
	volatile       int // entries with an expiry
	cursor         int // of the sweep

	tracking tracking
	source   rows.Source
	servable bool
	idles    bool  // it is part of the shared cache, and some pattern has `idle`
	node     *node // nil for a table
	mirrored bool  // its changes are replicated or persisted
	name     string

	forms     []rows.Key // the spaces and parts, other than the row's own, that it has held rows under
	leases    map[uint32]lease
	blocks    map[uint32][]field
	deadlines []time.Duration // by slot, of idling entries
}

type lease struct {
	token uint32
	until time.Duration
}

func (s *store) limit(capacity units.Capacity, eviction string) {
	if !capacity.Limited() {
		return
	}
	s.capacity, s.byBytes = int64(capacity.Entries)+int64(capacity.Bytes), capacity.Bytes > 0
	kind, _ := evict.Lookup(eviction)
	seeds := s.w.source("eviction %s", s.name)
	s.policy = kind.New(evict.Config{Capacity: s.capacity, Seed: seeds.Uint64(), Now: &s.w.now, Epoch: time.Duration(random.Mix(s.w.Seed) % uint64(time.Minute))})
	s.lru, _ = s.policy.(*evict.LRU)
}

// reserve makes room for entries, most of whose keys lie in a span.
func (s *store) reserve(entries int, span flat.Span) {
	s.index.Reserve(entries, span)
	s.entries.Reserve(entries)
}

func (s *store) bytesOf(size int64, expires time.Duration) int64 {
	if s.redis {
		return evict.RedisBytes(size, expires < never)
	}
	return size + s.overhead
}

func (s *store) weight(bytes int64) int64 {
	if s.byBytes {
		return bytes
	}
	return 1
}

// find returns the slot of a key's entry, or 0. It drops one that has expired.
func (s *store) find(key rows.Key) uint32 {
	slot := s.index.Get(uint64(key))
	if slot != 0 && s.entries.At(slot).expires <= s.w.now {
		s.remove(slot, "expired")
		return 0
	}
	return slot
}

// touch records a read.
func (s *store) touch(slot uint32, e *entry) {
	if s.lru != nil {
		s.lru.Hit(slot)
	} else if s.policy != nil {
		s.policy.Hit(slot)
	}
	if e.state&idling != 0 {
		s.setExpiry(slot, min(s.deadlines[slot], s.w.now+s.w.kinds[e.key.Data()].Idle))
	}
}

// put stores an entry and returns its slot, or 0 if there is no room.
func (s *store) put(key rows.Key, value rows.Value, expires time.Duration, state entryState) uint32 {
	if expires > never/2 {
		expires = never
	}
	bytes := s.bytesOf(value.Size(), expires)
	about := evict.Entry{Key: uint64(key), Weight: s.weight(bytes), Expires: expires}
	if s.mirrored {
		s.node.beforeChange(key)
	}
	slot := s.index.Get(uint64(key))
	if s.policy != nil {
		var ok bool
		if slot, ok = s.makeRoom(slot, about); !ok {
			return 0
		}
	}
	if slot != 0 {
		s.vacate(slot, "replaced")
		if s.policy != nil {
			s.policy.Replace(slot, about)
		}
	} else {
		slot = s.entries.Take()
		s.index.Add(uint64(key), slot)
		if s.policy != nil {
			s.policy.Insert(slot, about)
		}
	}
	e := s.entries.At(slot)
	e.key, e.value, e.expires, e.copy, e.bytes, e.state = key, value, expires, 0, uint32(bytes), state|inUse
	s.account(e, 1)
	if state&filled != 0 && s.tracking != untracked && key.Space() < rows.LockSpace {
		if s.idles {
			s.startIdling(slot, e)
		}
		if form := key - key.Row(); form != 0 && !slices.Contains(s.forms, form) {
			s.forms = append(s.forms, form)
		}
		if state&block == 0 && holdsRow(key, value) {
			e.copy = s.addCopy(key, value, e)
		}
	}
	return slot
}

// makeRoom evicts until an entry fits, perhaps the very one that it was to replace.
func (s *store) makeRoom(slot uint32, about evict.Entry) (uint32, bool) {
	if about.Weight > s.capacity {
		// As in Memcached, a value too large to store still takes the old one away.
		if slot != 0 {
			s.delete(slot, "replaced by a value too large to store")
		}
		return 0, false
	}
	needed := about.Weight
	if slot != 0 {
		needed -= s.weight(int64(s.entries.At(slot).bytes))
	} else {
		s.policy.Admit(about)
	}
	for s.used+needed > s.capacity {
		victim := s.policy.Evict()
		if victim == 0 {
			s.refused = needed
			return 0, false
		}
		s.evict(victim)
		if victim == slot {
			slot, needed = 0, about.Weight
			s.policy.Admit(about)
		}
	}
	return slot, true
}

func (s *store) evict(slot uint32) {
	e := s.entries.At(slot)
	if s.evicted++; e.expires > s.w.now {
		s.usage.evictions++
	}
	if !s.mirrored {
		if s.forget(slot, "evicted"); s.w.live != nil {
			s.struck(e.key)
		}
		return
	}
	s.node.beforeChange(e.key)
	s.forget(slot, "evicted")
	s.node.afterChange(e.key)
}

// delete is remove for a change that replicas and saves must follow.
func (s *store) delete(slot uint32, why string) {
	key := s.entries.At(slot).key
	if s.mirrored {
		s.node.beforeChange(key)
	}
	s.remove(slot, why)
	if s.mirrored {
		s.node.afterChange(key)
	}
}

func (s *store) remove(slot uint32, why string) {
	if s.policy != nil {
		s.policy.Remove(slot)
	}
	s.forget(slot, why)
}

func (s *store) forget(slot uint32, why string) {
	e := s.entries.At(slot)
	s.vacate(slot, why)
	s.index.Delete(uint64(e.key))
	e.state = 0
	s.entries.Give(slot)
}

// vacate ends all that an entry stood for, and leaves its slot.
func (s *store) vacate(slot uint32, why string) {
	e := s.entries.At(slot)
	s.account(e, -1)
	if e.copy != 0 || e.state&block != 0 || s.w.Observe != nil {
		s.removeCopies(slot, why)
	}
	if e.state&leased != 0 {
		delete(s.leases, slot)
	}
}

func (s *store) account(e *entry, sign int64) {
	bytes := sign * int64(e.bytes)
	s.used += sign * s.weight(int64(e.bytes))
	s.bytes += bytes
	s.usage.add(sign, bytes)
	if e.expires < never {
		s.volatile += int(sign)
	}
}

// each calls visit for every entry. It may remove the one that it is given.
func (s *store) each(visit func(slot uint32, e *entry)) {
	for slot := range s.entries.Slots() {
		if e := s.entries.At(slot); e.state != 0 {
			visit(slot, e)
		}
	}
}

func (s *store) clear(why string) {
	s.each(func(slot uint32, e *entry) {
		s.remove(slot, why)
		s.struck(e.key)
	})
}

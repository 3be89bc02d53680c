// Package store is the memory of a cache node, a local tier or a table: its entries, their expiry and
// their eviction. It takes no time; whoever owns a store adds that.
package store

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/oracle"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
	"github.com/cachedrill/cachedrill/sim/cache/slab"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/units"
)

const never = units.Never

// Common is what all the stores of a region are given.
type Common struct {
	Engine *engine.Engine
	Oracle *oracle.Oracle
	Tap    *history.Tap
	Rules  []Rules // by kind of data

	Region     int
	RegionName string // empty if there is only one

	// OldKeysUnused says that a deploy has given every instance new keys for the shared cache.
	OldKeysUnused bool

	// TagChanged, if set, is told in the middle of each change of a tag in the shared cache. Why is empty
	// unless the tag is lost without a command.
	TagChanged func(tag rows.Key, place, why string)

	// BlockForms lists the space and part of each size of block that a store has held.
	BlockForms []rows.Key
}

// Named returns a name that tells a thing from its counterparts in other regions.
func (c *Common) Named(name string) string { return history.InRegion(c.RegionName, name) }

// Rules are what a strategy says about the entries of its kind of data.
type Rules struct {
	Idle          time.Duration // a row in the shared cache expires when unread this long
	SkipsOutdated bool          // reads pass over a value that is marked as outdated
	ChecksTags    bool          // reads pass over an outdated entry of the shared cache, unless it is accepted
}

// Owner is the cache server that a store belongs to.
type Owner interface {
	// BeforeChange and AfterChange surround each change of an entry in a Mirrored store.
	BeforeChange(rows.Key)
	AfterChange(rows.Key)
	// Serves reports whether clients send the key to this server now.
	Serves(rows.Key) bool
	IsPrimary() bool
	// Shared reports whether it belongs to the scenario's cache, and is not a strategy's own.
	Shared() bool
}

// Tracking says how the oracle learns of a store's copies.
type Tracking uint8

// The kinds of tracking.
const (
	Untracked     Tracking = iota // it holds no rows
	Tracked                       // each copy is reported when it is stored
	TrackedLazily                 // a copy is reported only once its row is written
)

// Store holds entries by their keys. Its exported fields are set before it is used.
type Store struct {
	*Common
	index   flat.Directory
	entries flat.Pool[Entry]
	lru     *evict.LRU // the policy again, if it is LRU, to be called without an interface
	policy  evict.Policy
	loading evict.Loading // likewise, if it is one
	slabs   *slabs        // the policy again, if the store is Memcached

	capacity, used int64 // in entries, or in bytes
	byBytes        bool
	Redis          bool  // an entry takes what it does in Redis
	Overhead       int64 // or else its value and this
	bytes          int64
	usage          *Usage
	evicted        int   // since its victims were last prefetched
	refused        int64 // the room that an entry lacked when nothing could be evicted, or 0
	volatile       int   // entries with an expiry
	cursor         int   // of the sweep

	Name     string
	Tracking Tracking
	Source   rows.Source // of the values that it returns
	Servable bool        // reads can reach it
	Idles    bool        // it follows Rules.Idle
	Owner    Owner       // nil for a table
	Mirrored bool        // its changes are replicated or saved
	Overflow *Store      // takes what it evicts, if set
	// Changed, if set, is called when an eviction or a fault has changed an entry.
	Changed func(rows.Key)
	// Adding, if set, is called before a key that has no entry gets one.
	Adding func(rows.Key)

	forms     []rows.Key // the spaces and parts, other than the row's own, that it has held rows under
	stamped   bool       // it has held pages under keys with a stamp
	leases    map[uint32]lease
	blocks    map[uint32][]field
	deadlines []time.Duration // by slot, of idling entries
}

// New returns an empty store, which counts its memory in a usage.
func New(common *Common, name string, usage *Usage) Store {
	s := Store{Common: common, Name: common.Named(name), usage: usage}
	s.entries.Reserve(1) // slot 0 is no entry, and may be loaded
	return s
}

type lease struct {
	token uint32
	until time.Duration
}

// Limit gives the store a capacity and a policy.
func (s *Store) Limit(capacity units.Capacity, eviction string) {
	if !capacity.Limited() {
		return
	}
	s.slabs = nil // a strategy's own server may replace Memcached's eviction
	s.capacity, s.byBytes = int64(capacity.Entries)+int64(capacity.Bytes), capacity.Bytes > 0
	kind, _ := evict.Lookup(eviction)
	seeds := s.Engine.Source("eviction %s", s.Name)
	s.policy = kind.New(evict.Config{Capacity: s.capacity, Seed: seeds.Uint64(), Now: &s.Engine.Now, Epoch: evict.EpochOf(s.Engine.Seed)})
	s.lru, _ = s.policy.(*evict.LRU)
	s.loading, _ = s.policy.(evict.Loading)
}

// Inform makes an unlimited store tell a policy of its entries, though it never asks for a victim.
func (s *Store) Inform(policy evict.Policy) { s.policy, s.capacity = policy, noLimit }

// Unlimit lets the store hold whatever it is given, for when a real one decides what to evict.
func (s *Store) Unlimit() { s.policy, s.lru, s.loading = nil, nil, nil }

// Len returns how many entries there are, those that have expired included.
func (s *Store) Len() int { return s.entries.Len() }

// Bytes returns the memory that they take.
func (s *Store) Bytes() int64 { return s.bytes }

// At returns the entry in a slot.
func (s *Store) At(slot uint32) *Entry { return s.entries.At(slot) }

// LastSlot returns the highest slot that was ever used.
func (s *Store) LastSlot() uint32 { return s.entries.Last() }

// Slot returns the slot of a key's entry, even of an expired one, or 0.
func (s *Store) Slot(key rows.Key) uint32 { return s.index.Get(uint64(key)) }

// Weigh returns how much of the capacity a value would take.
func (s *Store) Weigh(size int64, expires time.Duration) int64 {
	return s.weight(s.bytesOf(size, expires))
}

// Reserve makes room for entries, most of whose keys lie in a span.
func (s *Store) Reserve(entries int, span flat.Span) {
	s.index.Reserve(entries, span)
	s.entries.Reserve(entries)
	if policy, ok := s.policy.(evict.Reserving); ok {
		policy.Reserve(entries)
	}
}

func (s *Store) bytesOf(size int64, expires time.Duration) int64 {
	if s.Redis {
		return evict.RedisBytes(size, expires < never)
	}
	if s.slabs != nil {
		return slab.Footprint(size + s.Overhead)
	}
	return size + s.Overhead
}

func (s *Store) weight(bytes int64) int64 {
	if s.byBytes {
		return bytes
	}
	return 1
}

// Find returns the slot of a key's entry, or 0. It drops one that has expired.
func (s *Store) Find(key rows.Key) uint32 {
	slot := s.index.Get(uint64(key))
	if slot != 0 && s.entries.At(slot).Expires <= s.Engine.Now {
		s.Remove(slot, "expired")
		return 0
	}
	return slot
}

// Read returns a key's entry if it holds a value, and records the read. The slot is a guess at where it is.
func (s *Store) Read(key rows.Key, slot uint32) *Entry {
	e := s.entries.Try(slot)
	if e == nil || e.Key != key || e.state == 0 || e.Expires <= s.Engine.Now {
		slot = s.Find(key)
		e = s.entries.Try(slot)
	}
	if e == nil || e.state&filled == 0 {
		return nil
	}
	s.Touch(slot, e)
	return e
}

// Touch records a read.
func (s *Store) Touch(slot uint32, e *Entry) {
	if s.lru != nil {
		s.lru.Hit(slot)
	} else if s.policy != nil {
		s.policy.Hit(slot)
	}
	if e.state&idling != 0 {
		s.setExpiry(slot, min(s.deadlines[slot], s.Engine.Now+s.Rules[e.Key.Data()].Idle))
	}
}

// put stores an entry and returns its slot, or 0 if there is no room.
func (s *Store) put(key rows.Key, value rows.Value, expires time.Duration, state entryState) uint32 {
	if expires > never/2 {
		expires = never
	}
	bytes := s.bytesOf(value.Size(), expires)
	about := evict.Entry{Key: uint64(key), Weight: s.weight(bytes), Expires: expires}
	slot := s.Find(key) // an expired entry passes nothing on, such as its rank with the eviction policy
	if s.Mirrored {
		s.Owner.BeforeChange(key)
	}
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
		if s.Adding != nil {
			s.Adding(key)
		}
		slot = s.entries.Take()
		s.index.Add(uint64(key), slot)
		if s.policy != nil {
			s.policy.Insert(slot, about)
		}
	}
	e := s.entries.At(slot)
	e.Key, e.Value, e.Expires, e.Copy, e.Bytes, e.state = key, value, expires, 0, uint32(bytes), state|inUse
	s.count(int64(uint32(bytes)), expires, 1)
	if state&filled != 0 && s.Tracking != Untracked && key.Space().Readable() {
		if s.Idles {
			s.startIdling(slot, e)
		}
		if form := key - key.Row(); form != 0 {
			s.noteForm(form)
		}
		if state&block == 0 && holdsRow(key, value) {
			e.Copy = s.addCopy(key, value, e)
		}
	} else if key.Space() == rows.TagSpace {
		s.tellTag(key, "")
	}
	return slot
}

func (s *Store) noteForm(form rows.Key) {
	if form.Space() == rows.StampSpace {
		s.stamped = true // there are too many to list
	} else if !slices.Contains(s.forms, form) {
		s.forms = append(s.forms, form)
	}
}

// makeRoom evicts until an entry fits, perhaps the very one that it was to replace.
func (s *Store) makeRoom(slot uint32, about evict.Entry) (uint32, bool) {
	if s.slabs != nil {
		return s.takeChunk(slot, about)
	}
	if about.Weight > s.capacity {
		return s.refuseTooLarge(slot)
	}
	needed := about.Weight
	if slot != 0 {
		needed -= s.weight(int64(s.entries.At(slot).Bytes))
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

// refuseTooLarge stores nothing. As in Memcached, it still takes the old value away.
func (s *Store) refuseTooLarge(slot uint32) (uint32, bool) {
	if slot != 0 {
		s.Delete(slot, "replaced by a value too large to store")
	}
	return 0, false
}

func (s *Store) evict(slot uint32) {
	e := s.entries.At(slot)
	if s.evicted++; e.Expires > s.Engine.Now {
		s.usage.Evictions++
	}
	if s.Overflow != nil {
		s.handOver(slot, s.Overflow)
		return
	}
	if s.Mirrored {
		s.Owner.BeforeChange(e.Key)
	}
	if s.forget(slot, history.Evicted); s.Mirrored {
		s.Owner.AfterChange(e.Key)
	} else {
		s.tellChanged(e.Key)
	}
}

func (s *Store) tellChanged(key rows.Key) {
	if s.Changed != nil {
		s.Changed(key)
	}
}

// Delete removes an entry, by a change that replicas and saves follow.
func (s *Store) Delete(slot uint32, why string) {
	key := s.entries.At(slot).Key
	if s.Mirrored {
		s.Owner.BeforeChange(key)
	}
	s.Remove(slot, why)
	if s.Mirrored {
		s.Owner.AfterChange(key)
	}
}

// Remove removes an entry without telling replicas or saves.
func (s *Store) Remove(slot uint32, why string) {
	if s.policy != nil {
		s.policy.Remove(slot)
	}
	s.forget(slot, why)
}

func (s *Store) forget(slot uint32, why string) {
	e := s.entries.At(slot)
	s.vacate(slot, why)
	if s.index.Delete(uint64(e.Key)); e.Key.Space() == rows.TagSpace {
		s.tellTag(e.Key, why)
	}
	e.state = 0
	s.entries.Give(slot)
}

// vacate ends all that an entry stood for, and leaves its slot.
func (s *Store) vacate(slot uint32, why string) {
	e := s.entries.At(slot)
	s.account(e, -1)
	if e.Copy != 0 || e.state&block != 0 || s.Tap.On() {
		s.removeCopies(slot, why)
	}
	if e.state&leased != 0 {
		delete(s.leases, slot)
	}
}

func (s *Store) account(e *Entry, sign int64) { s.count(int64(e.Bytes), e.Expires, sign) }

// count is account for an entry that has just been written. Reading that back would wait for memory.
func (s *Store) count(bytes int64, expires time.Duration, sign int64) {
	s.used += sign * s.weight(bytes)
	s.bytes += sign * bytes
	s.usage.Add(sign, sign*bytes)
	if expires < never {
		s.volatile += int(sign)
	}
}

// Each calls visit for every entry. It may remove the one that it is given.
func (s *Store) Each(visit func(slot uint32, e *Entry)) {
	for slot := range s.entries.Slots() {
		if e := s.entries.At(slot); e.state != 0 {
			visit(slot, e)
		}
	}
}

// Clear removes every entry.
func (s *Store) Clear(why string) {
	s.Each(func(slot uint32, e *Entry) {
		s.Remove(slot, why)
		s.tellChanged(e.Key)
	})
}

// Package evict holds the eviction policies, for the simulator and for trace replay alike.
package evict

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
)

// Slot names a resident entry. The cache hands slots out densely from 1 and reuses freed ones.
type Slot = uint32

// Entry is what a policy may know about a cache entry.
type Entry struct {
	Key     uint64
	Weight  int64         // its share of Config.Capacity: 1, or its bytes
	Expires time.Duration // units.Never or later when it has no TTL
}

// Config is what a policy is built from.
type Config struct {
	Capacity int64          // in the unit of Entry.Weight
	Seed     uint64         // for policies that draw
	Now      *time.Duration // the cache's clock, which may be negative
	Epoch    time.Duration  // how far into a minute of the wall clock that clock's 0 falls
}

// EpochOf returns the Epoch of all caches in the run with a seed.
func EpochOf(seed uint64) time.Duration { return time.Duration(random.Mix(seed) % uint64(time.Minute)) }

// Policy chooses what leaves a full cache. The cache keeps the entries and the total weight.
// To store a new entry it calls Admit, then Evict until the entry fits, then Insert.
type Policy interface {
	// Hit records a read of a resident entry.
	Hit(slot Slot)
	// Admit announces the entry that room is about to be made for.
	Admit(entry Entry)
	// Evict forgets one entry and returns it, or 0 if none may go.
	Evict() Slot
	// Insert records the entry last admitted.
	Insert(slot Slot, entry Entry)
	// Replace records that a resident entry was overwritten.
	Replace(slot Slot, entry Entry)
	// Remove forgets an entry that was deleted or expired.
	Remove(slot Slot)
}

// Expiring is a Policy that goes by entries' expiries.
type Expiring interface {
	// SetExpiry records a resident entry's new expiry. That does not count as a use.
	SetExpiry(slot Slot, entry Entry)
}

// Scoring is a Policy that knows nothing of an entry but a score. The higher that is, the sooner the entry goes.
type Scoring interface {
	Policy
	Score(slot Slot) int64
	SetScore(slot Slot, score int64)
}

// Predicting is a Policy that can tell what it is likely to evict next, so that a cache can prefetch it.
type Predicting interface {
	// Oldest fills slots with the likely victims of some evictions, and returns those it filled.
	Oldest(evictions int, slots []Slot) []Slot
}

// Reserving is a Policy that is faster if it knows how many entries to expect.
type Reserving interface{ Reserve(entries int) }

// Loading is a Policy whose Hit waits for memory, unless Load has been called for the slot shortly before.
type Loading interface {
	// Load changes nothing. Keep its result somewhere, or the compiler drops the load.
	Load(slot Slot) uint32
}

// Marking is a Policy whose Hit only marks the slot, so that a cache may do that without a call.
type Marking interface{ Marks() *[]bool }

package evict

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/units"
)

// cache drives a policy as the Policy contract says.
type cache struct {
	policy         Policy
	now            time.Duration
	capacity, used int64
	slots          flat.Index
	entries        []Entry // by slot
	free           []Slot
	evicted        []uint64 // by the last call
}

func newCache(tb testing.TB, policy string, capacity int64) *cache {
	kind, ok := Lookup(policy)
	if !ok {
		tb.Fatalf("no policy %q", policy)
	}
	c := &cache{capacity: capacity, entries: make([]Entry, 1)}
	c.policy = kind.New(Config{Capacity: capacity, Seed: 1, Now: &c.now})
	return c
}

func plain(key uint64) Entry { return Entry{Key: key, Weight: 1, Expires: units.Never} }

// get stores the entry on a miss, if room can be made.
func (c *cache) get(e Entry) (hit bool) {
	c.evicted = c.evicted[:0]
	if slot := c.slots.Get(e.Key); slot != 0 {
		c.policy.Hit(slot)
		return true
	}
	c.policy.Admit(e)
	if !c.makeRoom(e.Weight) {
		return false
	}
	slot := Slot(len(c.entries))
	if last := len(c.free) - 1; last >= 0 {
		slot, c.free = c.free[last], c.free[:last]
	}
	extend(&c.entries, slot)
	c.entries[slot] = e
	c.used += e.Weight
	c.slots.Put(e.Key, slot)
	c.policy.Insert(slot, e)
	return false
}

func (c *cache) replace(e Entry) {
	c.evicted = c.evicted[:0]
	slot := c.slots.Get(e.Key)
	c.used += e.Weight - c.entries[slot].Weight
	c.entries[slot] = e
	c.policy.Replace(slot, e)
	c.makeRoom(0)
}

func (c *cache) remove(key uint64) {
	c.evicted = c.evicted[:0]
	slot := c.slots.Get(key)
	c.policy.Remove(slot)
	c.release(slot)
}

func (c *cache) makeRoom(weight int64) bool {
	for c.used+weight > c.capacity {
		slot := c.policy.Evict()
		if slot == 0 {
			return false
		}
		c.evicted = append(c.evicted, c.entries[slot].Key)
		c.release(slot)
	}
	return true
}

func (c *cache) release(slot Slot) {
	if c.slots.Get(c.entries[slot].Key) != slot {
		panic("the policy evicted a slot that is not resident")
	}
	c.slots.Delete(c.entries[slot].Key)
	c.used -= c.entries[slot].Weight
	c.free = append(c.free, slot)
}

// zipfTrace returns n requests over the given number of keys.
func zipfTrace(n, keys int, exponent float64) []uint64 {
	upTo, total := make([]float64, keys), 0.0
	for i := range upTo {
		total += math.Pow(float64(i+1), -exponent)
		upTo[i] = total
	}
	source, trace := random.New(1, "trace"), make([]uint64, n)
	for i := range trace {
		rank, _ := slices.BinarySearch(upTo, source.Float()*total)
		trace[i] = uint64(rank)
	}
	return trace
}

func BenchmarkPolicies(b *testing.B) {
	trace := zipfTrace(1<<22, 1_000_000, 0.99)
	for _, kind := range Kinds() {
		b.Run(kind.Name, func(b *testing.B) {
			c := newCache(b, kind.Name, 100_000)
			for i := 0; b.Loop(); i++ {
				c.now += 50 * time.Microsecond
				c.get(Entry{Key: trace[i&(1<<22-1)], Weight: 1, Expires: c.now + time.Hour})
			}
		})
	}
}

package replay

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload/trace"
)

// tally counts reads and their bytes.
type tally struct{ reads, bytes int64 }

// cache drives one policy at one capacity. A read that misses stores its key, as does a write.
type cache struct {
	policy   evict.Policy
	position int        // of the current request, from 1
	lru      *evict.LRU // the policy again, if it is that
	marks    *[]bool    // its marks, if it is an evict.Marking
	clocked  bool       // the policy looks at now or position
	byBytes  bool
	capacity int64
	used     int64
	now      time.Duration
	keys     flat.Roster
	weights  []uint32 // by slot, if they are bytes
	missed   tally
}

func newCache(policy string, capacity int64, byBytes bool, nextReads []int64) *cache {
	c := &cache{capacity: capacity, byBytes: byBytes, keys: flat.NewRoster(), weights: make([]uint32, 1)}
	if kind, ok := evict.Lookup(policy); ok {
		c.policy = kind.New(evict.Config{Capacity: capacity, Seed: 1, Now: &c.now})
	} else {
		c.policy = &belady{nextReads: nextReads, position: &c.position}
	}
	c.lru, _ = c.policy.(*evict.LRU)
	if marking, ok := c.policy.(evict.Marking); ok {
		c.marks = marking.Marks()
	}
	c.clocked = policy == "belady" || usesClock(policy)
	return c
}

// guessBatch is how many lookups wait for memory together.
const guessBatch = 256

func (c *cache) Play(requests []trace.Request) {
	var keys [guessBatch]uint64
	var guesses [guessBatch]evict.Slot
	for len(requests) > 0 {
		part := requests[:min(guessBatch, len(requests))]
		requests = requests[len(part):]
		var ops trace.Op
		for i := range part {
			keys[i], ops = part[i].Key, ops|part[i].Op
		}
		c.keys.Guess(keys[:len(part)], guesses[:])
		c.playGuessed(part, &guesses, ops == trace.Read && !c.clocked)
	}
}

func (c *cache) playGuessed(part []trace.Request, guesses *[guessBatch]evict.Slot, plain bool) {
	for i := 0; i < len(part); i++ {
		// Runs of hits are most of the work, so the simplest policies get loops without a call.
		switch keys := c.keys.Keys(); {
		case !plain:
		case c.marks != nil:
			for marks := *c.marks; i < len(part) && keys.Holds(guesses[uint8(i)], part[i].Key); i++ {
				marks[guesses[uint8(i)]] = true
			}
		case c.lru != nil:
			for ; i < len(part) && keys.Holds(guesses[uint8(i)], part[i].Key); i++ {
				c.lru.Hit(guesses[uint8(i)])
			}
		default:
			for ; i < len(part) && keys.Holds(guesses[uint8(i)], part[i].Key); i++ {
				c.policy.Hit(guesses[uint8(i)])
			}
		}
		if i == len(part) {
			return
		}
		r := &part[i]
		c.now = r.Time
		c.position++
		switch slot := c.keys.Find(r.Key); {
		case r.Op != trace.Read:
			c.change(r, slot)
		case slot != 0:
			c.policy.Hit(slot)
		default:
			c.missed.reads++
			c.missed.bytes += int64(r.Size)
			c.insert(r)
		}
	}
}

func (c *cache) entry(r *trace.Request) evict.Entry {
	e := evict.Entry{Key: r.Key, Weight: 1, Expires: units.Never}
	if c.byBytes {
		e.Weight = int64(r.Size)
	}
	return e
}

func (c *cache) insert(r *trace.Request) {
	e := c.entry(r)
	if e.Weight > c.capacity {
		return
	}
	if c.lru != nil && !c.byBytes && c.used == c.capacity { // one out and one in, without the interface
		c.keys.Remove(c.lru.Evict())
		c.lru.Insert(c.keys.Add(e.Key), e)
		return
	}
	c.policy.Admit(e)
	for c.used+e.Weight > c.capacity {
		if !c.evict() {
			return
		}
	}
	slot := c.keys.Add(e.Key)
	c.used += e.Weight
	if c.byBytes {
		if int(slot) == len(c.weights) {
			c.weights = append(c.weights, 0)
		}
		c.weights[slot] = r.Size
	}
	c.policy.Insert(slot, e)
}

func (c *cache) change(r *trace.Request, slot evict.Slot) {
	switch e := c.entry(r); {
	case !r.Op.Traffic():
	case slot == 0 && r.Op != trace.Delete:
		c.insert(r)
	case slot == 0:
	case r.Op == trace.Delete || e.Weight > c.capacity:
		c.remove(slot)
	default:
		if c.byBytes {
			c.used += e.Weight - int64(c.weights[slot])
			c.weights[slot] = r.Size
		}
		c.policy.Replace(slot, e)
		for c.used > c.capacity {
			if !c.evict() {
				c.remove(slot)
			}
		}
	}
}

func (c *cache) evict() bool {
	slot := c.policy.Evict()
	if slot != 0 {
		c.release(slot)
	}
	return slot != 0
}

func (c *cache) remove(slot evict.Slot) {
	c.policy.Remove(slot)
	c.release(slot)
}

func (c *cache) release(slot evict.Slot) {
	c.keys.Remove(slot)
	if c.byBytes {
		c.used -= int64(c.weights[slot])
	} else {
		c.used--
	}
}

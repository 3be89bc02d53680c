package replay

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/sim/evict"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload/trace"
)

// tally counts reads and their bytes.
type tally struct{ reads, bytes int64 }

// cache drives one policy at one capacity. A read that misses stores its key, as does a write.
type cache struct {
	policy   evict.Policy
	future   *belady // the policy again, if it must be told each request's position
	byBytes  bool
	capacity int64
	used     int64
	now      time.Duration
	index    flat.Index
	entries  flat.Pool[resident]
	missed   tally
	loaded   uint32 // keeps the loads of Peek from being optimised away
}

type resident struct {
	key    uint64
	weight int64
}

func newCache(policy string, capacity int64, byBytes bool, nextReads []int64) *cache {
	c := &cache{capacity: capacity, byBytes: byBytes}
	if kind, ok := evict.Lookup(policy); ok {
		entries := capacity
		if byBytes {
			entries = capacity/1024 + 1
		}
		c.policy = kind.New(evict.Config{Capacity: capacity, Entries: entries, Seed: 1, Now: &c.now})
	} else {
		c.future = newBelady(nextReads)
		c.policy = c.future
	}
	return c
}

// peekAhead is how many lookups wait for memory together.
const peekAhead = 32

func peek(index *flat.Index, requests []trace.Request) (sum uint32) {
	for i := range requests {
		sum += index.Peek(requests[i].Key)
	}
	return sum
}

func (c *cache) Play(requests []trace.Request) {
	for len(requests) > 0 {
		part := requests[:min(peekAhead, len(requests))]
		requests = requests[len(part):]
		c.loaded += peek(&c.index, part)
		for i := range part {
			r := &part[i]
			if c.now = r.Time; c.future != nil {
				c.future.position++
			}
			switch slot := c.index.Get(r.Key); {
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
	if c.policy.Admit(e); !c.makeRoom(e.Weight) {
		return
	}
	slot := c.entries.Take()
	*c.entries.At(slot) = resident{e.Key, e.Weight}
	c.used += e.Weight
	c.index.Put(e.Key, slot)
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
		held := c.entries.At(slot)
		c.used, held.weight = c.used+e.Weight-held.weight, e.Weight
		if c.policy.Replace(slot, e); !c.makeRoom(0) {
			c.remove(slot)
		}
	}
}

func (c *cache) makeRoom(weight int64) bool {
	for c.used+weight > c.capacity {
		slot := c.policy.Evict()
		if slot == 0 {
			return false
		}
		c.release(slot)
	}
	return true
}

func (c *cache) remove(slot evict.Slot) {
	c.policy.Remove(slot)
	c.release(slot)
}

func (c *cache) release(slot evict.Slot) {
	held := c.entries.At(slot)
	c.used -= held.weight
	c.index.Delete(held.key)
	c.entries.Give(slot)
}

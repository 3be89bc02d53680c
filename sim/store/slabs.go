package store

// This file is a store that keeps its entries as Memcached does.

import (
	"time"

	"github.com/cachedrill/cachedrill/sim/cache/evict"
	"github.com/cachedrill/cachedrill/sim/cache/slab"
	"github.com/cachedrill/cachedrill/units"
)

// slabs is what only such a store has.
type slabs struct {
	*slab.Memory
	crawlAt   time.Duration
	crawlWait time.Duration
}

// UseSlabs takes the place of Limit. A capacity of 0 is unlimited. A fresh server has only just started.
func (s *Store) UseSlabs(capacity units.Bytes, movePages, fresh bool) {
	memory := slab.New(slab.Config{Capacity: int64(capacity), MovePages: movePages, Fresh: fresh, Now: &s.Engine.Now, Items: slabItems{s}})
	s.slabs, s.policy, s.loading, s.byBytes = &slabs{Memory: memory, crawlAt: -never}, memory, memory, true
}

type slabItems struct{ *Store }

func (s slabItems) Expired(slot evict.Slot) bool { return s.entries.At(slot).Expires <= s.Engine.Now }

func (s slabItems) Drop(slot evict.Slot) {
	if s.Expired(slot) {
		s.forget(slot, "expired")
	} else {
		s.evict(slot)
	}
}

// takeChunk is makeRoom. The old value keeps its chunk until the new one has its own, and may be evicted for it.
func (s *Store) takeChunk(slot uint32, about evict.Entry) (uint32, bool) {
	if about.Weight > slab.LargestItem {
		return s.refuseTooLarge(slot)
	}
	if s.slabs.Admit(about); s.entries.At(slot).state == 0 {
		return 0, true
	}
	return slot, true
}

// MaintainSlabs does Memcached's background work, if the store is one.
func (s *Store) MaintainSlabs() {
	if s.slabs != nil {
		s.slabs.Maintain()
	}
}

// Restart empties the store, as a new process finds it.
func (s *Store) Restart(why string) {
	if s.Clear(why); s.slabs != nil {
		s.slabs.Restart()
	}
}

// The pause between two rounds of Memcached's crawler.
const (
	shortestCrawlPause = 5 * time.Second
	longestCrawlWait   = time.Hour
)

// crawl is Memcached's active expiry. It drops all that has expired, and moves its next round a minute
// towards the time by which 1% of the entries with a TTL will have.
func (s *Store) crawl() {
	c, now := s.slabs, s.Engine.Now
	if now < c.crawlAt {
		return
	}
	s.Purge()
	soon := 0
	s.Each(func(_ uint32, e *Entry) {
		if e.Expires < now+c.crawlWait+time.Minute {
			soon++
		}
	})
	if soon > s.volatile/100+1 {
		c.crawlWait = max(c.crawlWait-time.Minute, 0)
	} else {
		c.crawlWait = min(c.crawlWait+time.Minute, longestCrawlWait)
	}
	c.crawlAt = now + c.crawlWait + shortestCrawlPause
}

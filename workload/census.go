package workload

import (
	"math/bits"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/units"
)

// census tracks which rows of one kind exist, given the inserts and deletes that the streams have sent. Its memory
// grows only with the number of deleted rows.
type census struct {
	total  uint64        // every id below this exists or once existed
	living uint64        // how many of them exist
	added  time.Duration // when the newest id was inserted

	absent flat.Index // from id to its ticket in the queue
	queue  []deletion // the oldest first; a row that an update brought back stays here until it is skipped
	ticket uint32     // the last ticket

	// To draw an existing row in one step, each absent id below `living` is paired, both ways, with
	// an existing id at or above it.
	partner map[uint64]uint64
}

type deletion struct {
	id     uint64
	ticket uint32
}

func newCensus(keys uint64) *census {
	return &census{total: keys, living: keys, added: -units.Never, partner: map[uint64]uint64{}}
}

// pick turns 64 random bits into an existing row, or into any row if none exists.
func (c *census) pick(word uint64) uint64 {
	id, _ := bits.Mul64(word, c.living)
	if other, ok := c.partner[id]; ok {
		return other
	}
	return id
}

// insert returns the longest-deleted row, or else a new one.
func (c *census) insert(now time.Duration) uint64 {
	for len(c.queue) > 0 {
		oldest := c.queue[0]
		c.queue = c.queue[1:]
		if !c.outdated(oldest) {
			c.revive(oldest.id)
			return oldest.id
		}
	}
	c.total++
	c.living++
	c.added = max(c.added, now)
	return c.total - 1
}

func (c *census) outdated(d deletion) bool { return c.absent.Get(d.id) != d.ticket }

func (c *census) remove(id uint64) {
	if c.absent.Get(id) != 0 {
		return
	}
	if len(c.queue) > 2*c.absent.Len()+64 {
		c.queue = slices.DeleteFunc(c.queue, c.outdated)
	}
	c.ticket = max(c.ticket+1, 1)
	c.absent.Put(id, c.ticket)
	c.queue = append(c.queue, deletion{id, c.ticket})

	c.living--
	if gap := c.unpair(id); gap != c.living {
		c.pair(gap, c.unpair(c.living))
	}
}

// revive makes the row exist, if it does not.
func (c *census) revive(id uint64) {
	if c.absent.Get(id) == 0 {
		return
	}
	c.absent.Delete(id)
	if spare := c.unpair(id); spare != c.living {
		c.pair(c.unpair(c.living), spare)
	}
	c.living++
}

func (c *census) pair(a, b uint64) { c.partner[a], c.partner[b] = b, a }

// unpair returns the id's former partner, or the id itself if it had none.
func (c *census) unpair(id uint64) uint64 {
	other, ok := c.partner[id]
	if !ok {
		return id
	}
	delete(c.partner, id)
	delete(c.partner, other)
	return other
}

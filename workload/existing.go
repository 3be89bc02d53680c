package workload

import (
	"math/bits"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/units"
)

// existingRows tracks which rows of one kind exist, given the inserts and deletes that the streams have sent. Its memory
// grows only with the number of deleted rows.
type existingRows struct {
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

func newExistingRows(keys uint64) *existingRows {
	return &existingRows{total: keys, living: keys, added: -units.Never, partner: map[uint64]uint64{}}
}

// pick turns 64 random bits into an existing row, or into any row if none exists.
func (e *existingRows) pick(word uint64) uint64 {
	id, _ := bits.Mul64(word, e.living)
	if other, ok := e.partner[id]; ok {
		return other
	}
	return id
}

// insert returns the longest-deleted row, or else a new one.
func (e *existingRows) insert(now time.Duration) uint64 {
	for len(e.queue) > 0 {
		oldest := e.queue[0]
		e.queue = e.queue[1:]
		if !e.outdated(oldest) {
			e.revive(oldest.id)
			return oldest.id
		}
	}
	e.total++
	e.living++
	e.added = max(e.added, now)
	return e.total - 1
}

func (e *existingRows) outdated(d deletion) bool { return e.absent.Get(d.id) != d.ticket }

func (e *existingRows) remove(id uint64) {
	if e.absent.Get(id) != 0 {
		return
	}
	if len(e.queue) > 2*e.absent.Len()+64 {
		e.queue = slices.DeleteFunc(e.queue, e.outdated)
	}
	e.ticket = max(e.ticket+1, 1)
	e.absent.Put(id, e.ticket)
	e.queue = append(e.queue, deletion{id, e.ticket})

	e.living--
	if gap := e.unpair(id); gap != e.living {
		e.pair(gap, e.unpair(e.living))
	}
}

// revive makes the row exist, if it does not.
func (e *existingRows) revive(id uint64) {
	if e.absent.Get(id) == 0 {
		return
	}
	e.absent.Delete(id)
	if spare := e.unpair(id); spare != e.living {
		e.pair(e.unpair(e.living), spare)
	}
	e.living++
}

func (e *existingRows) pair(a, b uint64) { e.partner[a], e.partner[b] = b, a }

// unpair returns the id's former partner, or the id itself if it had none.
func (e *existingRows) unpair(id uint64) uint64 {
	other, ok := e.partner[id]
	if !ok {
		return id
	}
	delete(e.partner, id)
	delete(e.partner, other)
	return other
}

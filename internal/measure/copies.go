package measure

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
)

// Copy names one stored copy of a tracked row. The zero Copy stands for one of an untracked row.
type Copy uint32

type replica struct {
	staleSince time.Duration // when the first later write was done, or never
	place      rows.Version  // in the row's order; an uncommitted version until its write has one
	hiddenAt   time.Duration // since when no read can reach it, or never
	row        uint32
	next, prev uint32
	lane       int32 // of the write that outdated it
}

// AddCopy notes that a value of the row was stored. One that is not servable opens no stale
// window, but keeps the history that it would be judged by.
func (t *Truth) AddCopy(key rows.Key, value rows.Value, servable bool) Copy {
	return t.addCopy(t.track(key), value, servable)
}

// AddCopyIfTracked is AddCopy for a copy that OnTrack can find again.
func (t *Truth) AddCopyIfTracked(key rows.Key, value rows.Value, servable bool) Copy {
	if id := t.index.get(key); id != 0 {
		return t.addCopy(id, value, servable)
	}
	return 0
}

func (t *Truth) addCopy(rowID uint32, value rows.Value, servable bool) Copy {
	id := t.copies.Take()
	r, c := t.rows.At(rowID), t.copies.At(id)
	*c = replica{staleSince: never, place: t.place(r, value.Version), hiddenAt: never, row: rowID, next: r.copies}
	if w := t.find(value.Version); w != nil {
		w.seen = true
		if w.order == 0 {
			c.place = value.Version
			w.copies++
		}
	}
	if !servable {
		c.hiddenAt = longAgo
	}
	if w := t.outdater(r, c.place); w != nil {
		c.staleSince, c.lane = w.doneAt, w.lane
	}
	t.copies.At(r.copies).prev = id
	r.copies = id
	return Copy(id)
}

// SetServable notes that reads can, or can no longer, reach a copy.
func (t *Truth) SetServable(id Copy, servable bool) {
	if c := t.copies.At(uint32(id)); servable {
		c.hiddenAt = never
	} else {
		c.hiddenAt = min(c.hiddenAt, *t.now)
	}
}

// RemoveCopy notes that a copy is gone now, or went earlier when it expired.
func (t *Truth) RemoveCopy(id Copy, expires time.Duration) {
	t.removeCopy(uint32(id), min(expires, *t.now), expires <= *t.now)
}

// LeaveCopy notes that the run is over, and that only its expiry would have removed the copy.
func (t *Truth) LeaveCopy(id Copy, expires time.Duration) { t.removeCopy(uint32(id), expires, true) }

// StopWatchingCopies says that every copy has been left, and that later ones open no window.
func (t *Truth) StopWatchingCopies() { t.copiesLeft = true }

func (t *Truth) removeCopy(id uint32, end time.Duration, byExpiry bool) {
	c := t.copies.At(id)
	r := t.rows.At(c.row)
	byExpiry, end = byExpiry && c.hiddenAt >= end, min(end, c.hiddenAt)
	if t.copiesLeft {
		end = longAgo
	}
	if end > c.staleSince {
		t.meter.window(int(c.lane), Span{c.staleSince, end}, byExpiry)
		t.noteWindow(r.key, Span{c.staleSince, end})
	}
	for _, later := range t.after(r, c.place) {
		w := t.writes.At(later)
		w.visibleAt, w.heldUntil = max(w.visibleAt, end), max(w.heldUntil, *t.now)
	}
	if w := t.find(c.place); w != nil {
		w.copies--
		t.abandon(slotOf(c.place))
	}
	if r.copies == id {
		r.copies = c.next
	} else {
		t.copies.At(c.prev).next = c.next
	}
	t.copies.At(c.next).prev = c.prev
	r.touched = *t.now
	t.revisit(c.row)
	t.copies.Give(id)
}

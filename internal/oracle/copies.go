package oracle

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/rows"
)

// Copy names one stored copy of a tracked row. The zero Copy stands for one of an untracked row.
type Copy uint32

type cachedCopy struct {
	staleSince time.Duration // when the first later write was done, or never
	place      rows.Version  // in the row's order, or the uncommitted version while its write has no place
	hiddenAt   time.Duration // since when no read can reach it, or never
	row        uint32
	next, prev uint32
	stream     int32 // of the write that outdated it
	region     uint8 // where it is stored; its stale window counts for that region
	saved      bool  // it is in a snapshot, which no read gets
	served     bool  // it was served stale while ordinary reads could not reach it
	fallback   bool  // it was served stale in place of an error
}

// AddCopy records that a value of the row was stored. A copy that is not servable opens no stale window, unless a
// read gets it after all. The oracle keeps the row's history for that case.
func (o *Oracle) AddCopy(key rows.Key, value rows.Value, servable bool) Copy {
	return o.addCopy(o.track(key), value, servable)
}

// AddCopyIfWritten is AddCopy for a store that will report the copy when Begin asks for it. Most rows are
// never written while they are cached, and so are never tracked.
func (o *Oracle) AddCopyIfWritten(key rows.Key, value rows.Value, servable bool) Copy {
	if id := o.index.Get(uint64(key)); id != 0 && o.rows.At(id).written {
		return o.addCopy(id, value, servable)
	}
	return 0
}

// AddSavedCopy notes that a snapshot holds a value of the row. It never opens a stale window.
func (o *Oracle) AddSavedCopy(key rows.Key, value rows.Value) Copy {
	id := o.AddCopy(key, value, false)
	o.copies.At(uint32(id)).saved = true
	return id
}

func (o *Oracle) addCopy(rowID uint32, value rows.Value, servable bool) Copy {
	id := o.copies.Take()
	r, c := o.rows.At(rowID), o.copies.At(id)
	*c = cachedCopy{staleSince: never, place: o.place(r, value.Version), hiddenAt: never, row: rowID, next: r.copies}
	if w := o.find(value.Version); w != nil {
		w.seen = true
		if w.place == 0 {
			c.place = value.Version
			w.copies++
		}
	}
	if !servable {
		c.hiddenAt = longAgo
	}
	if w := o.supersedingWrite(r, c.place); w != nil {
		c.staleSince, c.stream = w.doneAt, w.stream
	}
	if r.isPage {
		o.linkInOrder(r, id)
	} else {
		o.copies.At(r.copies).prev = id
		r.copies = id
	}
	return Copy(id)
}

// Locate notes which region holds a copy, if that is not the first.
func (o *Oracle) Locate(id Copy, region int) Copy {
	if id != 0 && region != 0 {
		o.copies.At(uint32(id)).region = uint8(region)
	}
	return id
}

// SetServable notes that reads can, or can no longer, reach a copy.
func (o *Oracle) SetServable(id Copy, servable bool) {
	if c := o.copies.At(uint32(id)); servable {
		c.hiddenAt = never
	} else {
		c.hiddenAt = min(c.hiddenAt, *o.now)
	}
}

// noteServed handles a stale answer that may have come from a copy which ordinary reads cannot reach, such as a
// fallback's last known value. That copy's stale window then lasts at least until now.
//
// An answer does not name its copy, so every copy of that version in the reader's region is marked. If one of them
// is servable, none is marked, because that one has a stale window already.
func (o *Oracle) noteServed(r *row, place rows.Version, region uint8, fallback bool) {
	for id := r.copies; id != 0; id = o.copies.At(id).next {
		if c := o.copies.At(id); c.place == place && c.region == region && c.hiddenAt == never {
			return
		}
	}
	for id := r.copies; id != 0; id = o.copies.At(id).next {
		if c := o.copies.At(id); c.place == place && c.region == region && !c.saved {
			c.hiddenAt, c.served = *o.now, true
			if fallback {
				c.fallback, o.fellBackAt = true, *o.now
			}
		}
	}
}

// RemoveCopy notes that a copy is gone now, or went earlier when it expired.
func (o *Oracle) RemoveCopy(id Copy, expires time.Duration) {
	o.removeCopy(uint32(id), min(expires, *o.now), expires <= *o.now)
}

// DiscardCopy undoes the AddCopy that was just made. The entry only moved from another store, and keeps its old
// Copy.
func (o *Oracle) DiscardCopy(id Copy) { o.removeCopy(uint32(id), longAgo, false) }

// LeaveCopy records a copy that is still stored when the run ends. Its stale window lasts until it would expire.
func (o *Oracle) LeaveCopy(id Copy, expires time.Duration) {
	if c := o.copies.At(uint32(id)); c.fallback && *o.now-o.fellBackAt <= time.Second {
		c.hiddenAt = never // reads are still falling back, so it could be served again
	}
	o.removeCopy(uint32(id), expires, true)
}

// StopWatchingCopies is called after the last LeaveCopy. Copies that are stored later open no stale window.
func (o *Oracle) StopWatchingCopies() { o.runEnded = true }

func (o *Oracle) removeCopy(id uint32, end time.Duration, byExpiry bool) {
	c := o.copies.At(id)
	r := o.rows.At(c.row)
	byExpiry, end = byExpiry && c.hiddenAt >= end, min(end, c.hiddenAt)
	if o.runEnded {
		end = longAgo
	}
	if end > c.staleSince {
		o.meter.Window(o.meter.InRegion(int(c.stream), int(c.region)), measure.Span{From: c.staleSince, To: end}, byExpiry)
		o.noteWindow(r.key, measure.Span{From: c.staleSince, To: end}, c.served)
	}
	for _, later := range o.after(r, c.place) {
		w := o.writes.At(later)
		w.visibleAt, w.heldUntil = max(w.visibleAt, end), max(w.heldUntil, *o.now)
		if r.isPage && end <= c.staleSince {
			break // it was never served stale, and later changes stay in the history as long as this one does
		}
	}
	if w := o.find(c.place); w != nil {
		w.copies--
		o.abandon(slotOf(c.place))
	}
	if r.copies == id {
		r.copies = c.next
	} else {
		o.copies.At(c.prev).next = c.next
	}
	if o.copies.At(c.next).prev = c.prev; r.oldestCopy == id {
		r.oldestCopy = c.prev
	}
	r.touched = *o.now
	o.revisit(c.row)
	o.copies.Give(id)
}

package oracle

// This file follows the pages of derived kinds. Each change of a page is kept as a write to it, which is
// done when the write that caused it is.

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
)

// pageKind is what is known of one derived kind.
type pageKind struct {
	// newestRead holds, for each page, the newest version that was read, plus 1. It is 0 once a change has outdated
	// every version that was read. Further changes then make nothing staler.
	newestRead []rows.Version
	outdated   func(page rows.Key)
}

// FollowPages declares a derived kind. The function, unless nil, is told when a change of a page is done.
func (o *Oracle) FollowPages(data int, count uint64, outdated func(page rows.Key)) {
	o.pages[data] = &pageKind{make([]rows.Version, count), outdated}
}

// ReadPage is told that the database has given a version of a page.
func (o *Oracle) ReadPage(page rows.Key, version rows.Version) {
	if newestRead := o.pages[page.Data()].newestRead; page.ID() < uint64(len(newestRead)) {
		newestRead[page.ID()] = max(newestRead[page.ID()], version+1)
	}
}

// ChangePage records that the commit of the write `cause` has given a page a new version. The stale windows that
// follow count for the given stream. first means the same as in Begin.
//
// A popular row is on very many pages, and most are not read between two of its writes. Those changes are left out,
// unless KeepsAllChanges is set.
func (o *Oracle) ChangePage(page rows.Key, cause, version rows.Version, stream int) (first bool) {
	matters := o.pages[page.Data()].newestRead[page.ID()] != 0
	if !matters && !o.KeepsAllChanges {
		return false
	}
	id, slot := o.track(page), o.writes.Take()
	r, w := o.rows.At(id), o.writes.At(slot)
	first, r.written = !r.written, true
	o.serial = max(o.serial+1, 1)
	*w = write{
		serial: o.serial, row: id, place: version, stream: int32(stream), op: rows.Update,
		arrived: *o.now, placedAt: *o.now, answeredAt: never, doneAt: never, visibleAt: longAgo, heldUntil: *o.now,
	}
	if matters {
		w.count = 1 // only these count as writes that become visible
	}
	r.history, r.inDB, r.touched = append(r.history, slot), version, *o.now
	if by := o.find(cause); by != nil && by.doneAt == never {
		w.nextChange, by.nextChange = by.nextChange, slot
	} else {
		o.overdue = append(o.overdue, slot)
	}
	return first
}

// EndChanges ends the ChangePage calls of one commit. Call it after the stores have reported the pages' copies.
func (o *Oracle) EndChanges() {
	for _, slot := range o.overdue {
		o.changeDone(o.writes.At(slot), *o.now)
	}
	o.overdue = o.overdue[:0]
}

// changesDone marks as done the page changes that a write caused, now that the write is done.
func (o *Oracle) changesDone(cause *write) {
	for slot := cause.nextChange; slot != 0; {
		w := o.writes.At(slot)
		slot, w.nextChange = w.nextChange, 0
		o.changeDone(w, cause.doneAt)
	}
	cause.nextChange = 0
}

func (o *Oracle) changeDone(w *write, at time.Duration) {
	r := o.rows.At(w.row)
	w.doneAt = at
	for id := r.copies; id != 0; id = o.copies.At(id).next {
		c := o.copies.At(id)
		if c.staleSince <= at {
			break // and so are all older ones
		}
		if c.place < w.place {
			c.staleSince, c.stream = at, w.stream
		}
	}
	o.revisit(w.row)
	kind := o.pages[r.key.Data()]
	if read := &kind.newestRead[r.key.ID()]; *read <= w.place {
		*read = 0
	}
	if kind.outdated != nil {
		kind.outdated(r.key)
	}
}

// linkInOrder adds a copy to a page's list, which runs from the newest version to the oldest. Under a key that
// includes a stamp a page has thousands of old copies, and the order saves walking through them.
func (o *Oracle) linkInOrder(r *row, id uint32) {
	c := o.copies.At(id)
	for c.prev, c.next = 0, r.copies; c.next != 0 && o.copies.At(c.next).place > c.place; {
		c.prev, c.next = c.next, o.copies.At(c.next).next
	}
	if c.prev == 0 {
		r.copies = id
	} else {
		o.copies.At(c.prev).next = id
	}
	if o.copies.At(c.next).prev = id; c.next == 0 {
		r.oldestCopy = id
	}
}

package oracle

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/rows"
)

// An uncommitted version holds its write's slot, and a serial number to tell reuses of the slot apart.
const slotBits = 31

type write struct {
	serial  uint32 // 0 once the slot is free
	row     uint32
	place   rows.Version // 0 until it commits or a buffer accepts it
	stream  int32
	count   int32  // how many writes it stands for: see mergeOldWrites
	holds   int32  // handlers and queries that may still commit it
	amounts uint32 // row.amounts at the time it was accepted
	copies  int32  // how many copies hold its value while it has no place

	nextChange uint32 // links a list: from a write to the page changes that wait for it to be done

	arrived, placedAt  time.Duration
	answeredAt, doneAt time.Duration // never, until they are known
	visibleAt          time.Duration // when something older was last servable
	heldUntil          time.Duration // when something older was last stored anywhere

	op                          rows.Op
	acked, accepted, lost, seen bool // seen: its uncommitted version was stored or read somewhere
}

func slotOf(version rows.Version) uint32 { return uint32(version & (1<<slotBits - 1)) }

// find returns the write that an uncommitted version names, or nil if it is forgotten.
func (o *Oracle) find(version rows.Version) *write {
	if version.Committed() {
		return nil
	}
	if w := o.writes.At(slotOf(version)); w.serial == uint32(version>>slotBits) {
		return w
	}
	return nil
}

// Begin records an attempt to write, and returns the uncommitted version that names it. The caller holds the write,
// and must later call Answer and Release.
//
// first is true for the row's first write since it was last forgotten. The stores must then report the copies of the
// row that AddCopyIfWritten skipped.
func (o *Oracle) Begin(key rows.Key, op rows.Op, stream int, arrived time.Duration) (name rows.Version, first bool) {
	if firstAbsentID := &o.firstAbsentID[key.Data()]; op == rows.Insert && key.ID() < rows.FirstUnknownID {
		for ; *firstAbsentID <= key.ID(); *firstAbsentID++ {
			o.track(rows.NewKey(key.Data(), *firstAbsentID))
		}
	}
	id, slot := o.track(key), o.writes.Take()
	r := o.rows.At(id)
	r.unplaced++
	first, r.written = !r.written, true
	if op.Relative() && !r.hasAmounts {
		r.hasAmounts, r.unsold = true, o.original(key).Number
	}
	o.serial = max(o.serial+1, 1)
	*o.writes.At(slot) = write{
		serial: o.serial, row: id, stream: int32(stream), count: 1, holds: 1, op: op,
		arrived: arrived, answeredAt: never, doneAt: never, visibleAt: longAgo, heldUntil: longAgo,
	}
	return rows.Uncommitted | rows.Version(o.serial)<<slotBits | rows.Version(slot), first
}

// Hold notes that something may yet commit the write, until Release.
func (o *Oracle) Hold(version rows.Version) {
	if w := o.find(version); w != nil {
		w.holds++
	}
}

// Release undoes Hold or Begin. A write that nobody holds and that has no place has failed.
func (o *Oracle) Release(version rows.Version) {
	w := o.find(version)
	if w == nil {
		return
	}
	if w.holds--; w.holds > 0 {
		return
	}
	if w.place == 0 {
		o.settleWatchers(slotOf(version), true)
		o.abandon(slotOf(version))
	}
	o.revisit(w.row)
}

// Accept records that a buffer took a write instead of the database, or that its client was told that it succeeded.
// The write gets the given place, unless it has one already.
func (o *Oracle) Accept(version, place rows.Version) {
	w := o.find(version)
	if w == nil || w.place != 0 {
		return
	}
	w.accepted = true
	r := o.rows.At(w.row)
	if w.op.Relative() {
		if r.amounts++; w.answeredAt == never {
			o.pending[amountName(w.row, r.amounts)] = pendingAmount{r.key, w.arrived, w.stream}
		}
	}
	w.amounts = r.amounts
	o.putInOrder(version, place, w)
}

func (o *Oracle) putInOrder(version, place rows.Version, w *write) {
	r := o.rows.At(w.row)
	w.place, w.placedAt = place, *o.now
	r.history = append(r.history, slotOf(version))
	r.unplaced--
	if w.op == rows.Increment {
		r.unsold++
	}
	if w.seen {
		for id := r.copies; id != 0; id = o.copies.At(id).next {
			if c := o.copies.At(id); c.place == version {
				c.place = w.place
			}
		}
		o.settleWatchers(slotOf(version), false)
	}
	if w.answeredAt < never {
		o.done(w, max(w.answeredAt, *o.now))
	}
}

// Answer records how an attempt ended for its client. For an acknowledged write, call Accept first.
func (o *Oracle) Answer(tally *measure.Tally, version rows.Version, at time.Duration, acked bool) {
	w := o.find(version)
	r := o.rows.At(w.row)
	w.answeredAt, w.acked = at, acked
	if w.place != 0 {
		o.done(w, at)
	}
	switch {
	case !acked && w.accepted && w.op.Relative():
		delete(o.pending, amountName(w.row, w.amounts))
	case acked && w.op == rows.Take:
		if r.unsold--; r.unsold < 0 {
			tally.Oversold(r.key)
		}
	}
}

// done marks a write as done, which makes every older copy of its row stale from that instant.
func (o *Oracle) done(w *write, at time.Duration) {
	w.doneAt = at
	for id := o.rows.At(w.row).copies; id != 0; {
		c := o.copies.At(id)
		if c.place < w.place && at < c.staleSince {
			c.staleSince, c.stream = at, w.stream
		}
		id = c.next
	}
	if o.revisit(w.row); w.nextChange != 0 {
		o.changesDone(w)
	}
}

// Commit records that the database has applied a write, and what the row has become. soldOut means that a take found
// too little stock and changed nothing.
func (o *Oracle) Commit(change rows.Write, result rows.Value, soldOut bool) {
	id := o.track(change.Key)
	r, w := o.rows.At(id), o.find(change.Value.Version)
	r.touched = *o.now
	o.revisit(id)
	if w != nil && w.accepted {
		// A buffer sends the sum of its latest amounts as one write.
		for i := range uint32(min(max(change.Value.Number, 0), int64(w.amounts))) {
			delete(o.pending, amountName(id, w.amounts-i))
		}
	}
	if soldOut {
		return
	}
	if w != nil && w.place == 0 {
		o.putInOrder(change.Value.Version, result.Version, w)
	}
	place := o.place(r, change.Value.Version)
	if change.Op.Relative() {
		place = max(place, r.inDB)
	}
	if place != result.Version {
		r.late = append(r.late, lateCommit{result.Version, place})
	}
	o.moveTo(r, place)
	r.inDB, r.absent = place, result.Absent()
}

// moveTo updates the writes between the database's present place and its new one. If the new place is earlier, an
// older write has overwritten them, and they are lost.
func (o *Oracle) moveTo(r *row, place rows.Version) {
	for _, id := range o.after(r, min(place, r.inDB)) {
		w := o.writes.At(id)
		if w.place > max(place, r.inDB) {
			break
		}
		w.heldUntil = max(w.heldUntil, *o.now)
		if place < r.inDB {
			o.lose(w)
		}
	}
}

func (o *Oracle) lose(w *write) {
	if w.acked && !w.lost && !w.op.Relative() {
		w.lost = true
		o.noteLost(o.rows.At(w.row).key, w.arrived, w.doneAt)
		o.meter.Lost(int(w.stream), w.arrived, int64(w.count))
	}
}

// Linger records that a lagging database replica serves an old version of a row until the given time.
func (o *Oracle) Linger(key rows.Key, version rows.Version, until time.Duration) {
	r := o.rows.At(o.track(key))
	for _, later := range o.after(r, o.place(r, version)) {
		w := o.writes.At(later)
		w.visibleAt, w.heldUntil = max(w.visibleAt, until), max(w.heldUntil, until)
	}
}

package measure

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
)

// An uncommitted version holds its write's slot, and a serial number to tell reuses of the slot apart.
const slotBits = 31

type write struct {
	serial uint32 // 0 once the slot is free
	row    uint32
	order  rows.Version // 0 until it commits or is accepted
	lane   int32
	count  int32 // of writes that thinning merged into this one
	holds  int32 // handlers and queries that may still commit it
	copies int32 // that hold it while it has no order

	arrived, orderedAt time.Duration
	answeredAt, doneAt time.Duration // never, until they are known
	visibleAt          time.Duration // when something older was last servable
	heldUntil          time.Duration // when something older was last stored anywhere

	op                          rows.Op
	acked, accepted, lost, seen bool // seen: its uncommitted version was stored somewhere
}

func slotOf(version rows.Version) uint32 { return uint32(version & (1<<slotBits - 1)) }

// find returns the write that an uncommitted version names, or nil if it is forgotten.
func (t *Truth) find(version rows.Version) *write {
	if version.Committed() {
		return nil
	}
	if w := t.writes.At(slotOf(version)); w.serial == uint32(version>>slotBits) {
		return w
	}
	return nil
}

// Begin starts an attempt to write. The caller holds it, and must Answer and Release it.
func (t *Truth) Begin(key rows.Key, op rows.Op, lane int, arrived time.Duration) rows.Write {
	if frontier := &t.frontier[key.Data()]; op == rows.Insert && key.ID() < rows.FirstUnknownID {
		for ; *frontier <= key.ID(); *frontier++ {
			t.track(rows.NewKey(key.Data(), *frontier))
		}
	}
	id, slot := t.track(key), t.writes.Take()
	r := t.rows.At(id)
	r.pending++
	// Rows have their whole stock at 0s. A take or an increment before then does all its work, but by nothing.
	counts := op
	if op.Relative() && arrived < 0 {
		counts = rows.Update
	}
	r.counted = r.counted || counts.Relative()
	t.serial = max(t.serial+1, 1)
	*t.writes.At(slot) = write{
		serial: t.serial, row: id, lane: int32(lane), count: 1, holds: 1, op: counts,
		arrived: arrived, answeredAt: never, doneAt: never, visibleAt: longAgo, heldUntil: longAgo,
	}
	value := rows.Value{Version: rows.Uncommitted | rows.Version(t.serial)<<slotBits | rows.Version(slot)}
	if counts.Relative() {
		value.Number = 1
	}
	if op == rows.Delete {
		return rows.Write{Key: key, Op: op, Value: value.With(rows.Absent)}
	}
	return rows.Write{Key: key, Op: op, Value: value.WithSize(int64(t.origin.Size(key)))}
}

// Hold notes that something may yet commit the write, until Release.
func (t *Truth) Hold(version rows.Version) {
	if w := t.find(version); w != nil {
		w.holds++
	}
}

// Release undoes Hold or Begin. A write that nobody holds and that has no order has failed.
func (t *Truth) Release(version rows.Version) {
	w := t.find(version)
	if w == nil {
		return
	}
	if w.holds--; w.holds > 0 {
		return
	}
	if w.order == 0 {
		t.settleWatchers(slotOf(version), true)
		t.abandon(slotOf(version))
	}
	t.revisit(w.row)
}

// Accept orders a write that a buffer took in place of the database.
func (t *Truth) Accept(version rows.Version) {
	w := t.find(version)
	if w == nil || w.order != 0 {
		return
	}
	w.accepted = true
	if r := t.rows.At(w.row); w.op.Relative() && w.answeredAt == never {
		r.owed, r.owedLane, r.owedAt = r.owed+1, w.lane, w.arrived
	}
	t.putInOrder(version, w)
}

func (t *Truth) putInOrder(version rows.Version, w *write) {
	r := t.rows.At(w.row)
	t.ordered++
	w.order, w.orderedAt = t.ordered, *t.now
	r.history = append(r.history, slotOf(version))
	r.pending--
	if w.op == rows.Increment {
		r.unsold++
	}
	if w.seen {
		for id := r.copies; id != 0; id = t.copies.At(id).next {
			if c := t.copies.At(id); c.place == version {
				c.place = w.order
			}
		}
		t.settleWatchers(slotOf(version), false)
	}
	if w.answeredAt < never {
		t.done(w, max(w.answeredAt, *t.now))
	}
}

// Answer tells the client's side of an attempt, at an instant that may lie a moment ahead. An
// acknowledged write that has not committed counts as accepted.
func (t *Truth) Answer(tally *Tally, version rows.Version, at time.Duration, acked bool) {
	if acked {
		t.Accept(version)
	}
	w := t.find(version)
	r := t.rows.At(w.row)
	w.answeredAt, w.acked = at, acked
	if w.order != 0 {
		t.done(w, at)
	}
	switch {
	case !acked && w.accepted && w.op.Relative():
		r.owed--
	case acked && w.op == rows.Take:
		if r.unsold--; r.unsold < 0 {
			tally.oversold++
			tally.incidents.oversold.add(ofRow(r.key, 0), 1)
		}
	}
}

func (t *Truth) done(w *write, at time.Duration) {
	w.doneAt = at
	for id := t.rows.At(w.row).copies; id != 0; {
		c := t.copies.At(id)
		if c.place < w.order && at < c.staleSince {
			c.staleSince, c.lane = at, w.lane
		}
		id = c.next
	}
	t.revisit(w.row)
}

// Commit applies a write to the database and returns the row. A take that finds too little changes nothing.
func (t *Truth) Commit(change rows.Write) (value rows.Value, soldOut bool) {
	id := t.track(change.Key)
	r, w, amount := t.rows.At(id), t.find(change.Value.Version), change.Value.Number
	r.touched = *t.now
	t.revisit(id)
	if w == nil || w.accepted {
		r.owed -= amount
	}
	if change.Op == rows.Take {
		if amount = -amount; r.value.Absent() || r.value.Number+amount < 0 {
			return r.value, true
		}
	}
	if w != nil && w.order == 0 {
		t.putInOrder(change.Value.Version, w)
	}
	place := t.place(r, change.Value.Version)
	if change.Op.Relative() {
		place = max(place, r.value.Version)
	}
	t.moveTo(r, place)
	value = rows.Value{Version: place, Number: r.value.Number + amount}
	if change.Op == rows.Delete {
		value = value.With(rows.Absent)
	} else {
		value = value.WithSize(int64(t.origin.Size(change.Key)))
	}
	r.value, r.wroteAt = value, *t.now
	return value, false
}

// moveTo accounts for the writes that the database passes over on its way to another version.
func (t *Truth) moveTo(r *row, place rows.Version) {
	for _, id := range t.after(r, min(place, r.value.Version)) {
		w := t.writes.At(id)
		if w.order > max(place, r.value.Version) {
			break
		}
		w.heldUntil = max(w.heldUntil, *t.now)
		if place < r.value.Version {
			t.lose(w)
		}
	}
}

func (t *Truth) lose(w *write) {
	if w.acked && !w.lost && !w.op.Relative() {
		w.lost = true
		t.noteLost(t.rows.At(w.row).key, w.arrived, w.doneAt)
		t.meter.lost(int(w.lane), w.arrived, int64(w.count))
	}
}

// Linger notes that a database replica serves an old version of a row until then.
func (t *Truth) Linger(key rows.Key, version rows.Version, until time.Duration) {
	for _, later := range t.after(t.rows.At(t.track(key)), version) {
		w := t.writes.At(later)
		w.visibleAt, w.heldUntil = max(w.visibleAt, until), max(w.heldUntil, until)
	}
}

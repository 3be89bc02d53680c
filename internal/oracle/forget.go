package oracle

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/rows"
)

// reminder asks Forget to check a row or a write again, once nothing in flight is older than `at`.
type reminder struct {
	id, serial uint32
	at         time.Duration
}

func (o *Oracle) revisit(id uint32) {
	if r := o.rows.At(id); !r.queued {
		r.queued = true
		o.revisits.Push(reminder{id: id, at: *o.now})
	}
}

// abandon queues a failed write to be forgotten, if no handler or copy holds it any more.
func (o *Oracle) abandon(slot uint32) {
	if w := o.writes.At(slot); w.holds == 0 && w.copies == 0 {
		waiting := &o.abandoned
		if w.heldUntil = *o.now; !w.seen {
			waiting = &o.unseen
		}
		waiting.Push(reminder{slot, w.serial, *o.now})
	}
}

// Horizons are the runtime's bounds on the age of everything in flight, which no store reports to the oracle.
type Horizons struct {
	Values   time.Duration // no value left its store, and no request began, before this
	Commands time.Duration // no command that has outlived its handler was sent before this
}

// Forget drops what can no longer matter.
func (o *Oracle) Forget(h Horizons) {
	horizon := h.Values
	o.forgetFailed(&o.abandoned, horizon, true)
	// Only its own commands can still store such a write, however old other values in flight are.
	o.forgetFailed(&o.unseen, h.Commands, false)
	for o.revisits.Len() > 0 && o.revisits.Front().at < horizon {
		id := o.revisits.Pop().id
		o.rows.At(id).queued = false
		o.prune(id, horizon)
	}
}

func (o *Oracle) forgetFailed(waiting *flat.Queue[reminder], horizon time.Duration, seen bool) {
	for waiting.Len() > 0 && waiting.Front().at < horizon {
		note := waiting.Pop()
		if w := o.writes.At(note.id); w.serial == note.serial && w.seen == seen && w.place == 0 && w.holds == 0 && w.copies == 0 && w.heldUntil < horizon {
			o.rows.At(w.row).unplaced--
			o.revisit(w.row)
			o.free(note.id)
		}
	}
}

// prune drops from a row's history the writes that are visible everywhere, and forgets the row if nothing is left.
func (o *Oracle) prune(id uint32, horizon time.Duration) {
	r := o.rows.At(id)
	oldest := r.inDB
	if r.isPage && r.copies != 0 {
		oldest = min(oldest, o.copies.At(r.oldestCopy).place)
	} else if len(r.history) > 0 {
		for c := r.copies; c != 0; c = o.copies.At(c).next {
			oldest = min(oldest, o.copies.At(c).place)
		}
	}
	settled := 0
	for _, slot := range r.history {
		w := o.writes.At(slot)
		if w.place > oldest || w.holds > 0 || w.doneAt == never {
			break // the event that changes this calls revisit
		}
		if max(w.doneAt, w.heldUntil) >= horizon {
			o.revisit(id)
			break
		}
		r.floor, r.floorAbsent = w.place, w.op == rows.Delete
		o.retire(slot)
		settled++
	}
	if settled > 0 {
		r.history = r.history[:copy(r.history, r.history[settled:])]
		if r.late != nil {
			r.late = slices.DeleteFunc(r.late, func(c lateCommit) bool { return c.place < r.floor })
		}
	}
	if len(r.history) >= int(r.mergeAt) {
		o.mergeOldWrites(r, horizon)
	}
	if len(r.history) > 0 || r.copies != 0 || r.unplaced > 0 || r.hasAmounts || r.absent != o.absentUnlessTracked(r.key) {
		return
	}
	if r.touched >= horizon {
		o.revisit(id)
		return
	}
	o.index.Delete(uint64(r.key))
	o.rows.Give(id)
}

// retire tells the meter how long a write took to become visible, and frees it.
func (o *Oracle) retire(slot uint32) {
	w := o.writes.At(slot)
	if w.count > 0 {
		o.meter.Visible(int(w.stream), w.arrived, measure.Span{From: w.doneAt, To: w.visibleAt}, int64(w.count))
	}
	o.free(slot)
}

func (o *Oracle) free(slot uint32) {
	o.writes.At(slot).serial = 0
	o.writes.Give(slot)
}

// A copy that never expires would keep its row's history growing with the run. So in a long
// history, old neighbours merge when they are done within a small share of their age.
const (
	mergeFrom  = 512
	mergeShare = 512
)

func (o *Oracle) mergeOldWrites(r *row, horizon time.Duration) {
	kept := r.history[:1]
	for _, slot := range r.history[1:] {
		into, w := o.writes.At(kept[len(kept)-1]), o.writes.At(slot)
		if !o.mergeable(into, horizon) || !o.mergeable(w, horizon) || w.place > r.inDB || w.stream != into.stream ||
			w.doneAt-into.doneAt > (horizon-w.doneAt)/mergeShare || !o.meter.SameScopes(into.arrived, w.arrived) {
			kept = append(kept, slot)
			continue
		}
		into.place, into.count = w.place, into.count+w.count
		// The merged write keeps the longer of the two delays, and not the span of both.
		delay := max(max(into.visibleAt, into.doneAt)-into.doneAt, max(w.visibleAt, w.doneAt)-w.doneAt)
		into.doneAt = min(into.doneAt, w.doneAt)
		into.visibleAt, into.heldUntil = into.doneAt+delay, max(into.heldUntil, w.heldUntil)
		o.free(slot)
	}
	r.history, r.mergeAt = kept, max(mergeFrom, int32(len(kept)*3/2))
}

func (o *Oracle) mergeable(w *write, horizon time.Duration) bool {
	return w.holds == 0 && w.doneAt < horizon && !w.seen && w.op != rows.Delete
}

// Finish counts every remaining write as visible or lost. Call it when all buffers have drained, and every copy has
// had RemoveCopy or LeaveCopy.
func (o *Oracle) Finish() {
	for id := range o.rows.Slots() {
		r := o.rows.At(id)
		if o.index.Get(uint64(r.key)) != id {
			continue
		}
		for _, slot := range r.history {
			if w := o.writes.At(slot); w.place > r.inDB {
				o.lose(w)
				w.visibleAt = never
			}
			o.retire(slot)
		}
		r.history = nil
	}
	byArrival := func(a, b pendingAmount) int {
		return cmp.Or(cmp.Compare(a.arrived, b.arrived), cmp.Compare(a.key, b.key))
	}
	for _, amount := range slices.SortedFunc(maps.Values(o.pending), byArrival) {
		o.meter.Lost(int(amount.stream), amount.arrived, 1)
		o.noteLost(amount.key, amount.arrived, never)
	}
}

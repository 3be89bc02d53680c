package measure

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
)

// reminder asks for another look at a row or write once nothing in flight predates it.
type reminder struct {
	id, serial uint32
	at         time.Duration
}

func (t *Truth) revisit(id uint32) {
	if r := t.rows.At(id); !r.queued {
		r.queued = true
		t.revisits.Push(reminder{id: id, at: *t.now})
	}
}

// abandon lets go of a failed write once no copy holds it.
func (t *Truth) abandon(slot uint32) {
	if w := t.writes.At(slot); w.holds == 0 && w.copies == 0 {
		w.heldUntil = *t.now
		t.abandoned.Push(reminder{slot, w.serial, *t.now})
	}
}

// Forget drops what can no longer matter. The runtime promises that no value which is in flight,
// rather than in a store, left its store before the horizon.
func (t *Truth) Forget(horizon time.Duration) {
	for t.abandoned.Len() > 0 && t.abandoned.Front().at < horizon {
		note := t.abandoned.Pop()
		if w := t.writes.At(note.id); w.serial == note.serial && w.order == 0 && w.holds == 0 && w.copies == 0 && w.heldUntil < horizon {
			t.rows.At(w.row).pending--
			t.revisit(w.row)
			t.free(note.id)
		}
	}
	for t.revisits.Len() > 0 && t.revisits.Front().at < horizon {
		id := t.revisits.Pop().id
		t.rows.At(id).queued = false
		t.tidy(id, horizon)
	}
}

func (t *Truth) tidy(id uint32, horizon time.Duration) {
	r := t.rows.At(id)
	oldest := r.value.Version
	if len(r.history) > 0 {
		for c := r.copies; c != 0; c = t.copies.At(c).next {
			oldest = min(oldest, t.copies.At(c).place)
		}
	}
	settled := 0
	for _, slot := range r.history {
		w := t.writes.At(slot)
		if w.order > oldest || w.holds > 0 || w.doneAt == never {
			break // whatever changes that will ask for another look
		}
		if max(w.doneAt, w.heldUntil) >= horizon {
			t.revisit(id)
			break
		}
		r.floor, r.floorAbsent = w.order, w.op == rows.Delete
		t.retire(slot)
		settled++
	}
	if settled > 0 {
		r.history = r.history[:copy(r.history, r.history[settled:])]
	}
	if len(r.history) >= int(r.thinAt) {
		t.thin(r, horizon)
	}
	if len(r.history) > 0 || r.copies != 0 || r.pending > 0 || r.counted || r.owed != 0 || r.value.Absent() != t.original(r.key).Absent() {
		return
	}
	if r.touched >= horizon {
		t.revisit(id)
		return
	}
	t.index.delete(r.key)
	t.rows.Give(id)
}

// retire reports a write's final figures.
func (t *Truth) retire(slot uint32) {
	w := t.writes.At(slot)
	t.meter.visible(int(w.lane), w.arrived, Span{w.doneAt, w.visibleAt}, int64(w.count))
	t.free(slot)
}

func (t *Truth) free(slot uint32) {
	t.writes.At(slot).serial = 0
	t.writes.Give(slot)
}

// A copy that never expires would keep its row's history growing with the run. So in a long
// history, old neighbours merge when they are done within a small share of their age.
const (
	thinFrom  = 512
	thinShare = 512
)

func (t *Truth) thin(r *row, horizon time.Duration) {
	kept := r.history[:1]
	for _, slot := range r.history[1:] {
		into, w := t.writes.At(kept[len(kept)-1]), t.writes.At(slot)
		if !t.mergeable(into, horizon) || !t.mergeable(w, horizon) || w.order > r.value.Version || w.lane != into.lane ||
			w.doneAt-into.doneAt > (horizon-w.doneAt)/thinShare || !t.meter.sameScopes(into.arrived, w.arrived) {
			kept = append(kept, slot)
			continue
		}
		into.order, into.count = w.order, into.count+w.count
		into.doneAt = min(into.doneAt, w.doneAt)
		into.visibleAt, into.heldUntil = max(into.visibleAt, w.visibleAt), max(into.heldUntil, w.heldUntil)
		t.free(slot)
	}
	r.history, r.thinAt = kept, max(thinFrom, int32(len(kept)*3/2))
}

func (t *Truth) mergeable(w *write, horizon time.Duration) bool {
	return w.holds == 0 && w.doneAt < horizon && !w.seen && w.op != rows.Delete
}

// Finish settles every write, once all copies are removed or left and all buffers have drained.
func (t *Truth) Finish() {
	for id := range t.rows.Slots() {
		r := t.rows.At(id)
		if t.index.get(r.key) != id {
			continue
		}
		for _, slot := range r.history {
			if w := t.writes.At(slot); w.order > r.value.Version {
				t.lose(w)
				w.visibleAt = never
			}
			t.retire(slot)
		}
		r.history = nil
		if r.owed > 0 {
			t.meter.lost(int(r.owedLane), r.owedAt, r.owed)
			t.noteLost(r.key, r.owedAt, never)
		}
	}
}

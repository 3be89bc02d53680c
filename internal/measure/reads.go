package measure

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
)

// Read is a key's read that was answered.
type Read struct {
	Key   rows.Key
	Value rows.Value
	Began time.Duration
	Own   rows.Version // the client's own write, if this is a read-back
}

// Verdict is what was wrong with an answer.
type Verdict struct {
	Age                   time.Duration // of a stale one
	Stale, Dirty, Unreal  bool          // unreal: a default, or a false "not found"
	ownStale, falseAbsent bool
	outcome               Outcome
	watch                 rows.Version
	key                   rows.Key
	began                 time.Duration // of a stale one
}

// Flawed reports whether the answer keeps its request out of good_ratio.
func (v Verdict) Flawed() bool { return v.Stale || v.Dirty || v.Unreal }

type watcher struct {
	tally *Tally
	good  bool // its request has been counted as good
}

// AnswerHit closes a read that was a plain hit on a committed row in the shared cache.
func (t *Truth) AnswerHit(tally *Tally, id Copy, began, latency time.Duration) {
	tally.open--
	tally.outcomes[Hit]++
	tally.readLatency.addOne(latency)
	// Copy 0 is never stale. Asking for it too spares the processor a guess.
	if c := t.copies.At(uint32(id)); c.staleSince <= began {
		tally.flawed++
		t.countStale(tally, t.rows.At(c.row).key, began, began-c.staleSince)
	}
}

func (t *Truth) countStale(tally *Tally, key rows.Key, began, age time.Duration) {
	tally.stale++
	tally.incidents.stale.add(ofRow(key, began-age), 1) // the write that it missed names the incident
	tally.staleAge.addOne(age)
	t.noteRead(key, began, age)
}

// CountRead judges and counts the answer to a read of one key, and reports whether it was flawed.
func (t *Truth) CountRead(tally *Tally, key rows.Key, value rows.Value, began time.Duration, own rows.Version) bool {
	// Most answers are a real row at its latest version, which needs no closer look.
	if source := value.Source(); !value.Absent() && source != rows.FromNowhere && value.Version.Committed() {
		if id := t.index.get(key); id == 0 || len(t.after(t.rows.At(id), value.Version)) == 0 {
			tally.outcomes[source]++
			return false
		}
	}
	verdict := t.Judge(Read{Key: key, Value: value, Began: began, Own: own})
	t.Count(tally, verdict, !verdict.Flawed())
	return verdict.Flawed()
}

// Judge compares an answer with the truth.
func (t *Truth) Judge(read Read) Verdict {
	source := read.Value.Source()
	v := Verdict{outcome: Outcome(source), Unreal: source == rows.FromNowhere, key: read.Key}
	var r *row
	if id := t.index.get(read.Key); id != 0 {
		r = t.rows.At(id)
	}
	if read.Value.Absent() && t.existedSince(r, read.Key, read.Began) {
		v.falseAbsent, v.Unreal, v.ownStale = true, true, read.Own != 0
	}
	madeUp := source >= rows.FromFilter || source == rows.FromNowhere && read.Value.Size() == 0 && !read.Value.Absent()
	if r == nil || madeUp {
		return v
	}
	place := t.place(r, read.Value.Version)
	if place == rows.Uncommitted {
		if v.Dirty = t.find(read.Value.Version).holds == 0; !v.Dirty {
			v.watch = read.Value.Version
		}
	} else if w := t.outdater(r, place); w != nil && w.doneAt <= read.Began {
		v.Stale, v.Age, v.began = true, read.Began-w.doneAt, read.Began
		v.ownStale = read.Own != 0 && place < t.place(r, read.Own)
	}
	return v
}

// Count scores a verdict. If the value's write may still fail, the rest waits for its fate;
// good says that the request will then have been counted as good.
func (t *Truth) Count(tally *Tally, v Verdict, good bool) {
	tally.outcomes[v.outcome]++
	if v.Stale {
		t.countStale(tally, v.key, v.began, v.Age)
	}
	if v.ownStale {
		tally.ownStale++
		tally.incidents.ownStale.add(ofRow(v.key, v.began-v.Age), 1)
	}
	if v.falseAbsent {
		tally.falseAbsent++
		tally.incidents.falseAbsent.add(ofRow(v.key, 0), 1)
	}
	if v.Unreal {
		tally.unreal++
	}
	if w := t.find(v.watch); w != nil && w.order == 0 {
		if v.Dirty = w.holds == 0; !v.Dirty {
			tally.Keep()
			w.seen = true
			t.watchers[slotOf(v.watch)] = append(t.watchers[slotOf(v.watch)], watcher{tally, good})
		} else if good {
			tally.flawed++
		}
	}
	if v.Dirty {
		tally.countDirty(v.key)
	}
}

func (t *Tally) countDirty(key rows.Key) {
	t.dirty++
	t.incidents.dirty.add(ofRow(key, 0), 1)
}

func (t *Truth) settleWatchers(slot uint32, failed bool) {
	for _, w := range t.watchers[slot] {
		w.tally.Drop()
		if failed {
			w.tally.countDirty(t.rows.At(t.writes.At(slot).row).key)
			if w.good {
				w.tally.flawed++
			}
		}
	}
	delete(t.watchers, slot)
}

// existedSince reports whether the row has existed, beyond doubt, from an instant until now.
func (t *Truth) existedSince(r *row, key rows.Key, since time.Duration) bool {
	if r == nil {
		return key.ID() < t.frontier[key.Data()]
	}
	for i := len(r.history) - 1; i >= 0; i-- {
		if w := t.writes.At(r.history[i]); w.op == rows.Delete || w.doneAt <= since {
			return w.op != rows.Delete
		}
	}
	return !r.floorAbsent
}

// Unsettled reports whether the value's write had neither committed nor failed when it was judged.
func (v Verdict) Unsettled() bool { return v.watch != 0 }

package oracle

import (
	"cmp"
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/rows"
)

// Read is a key's read that was answered.
type Read struct {
	Key    rows.Key
	Value  rows.Value
	Began  time.Duration
	Own    rows.Version // the client's own write, if this is a read-back
	Region int          // that served it
}

// Verdict is what was wrong with an answer.
type Verdict struct {
	Age                   time.Duration // of a stale one
	Stale, Dirty, Unreal  bool          // unreal: a default, or a false "not found"
	ownStale, falseAbsent bool
	source                rows.Source
	watch                 rows.Version
	key                   rows.Key
	began                 time.Duration // of a stale one
}

// Flawed reports whether the answer keeps its request out of good_ratio.
func (v *Verdict) Flawed() bool { return v.Stale || v.Dirty || v.Unreal }

// Add merges the verdict on a row into the verdict on the page that shows it. The page is as stale as its stalest
// row, and its source is the farthest of its rows' sources.
func (v *Verdict) Add(row *Verdict) {
	if row.Stale && (!v.Stale || row.Age > v.Age) {
		v.Stale, v.Age, v.key, v.began = true, row.Age, row.key, row.began
	}
	if row.source <= rows.FromDB {
		v.source = max(v.source, row.source)
	}
	v.Dirty, v.Unreal, v.watch = v.Dirty || row.Dirty, v.Unreal || row.Unreal, cmp.Or(v.watch, row.watch)
	v.ownStale, v.falseAbsent = v.ownStale || row.ownStale, v.falseAbsent || row.falseAbsent
}

// watcher is a read that got the value of an uncommitted write. It becomes a dirty read if that write fails.
type watcher struct {
	tally *measure.Tally
	good  *bool // its request still counts as good; the keys of a batch share it
}

// flaw takes the request out of good_ratio, once.
func (w watcher) flaw() {
	if *w.good {
		*w.good = false
		w.tally.Flaw()
	}
}

// AnswerHit closes a read that was a plain hit on a committed row in the shared cache.
func (o *Oracle) AnswerHit(tally *measure.Tally, id Copy, began, latency time.Duration) {
	tally.AnswerHit(latency)
	// Copy 0 is never stale, so it needs no branch of its own, which the processor would often mispredict.
	if c := o.copies.At(uint32(id)); c.staleSince <= began {
		tally.Flaw()
		o.countStale(tally, o.rows.At(c.row).key, began, began-c.staleSince)
	}
}

func (o *Oracle) countStale(tally *measure.Tally, key rows.Key, began, age time.Duration) {
	tally.Stale(key, began-age, age)
	o.noteRead(key, began, age)
}

// CountRead judges and counts the answer to a read of one key, and reports whether it was flawed.
func (o *Oracle) CountRead(tally *measure.Tally, key rows.Key, value rows.Value, began time.Duration, own rows.Version, region int) bool {
	// Most answers are a real row at its latest version, which needs no closer look.
	if source := value.Source(); !value.Absent() && source != rows.FromNowhere && value.Version.Committed() {
		if id := o.index.Get(uint64(key)); id == 0 || o.isLatest(o.rows.At(id), value.Version) {
			tally.Read(source)
			return false
		}
	}
	verdict := o.Judge(Read{Key: key, Value: value, Began: began, Own: own, Region: region})
	return o.CountAlone(tally, verdict)
}

// CountAlone is Count for the verdict of a whole request. It reports whether that was flawed.
func (o *Oracle) CountAlone(tally *measure.Tally, verdict Verdict) bool {
	var good *bool
	if verdict.watch != 0 {
		good = new(!verdict.Flawed())
	}
	o.Count(tally, verdict, good)
	return verdict.Flawed()
}

func (o *Oracle) isLatest(r *row, version rows.Version) bool {
	return len(o.after(r, o.place(r, version))) == 0
}

// Judge compares an answer with the oracle.
func (o *Oracle) Judge(read Read) Verdict {
	source := read.Value.Source()
	v := Verdict{source: source, Unreal: source == rows.FromNowhere, key: read.Key}
	var r *row
	if id := o.index.Get(uint64(read.Key)); id != 0 {
		r = o.rows.At(id)
	}
	if read.Value.Absent() && o.existedSince(r, read.Key, read.Began) {
		v.falseAbsent, v.Unreal, v.ownStale = true, true, read.Own != 0
	}
	madeUp := source.Guessed() || source == rows.FromNowhere && read.Value.Size() == 0 && !read.Value.Absent()
	if r == nil || madeUp {
		return v
	}
	place := o.place(r, read.Value.Version)
	if place == rows.Uncommitted {
		if v.Dirty = o.find(read.Value.Version).holds == 0; !v.Dirty {
			v.watch = read.Value.Version
		}
	} else if w := o.supersedingWrite(r, place); w != nil && w.doneAt <= read.Began {
		v.Stale, v.Age, v.began = true, read.Began-w.doneAt, read.Began
		v.ownStale = read.Own != 0 && place < o.place(r, read.Own)
		if source == rows.FromNowhere || source == rows.FromLocal || r.isPage && o.pages[r.key.Data()].outdated != nil {
			o.noteServed(r, place, uint8(read.Region), source == rows.FromNowhere)
		}
	}
	return v
}

// Count adds a verdict to the tally. If the value's write may still fail, the read is counted as dirty when it does.
// good says whether the request counts towards good_ratio, and is set to false in that case.
func (o *Oracle) Count(tally *measure.Tally, v Verdict, good *bool) {
	tally.Read(v.source)
	if v.Stale {
		o.countStale(tally, v.key, v.began, v.Age)
	}
	if v.ownStale {
		tally.OwnStale(v.key, v.began-v.Age)
	}
	if v.falseAbsent {
		tally.FalseAbsence(v.key)
	}
	if v.Unreal {
		tally.Unreal()
	}
	if w := o.find(v.watch); w != nil && w.place == 0 {
		if v.Dirty = w.holds == 0; !v.Dirty {
			tally.Keep()
			w.seen = true
			o.watchers[slotOf(v.watch)] = append(o.watchers[slotOf(v.watch)], watcher{tally, good})
		} else {
			watcher{tally, good}.flaw()
		}
	}
	if v.Dirty {
		tally.Dirty(v.key)
	}
}

func (o *Oracle) settleWatchers(slot uint32, failed bool) {
	for _, w := range o.watchers[slot] {
		w.tally.Drop()
		if failed {
			w.tally.Dirty(o.rows.At(o.writes.At(slot).row).key)
			w.flaw()
		}
	}
	delete(o.watchers, slot)
}

// existedSince reports whether the row has existed, beyond doubt, from an instant until now.
func (o *Oracle) existedSince(r *row, key rows.Key, since time.Duration) bool {
	if r == nil {
		return !o.absentUnlessTracked(key)
	}
	for i := len(r.history) - 1; i >= 0; i-- {
		if w := o.writes.At(r.history[i]); w.op == rows.Delete || w.doneAt <= since {
			return w.op != rows.Delete
		}
	}
	return !r.floorAbsent
}

package explain

// This file keeps a row's writes in their order.

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
)

// write is one write, from its start.
type write struct {
	name               rows.Version   // uncommitted
	version            rows.Version   // once committed
	earlier            []rows.Version // other versions under which the database held it
	place              int            // in the row's order, from 1
	ordered, committed *event
	answered           *event
	done               time.Duration
	usual              *usualWrite
	logs               []*actorLog // the writer's, then those of the jobs that follow it up
	told               []*actorLog // of the jobs that tell other instances
	lostBy             *event      // how it came to be lost
}

// usualWrite is what the writes to one kind of data usually do. It shows what an interrupted write would have done
// next.
type usualWrite struct{ seen, changesCache bool }

func (l *rowHistory) find(version rows.Version) *write {
	for _, list := range [][]*write{l.writes, l.open} {
		for _, w := range slices.Backward(list) {
			if version != 0 && (w.name == version || w.version == version || slices.Contains(w.earlier, version)) {
				return w
			}
		}
		if version.Committed() {
			break
		}
	}
	return nil
}

func (l *rowHistory) writeOf(name rows.Version) *write {
	if w := l.find(name); w != nil {
		return w
	}
	return l.start(name)
}

func (l *rowHistory) start(name rows.Version) *write {
	w := &write{name: name, done: units.Never, usual: l.usual}
	l.open = appendAtMost(l.open, w, mostOpen)
	return w
}

// place returns a version's place in the row's order.
func (l *rowHistory) place(version rows.Version) int {
	switch w := l.find(version); {
	case version == 0:
		return l.zero
	case w != nil && w.place != 0:
		return w.place
	case !version.Committed():
		return unordered
	}
	for _, w := range l.writes { // it has been forgotten
		if w.version > version {
			return w.place - 1
		}
	}
	return l.places
}

func (l *rowHistory) order(e *event, t *actorLog) {
	w := l.writeOf(e.Value.Version)
	t.note(e)
	w.join(t)
	if e.Before == 0 {
		l.zero = l.db // a runtime calls any version 0 once nothing older is left
	}
	l.enter(w, e)
	if e.What != history.Committed {
		return
	}
	w.committed = e
	if e.Op.Relative() && w.place < l.db {
		// The row keeps the newer write, under another version.
		if newer := l.find(e.Before); newer != nil {
			newer.earlier = append(newer.earlier, e.Answer.Value.Version)
		}
		return
	}
	if w.version != 0 {
		w.earlier = append(w.earlier, w.version)
	}
	l.lose(w.place, l.db, e)
	w.version, l.db = e.Answer.Value.Version, w.place
}

func (l *rowHistory) enter(w *write, e *event) {
	if w.place != 0 {
		return
	}
	l.places++
	w.place, w.ordered = l.places, e
	if w.answered != nil {
		w.done = max(w.answered.At, e.At)
	}
	l.open = slices.DeleteFunc(l.open, func(other *write) bool { return other == w })
	l.writes = append(l.writes, w)
	l.prune()
}

func (l *rowHistory) answer(e *event, t *actorLog) {
	t.note(e)
	if e.Op == rows.Read {
		return
	}
	w := l.writeOf(e.Value.Version)
	w.answered = e
	if e.Answer.Err == 0 {
		l.enter(w, e)
		l.usual.seen = l.usual.seen || e.Actor.ID != 0
		l.usual.changesCache = l.usual.changesCache || w.asked()
	}
	if w.place != 0 {
		w.done = e.At
	}
}

// lose records how the writes between two positions were lost.
func (l *rowHistory) lose(after, upTo int, how *event) {
	for _, w := range slices.Backward(l.writes) {
		if w.place <= after {
			return
		}
		if w.place <= upTo && w.lostBy == nil {
			w.lostBy = how
		}
	}
}

// firstNewerWrite returns the first write to complete among those newer than a version, or nil.
func (l *rowHistory) firstNewerWrite(version rows.Version) (first *write) {
	place := l.place(version)
	for _, w := range l.writes {
		if w.place > place && w.done < units.Never && (first == nil || w.done < first.done) {
			first = w
		}
	}
	return first
}

// prune forgets all writes but the latest, those not yet done, and those around a wanted one.
func (l *rowHistory) prune() {
	const latest, around = 16, 4
	if l.wanted == nil || len(l.writes) < l.pruneAt+2*latest {
		return
	}
	keep := make([]bool, len(l.writes)+around+1)
	for i, w := range l.writes {
		_, wanted := slices.BinarySearch(l.wanted, w.done)
		if wanted || w.done == units.Never || i >= len(l.writes)-latest {
			for near := max(i-around, 0); near <= i+around; near++ {
				keep[near] = true
			}
		}
	}
	i := -1
	l.writes = slices.DeleteFunc(l.writes, func(*write) bool { i++; return !keep[i] })
	l.pruneAt = len(l.writes) * 5 / 4
}

func (w *write) join(t *actorLog) {
	neighbours := 0
	for _, other := range w.logs {
		if other.actor.Region == t.actor.Region {
			neighbours++
		}
	}
	if neighbours < remembered && !slices.Contains(w.logs, t) {
		w.logs = append(w.logs, t)
	}
}

// overdue names a job that the write asked for and that has not begun, or returns "".
func (w *write) overdue() string {
	for _, t := range w.logs {
		for _, e := range t.events {
			ran := func(job *actorLog) bool { return job != t && job.actor.Role == e.Why }
			if schedulesJob(e) && e.Answer.Err == 0 && !slices.ContainsFunc(w.logs, ran) {
				return e.Why
			}
		}
	}
	return ""
}

func (w *write) acknowledged() bool { return w.answered != nil && w.answered.Answer.Err == 0 }

// writer returns the log of the write's request, or nil for a rogue write, which has none.
func (w *write) writer() *actorLog {
	if len(w.logs) == 0 || w.logs[0].actor.Role != history.Writer {
		return nil
	}
	return w.logs[0]
}

// first returns the first event of some kind by the writer or its jobs, or nil.
func (w *write) first(wanted func(*event) bool) *event {
	for _, t := range w.logs {
		if i := slices.IndexFunc(t.events, wanted); i >= 0 {
			return t.events[i]
		}
	}
	return nil
}

// droppedBefore returns the write's delete at a local copy's place that came before the copy, or nil.
func (w *write) droppedBefore(c *rowCopy) *event {
	for _, t := range slices.Concat(w.logs, w.told) {
		if e := t.last(func(e *event) bool { return isChange(e) && e.Verb.Removes() && e.Place == c.Place && e.seq < c.seq }); e != nil {
			return e
		}
	}
	return nil
}

// isChange reports whether an event is a command to store or remove a copy of the row.
func isChange(e *event) bool {
	return e.What == history.Called && e.Kind.IsCommand() && !e.Verb.Reads() && !e.Verb.Releases() && e.Key.Space().Readable()
}

func schedulesJob(e *event) bool {
	return e.What == history.Called && (e.Kind == calls.KindSpawn || e.Kind == calls.KindPublish)
}

// changes returns the commands by which a write tried to bring the shared cache in line.
func (w *write) changes() (all []*event) {
	for _, t := range w.logs {
		for _, e := range t.events {
			if isChange(e) && !e.Local {
				all = append(all, e)
			}
		}
	}
	slices.SortFunc(all, func(a, b *event) int { return a.seq - b.seq })
	return all
}

package explain

import (
	"slices"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
)

// Cause is a way in which a value comes to be stale, or a write to be lost.
type Cause string

// The causes.
const (
	LateFill         Cause = "late fill"
	FillBeforeCommit Cause = "fill between delete and commit"
	OutOfOrder       Cause = "writers out of order"
	LostInvalidation Cause = "lost invalidation"
	SlowInvalidation Cause = "invalidation under way"
	LaggingReplica   Cause = "lagging replica"
	LaggingLog       Cause = "lagging change log"
	LocalCopy        Cause = "local copy"
	Resurrected      Cause = "resurrected copy"
	SharedLoad       Cause = "shared load"
	Expiry           Cause = "waiting for expiry"
	Unflushed        Cause = "write still in a buffer"
	Tagged           Cause = "served during a reload"
	Fallback         Cause = "last known value"
	LostBuffer       Cause = "lost buffer"
	NeverCommitted   Cause = "write never committed"
	Unexplained      Cause = "unexplained"
)

// diagnosis is a cause with the evidence for it.
type diagnosis struct {
	cause  Cause
	missed *write   // the first write that the value does not show
	copy   *rowCopy // that is to blame, if any
	fetch  *fetch   // that brought the old value, if any
	change *event   // the write's command that failed or came too soon, if any
}

// blameFetch says why a call gave a value older than a write.
func blameFetch(f *fetch, w *write) diagnosis {
	d := diagnosis{missed: w, fetch: f}
	switch {
	case f == nil:
		d.cause = Unexplained
	case f.copy != nil && f.Local && f.Answer.Value.Source() == rows.FromNowhere:
		d.cause, d.copy = Fallback, f.copy
	case f.copy != nil:
		return blameCopy(f.copy, w, f.Shared, f.event)
	case !isQuery(f.event) && f.led != nil && f.led.At >= w.done:
		return blameFetch(f.led, w)
	case !isQuery(f.event):
		d.cause = SharedLoad
	case w.committed == nil || w.committed.seq > f.seq:
		d.cause = Unflushed
	case f.Place != w.committed.Place:
		d.cause = LaggingReplica
	default:
		d.cause = OutOfOrder // the database itself went back
	}
	return d
}

// blameCopy says why a copy was older than a write when it was seen. Primary says whether its node was one then.
func blameCopy(c *rowCopy, w *write, primary bool, seen *event) diagnosis {
	d := diagnosis{missed: w, copy: c, fetch: c.source}
	switch copied := c.by == nil && c.Why != history.AtStart; {
	case c.tagged:
		d.cause = Tagged
	case c.local && c.source != nil && c.source.At >= w.done:
		return blameFetch(c.source, w)
	case c.local:
		d.cause = LocalCopy
	case copied && c.from != nil && (c.from.gone == nil || c.from.gone.At == c.At && !byCommand(c.from.gone)):
		return blameCopy(c.from, w, c.from.Shared, seen) // it only mirrors that one
	case copied && c.from != nil && !byCommand(c.from.gone) && c.from.gone.At >= w.done && w.changed(c.from.gone) == nil:
		return blameCopy(c.from, w, c.from.Shared, seen) // that one was as old while it lasted
	case copied && !primary && c.shown == nil:
		d.cause = LaggingReplica
	case copied, c.shown != nil && c.shown.seq > w.ordered.seq && c.hidden.At <= w.done:
		d.cause = Resurrected
	case c.source != nil && c.source.seq > w.ordered.seq:
		d = blameFetch(c.source, w) // its source was old already
		if d.copy == nil {
			d.copy = c
		}
	default:
		d.cause, d.change = blameOrder(c, w, seen)
	}
	return d
}

// changed returns the last of a write's changes that reached the cache before an event, or nil.
func (w *write) changed(before *event) (last *event) {
	for _, change := range w.changes() {
		if change.seq < before.seq && change.Answer.Err == 0 {
			last = change
		}
	}
	return last
}

// blameOrder judges a copy of a value that was current when it was read or written.
func blameOrder(c *rowCopy, w *write, seen *event) (Cause, *event) {
	if change := w.changed(c.event); change != nil {
		between := func(e *event) bool { return e.seq > change.seq && e.seq < w.ordered.seq }
		switch {
		case c.source == nil:
			return OutOfOrder, change
		case between(c.event) || between(c.source.event):
			return FillBeforeCommit, change
		default:
			return LateFill, change
		}
	}
	all := w.changes()
	switch changes := slices.DeleteFunc(slices.Clone(all), func(e *event) bool { return e.seq > seen.seq }); {
	case len(changes) > 0:
		failed := slices.IndexFunc(changes, func(e *event) bool { return e.Answer.Err != 0 })
		return LostInvalidation, changes[max(failed, 0)]
	case w.committed != nil && w.committed.Why == history.Logged:
		return LaggingLog, nil
	case w.asked() || len(all) > 0:
		return SlowInvalidation, nil
	case w.acknowledged() || !w.habit.changesCache && (w.habit.seen || !w.cutShort()):
		return Expiry, nil
	case w.trails[0].ended:
		return LostInvalidation, nil
	default:
		return SlowInvalidation, nil
	}
}

// cutShort reports whether the writer died, or left its query behind.
func (w *write) cutShort() bool {
	return w.answered.Why == history.Crashed || w.committed != nil && w.committed.Actor.ID == 0
}

// asked reports whether the write left work to a job.
func (w *write) asked() bool {
	return slices.ContainsFunc(w.trails, func(t *trail) bool {
		return slices.ContainsFunc(t.events, func(e *event) bool { return startsJob(e) && e.Answer.Err == 0 })
	})
}

// blameLoss says why an acknowledged write is not in the database.
func blameLoss(w *write) diagnosis {
	switch {
	case w.fate == nil:
		return diagnosis{cause: NeverCommitted, missed: w}
	case w.fate.What == history.Committed:
		return diagnosis{cause: OutOfOrder, missed: w, change: w.fate}
	default:
		return diagnosis{cause: LostBuffer, missed: w, change: w.fate}
	}
}

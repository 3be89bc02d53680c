package explain

// This file explains a stale copy whose value was current when it was read or written. It works out why a later
// write neither removed the copy nor prevented its fill.

import (
	"slices"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
)

// blameOrder completes a diagnosis that has its copy, its write, and the event at which the copy was seen.
func blameOrder(d diagnosis) diagnosis {
	c, w := d.copy, d.missed
	all := w.changesIn(c.Region)
	if i := slices.IndexFunc(all, func(e *event) bool { return e.Key == c.Key.Renamed() && e.Key != c.Key }); i >= 0 {
		other := all[i]
		// In a deploy with new keys, only the changes of the copy's own key could have kept it out.
		all = slices.DeleteFunc(slices.Clone(all), func(e *event) bool { return e.Key != c.Key })
		if len(all) == 0 && w.first(func(e *event) bool { return isLateCommand(e) && e.Key == c.Key }) == nil {
			d.cause, d.change = NewKeys, other
			return d
		}
	}
	// A fill without a guard lands whether or not the changes before it did.
	unguarded := c.call != nil && c.call.Verb == calls.Set
	for _, change := range slices.Backward(all) {
		if change.seq < c.seq && (change.Answer.Err == 0 || unguarded) {
			d.change = change
			return blameRace(d)
		}
	}
	tried := slices.DeleteFunc(slices.Clone(all), func(e *event) bool { return e.seq > d.seen.seq })
	writer := w.writer()
	d.cause, d.change = "", nil // from an earlier look
	switch d.open = writer != nil && !writer.ended; {
	case len(tried) > 0:
		failed := slices.IndexFunc(tried, func(e *event) bool { return e.Answer.Err != 0 })
		d.cause, d.change = LostInvalidation, tried[max(failed, 0)]
	case blameLink(d).cause != "":
		return blameLink(d)
	case w.committed != nil && (w.committed.Why == history.Logged || w.committed.Why == history.LoggedAtHome):
		d.cause = LaggingLog
	case len(all) > 0 || w.asked() || w.first(isLateCommand) != nil:
		d.cause, d.change = SlowInvalidation, w.first(isLateCommand)
	case writer == nil || w.usual.seen && !w.usual.changesCache:
		d.cause = Expiry
	case d.open:
		d.cause = SlowInvalidation
	case w.usual.changesCache || w.cutShort():
		d.cause = LostInvalidation
	default:
		d.cause = Expiry
	}
	return d
}

// blameRace judges a copy that was stored after the write's change.
func blameRace(d diagnosis) diagnosis {
	c, w := d.copy, d.missed
	between := func(e *event) bool { return e.seq > d.change.seq && e.seq < w.ordered.seq }
	conditional := c.call != nil && (c.call.Verb == calls.SetIfNewer || c.call.Verb == calls.SetIfNotOlder || c.call.Verb == calls.SetIfAbsent)
	switch d.lock = failedLock(c.by, w.writer()); {
	case d.lock != nil && c.Region != w.writer().actor.Region:
		d.cause = LockElsewhere
	case d.lock != nil && d.lock.Why == history.Evicted:
		d.cause = EvictedLock
	case d.lock != nil && d.lock.Why == history.Expired:
		d.cause = ExpiredLock
	case d.lock != nil:
		d.cause = LostLock
	case conditional && d.change.Answer.Done && !d.change.Verb.Removes() && c.displaced != nil && c.displaced.seq > d.change.seq:
		d.cause = LostVersion
	case c.source == nil:
		d.cause = OutOfOrder
	case w.ordered != w.committed || !between(c.event) && !between(c.source.event):
		d.cause = LateFill
	case d.change.Verb == calls.Delete:
		d.cause = FillBeforeCommit
	default:
		d.cause = FillAfterSet
	}
	return d
}

// failedLock returns the step that let two handlers work at once although both use one lock, or nil.
func failedLock(filler, writer *actorLog) *event {
	if filler == nil || writer == nil {
		return nil
	}
	theirs := writer.last(isLockTry)
	if theirs == nil {
		return nil
	}
	own := filler.last(func(e *event) bool { return isLockTry(e) && e.Key == theirs.Key })
	switch {
	case own == nil:
		return nil
	case !theirs.Answer.Done:
		return theirs
	case !own.Answer.Done:
		return own
	}
	holder, second := filler, theirs
	if theirs.seq < own.seq {
		holder, second = writer, own
	}
	if lost := holder.last(func(e *event) bool { return e.What == history.Removed && e.Key == own.Key }); lost != nil && lost.seq < second.seq {
		return lost
	}
	if own.Place != theirs.Place {
		return second
	}
	return nil
}

func isLockTry(e *event) bool {
	return e.What == history.Called && e.Kind == calls.KindCommand && e.Key.Space() == rows.LockSpace && e.Verb == calls.SetIfAbsent
}

func isLateCommand(e *event) bool { return e.What == history.Delayed && e.Place != "" }

// cutShort reports whether the writer crashed, or timed out while its query was still running.
func (w *write) cutShort() bool {
	return w.answered.Why == history.Crashed || w.committed != nil && w.committed.Actor.ID == 0
}

// asked reports whether the write left work to a job.
func (w *write) asked() bool {
	return w.first(func(e *event) bool { return schedulesJob(e) && e.Answer.Err == 0 }) != nil
}

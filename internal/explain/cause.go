package explain

import (
	"slices"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
)

// Cause is a way in which a value comes to be stale, or a write to be lost.
type Cause string

// The causes.
const (
	LateFill         Cause = "late fill"
	FillBeforeCommit Cause = "fill between delete and commit"
	FillAfterSet     Cause = "fill before the commit"
	EvictedLock      Cause = "evicted lock"
	ExpiredLock      Cause = "expired lock"
	LostLock         Cause = "lost lock"
	LostVersion      Cause = "newer entry lost"
	LostBroadcast    Cause = "lost broadcast"
	NewKeys          Cause = "different keys in a deploy"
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
	EvictedTag       Cause = "evicted tag"
	SetTaken         Cause = "set taken by another write"
	JoinedList       Cause = "row joined the list"
	NotTold          Cause = "region not told"
	CutOff           Cause = "delete lost between regions"
	Crossing         Cause = "delete on its way to the region"
	LockElsewhere    Cause = "lock in another region"
	Unexplained      Cause = "unexplained"
)

// diagnosis is a cause with the evidence for it.
type diagnosis struct {
	cause  Cause
	missed *write   // the first write that the value does not show
	copy   *rowCopy // the stale copy, if any
	fetch  *fetch   // the call that returned the old value, if any
	change *event   // the write's command that failed or came too soon, if any
	later  *write   // the write that sent that command, if it is not the missed one
	lock   *event   // the step at which a lock failed to keep two handlers apart
	seen   *event   // the step at which the copy was found to be stale
	open   bool     // the writer is still at work, and what it does next may show another cause
}

// blameFetch says why a call gave a value older than a write.
func blameFetch(f *fetch, w *write) diagnosis {
	d := diagnosis{missed: w, fetch: f}
	switch {
	case f == nil:
		d.cause = Unexplained
	case f.copy != nil && f.Local && f.Answer.Value.Source() == rows.FromNowhere:
		d.cause, d.copy = Fallback, f.copy
	case f.copy != nil && !f.Local && laggingCheck(f, w) != nil:
		d.cause, d.fetch = LaggingReplica, &fetch{event: laggingCheck(f, w)}
	case f.copy != nil:
		return blameCopy(f.copy, w, f.Shared, f.event)
	case !f.Kind.ReadsRows() && f.led != nil && f.led.At >= w.done:
		return blameFetch(f.led, w)
	case !f.Kind.ReadsRows():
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
	d := diagnosis{missed: w, copy: c, fetch: c.source, seen: seen}
	if page, ok := blamePage(d); ok && !c.local {
		return page
	}
	survived, didSurvive := blameFailedRemoval(d)
	switch copied := c.by == nil && c.Why != history.AtStart; {
	case c.tag != nil && w.first(func(e *event) bool { return isChange(e) && e.Verb == calls.Outdate && e.Answer.Done && e.seq > c.seq }) != nil:
		d.cause = Tagged
	case c.local && didSurvive:
		return survived
	case c.local && c.source != nil && c.source.At >= w.done:
		return blameFetch(c.source, w)
	case c.local && len(w.changesIn(c.Region)) == 0 && w.droppedBefore(c) == nil && w.tellsRegions() && blameLink(d).cause != "":
		return blameLink(d)
	case c.local:
		d.cause, d.change = LocalCopy, w.droppedBefore(c)
	case copied && c.from != nil && (c.from.gone == nil || c.from.gone.At == c.At && !byCommand(c.from.gone)):
		return blameCopy(c.from, w, c.from.Shared, seen) // it is a replica of that copy
	case copied && c.from != nil && !byCommand(c.from.gone) && c.from.gone.At >= w.done && !w.changed(c.from.gone):
		return blameCopy(c.from, w, c.from.Shared, seen) // the copy that it came from was stale too
	case copied && !primary && c.shown == nil:
		d.cause = LaggingReplica
	case copied, c.missed(w):
		d.cause = Resurrected
	case didSurvive:
		return survived
	case c.source != nil && c.source.seq > w.ordered.seq && !c.putBack(w) && !c.outlastedTheLag(w):
		d = blameFetch(c.source, w) // its source was old already
		if d.copy == nil {
			d.copy = c
		}
	default:
		return blameOrder(d)
	}
	return d
}

// missed reports whether a copy was out of reach when a write was done or changed the cache, and has come back.
func (c *rowCopy) missed(w *write) bool {
	meanwhile := func(e *event) bool { return e.seq > c.hidden.seq && e.seq < c.shown.seq }
	return c.shown != nil && c.shown.seq > w.ordered.seq && (c.hidden.At <= w.done || slices.ContainsFunc(w.changesIn(c.Region), meanwhile))
}

// putBack reports whether a copy was read from a cache before a write's change, and stored after it.
func (c *rowCopy) putBack(w *write) bool {
	return c.source.copy != nil && slices.ContainsFunc(w.changes(), func(e *event) bool {
		return e.Answer.Err == 0 && e.Place == c.Place && e.seq > c.source.seq && e.seq < c.seq
	})
}

// changed reports whether one of a write's changes reached the cache before an event.
func (w *write) changed(before *event) bool {
	return slices.ContainsFunc(w.changesIn(before.Region), func(e *event) bool { return e.seq < before.seq && e.Answer.Err == 0 })
}

// blameLoss says why an acknowledged write is not in the database.
func blameLoss(w *write) diagnosis {
	switch {
	case w.lostBy == nil:
		return diagnosis{cause: NeverCommitted, missed: w}
	case w.lostBy.What == history.Committed:
		return diagnosis{cause: OutOfOrder, missed: w, change: w.lostBy}
	default:
		return diagnosis{cause: LostBuffer, missed: w, change: w.lostBy}
	}
}

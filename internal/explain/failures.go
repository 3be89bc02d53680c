package explain

// This file records the invalidations and locks that faults have defeated. If a stale copy would have been removed
// without the fault, the fault is the cause, and not the race that stored the copy.

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
)

// failedRemoval is a step at which a write failed to remove a copy.
type failedRemoval struct {
	*event
	of *write
}

// noteFailedRemoval notes a failed command or a lost broadcast on the copies that it was meant for.
func (l *rowHistory) noteFailedRemoval(e *event, t *actorLog) {
	w := t.serves
	if w == nil {
		return
	}
	for _, c := range l.copies {
		if !isMeantFor(e, t, c) || w.place != 0 && w.place <= l.place(c.Value.Version) {
			continue
		}
		c.survived = slices.DeleteFunc(c.survived, func(m failedRemoval) bool { return m.of.place == 0 && m.of.answered != nil }) // those writes failed
		if len(c.survived) < remembered {
			c.survived = append(c.survived, failedRemoval{e, w})
		}
	}
}

func isMeantFor(e *event, t *actorLog, c *rowCopy) bool {
	if e.Kind != calls.KindBroadcast {
		return isChange(e) && c.Key == e.Key && c.Place == e.Place
	}
	instance, ok := instanceOf(c.Place)
	if !ok || !c.local || c.buffer || c.Region != t.actor.Region || instance == t.actor.Instance || e.What == history.Dropped && instance != e.To {
		return false
	}
	// A broadcast is about the local store that its sender has just changed, and the disk that is named after it.
	own := t.last(func(e *event) bool { return e.What == history.Called && e.Local })
	return own == nil || strings.HasPrefix(storeOf(c.Place), storeOf(own.Place))
}

// storeOf returns a place without the number of its instance.
func storeOf(place string) string { return place[:max(strings.LastIndexByte(place, ' '), 0)] }

func instanceOf(place string) (int, bool) {
	instance, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(place, storeOf(place))))
	return instance, err == nil
}

// blameFailedRemoval looks for an invalidation that would have removed a copy before it was seen.
func blameFailedRemoval(d diagnosis) (diagnosis, bool) {
	c, w := d.copy, d.missed
	for _, m := range c.survived {
		if m.seq < d.seen.seq && m.of.place >= w.place {
			d.cause, d.change, d.later = LostInvalidation, m.event, m.of
			if m.Kind == calls.KindBroadcast {
				d.cause = LostBroadcast
			}
			return d, true
		}
	}
	if c.local {
		return d, false
	}
	// Look for a failed job that was due while the copy existed. A history from `verify` has no times, so there any
	// job counts.
	job := w.first(func(e *event) bool {
		return schedulesJob(e) && e.Actor.Region == c.Region && e.seq < d.seen.seq && (e.Expires == 0 || e.Expires >= c.At && e.Expires <= d.seen.At) && w.jobFailure(e, d.seen) != nil
	})
	if job == nil || !w.usual.changesCache && w.usual.seen {
		return d, false
	}
	if d.cause, d.change = LostInvalidation, w.jobFailure(job, d.seen); d.change.What == history.Delayed {
		d.cause = SlowInvalidation
	}
	return d, true
}

// jobFailure returns the step that kept a job from changing the cache before an event, or nil.
func (w *write) jobFailure(asked, before *event) *event {
	if asked.Answer.Err != 0 {
		return asked
	}
	for _, t := range w.logs {
		if t.actor.Role != asked.Why || t.last(func(e *event) bool { return e.seq < before.seq && (isChange(e) || e.What == history.Committed) }) != nil {
			continue
		}
		if e := t.last(func(e *event) bool {
			return e.seq < before.seq && (e.What == history.Dropped || e.What == history.Delayed)
		}); e != nil && e.Kind != calls.KindBroadcast && e.Kind != calls.KindTellRegions {
			return e
		}
	}
	return nil
}

// loseLock notes on its holder's log that a lock was taken away.
func (l *rowHistory) loseLock(e *event) {
	holder := l.holders[e.Key]
	if holder == nil || e.Value.Number == 0 {
		return
	}
	if e.Expires != 0 && e.Expires <= e.At { // it had run out before anything removed it
		e.At, e.Why = e.Expires, history.Expired
	}
	holder.note(e)
	delete(l.holders, e.Key)
}

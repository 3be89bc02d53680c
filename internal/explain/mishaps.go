package explain

// This file notes what faults do to a write's invalidations and to locks. Such a mishap, and not the
// race that stored a copy, is the cause if the copy would have been gone without it.

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
)

// mishap is a step at which a write failed to remove a copy.
type mishap struct {
	*event
	of *write
}

// spare notes a failed command or a lost broadcast on the copies that it was meant for.
func (l *ledger) spare(e *event, t *trail) {
	w := t.serves
	if w == nil {
		return
	}
	for _, c := range l.copies {
		if !aimsAt(e, t, c) || w.place != 0 && w.place <= l.place(c.Value.Version) {
			continue
		}
		c.spared = slices.DeleteFunc(c.spared, func(m mishap) bool { return m.of.place == 0 && m.of.answered != nil }) // those writes failed
		if len(c.spared) < remembered {
			c.spared = append(c.spared, mishap{e, w})
		}
	}
}

func aimsAt(e *event, t *trail, c *rowCopy) bool {
	if e.Kind != calls.KindBroadcast {
		return isChange(e) && c.Key == e.Key && c.Place == e.Place
	}
	instance, ok := instanceOf(c.Place)
	if !ok || !c.local || c.buffer || instance == t.actor.Instance || e.What == history.Dropped && instance != e.To {
		return false
	}
	// A sender tells the others of what it has just done to a store of its own.
	own := t.last(func(e *event) bool { return e.What == history.Called && e.Local })
	return own == nil || storeOf(own.Place) == storeOf(c.Place)
}

// storeOf returns a place without the number of its instance.
func storeOf(place string) string { return place[:max(strings.LastIndexByte(place, ' '), 0)] }

func instanceOf(place string) (int, bool) {
	instance, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(place, storeOf(place))))
	return instance, err == nil
}

// blameMishap looks for an invalidation that would have removed a copy before it was seen.
func blameMishap(d diagnosis) (diagnosis, bool) {
	c, w := d.copy, d.missed
	for _, m := range c.spared {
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
	// A job that was due while the copy was there. Where time stands still, it is due at any moment.
	job := w.first(func(e *event) bool {
		return schedulesJob(e) && e.seq < d.seen.seq && (e.Expires == 0 || e.Expires >= c.At && e.Expires <= d.seen.At) && w.setback(e, d.seen) != nil
	})
	if job == nil || !w.habit.changesCache && w.habit.seen {
		return d, false
	}
	if d.cause, d.change = LostInvalidation, w.setback(job, d.seen); d.change.What == history.Delayed {
		d.cause = SlowInvalidation
	}
	return d, true
}

// setback returns the step that kept a job from changing the cache before an event, or nil.
func (w *write) setback(asked, before *event) *event {
	if asked.Answer.Err != 0 {
		return asked
	}
	for _, t := range w.trails {
		if t.actor.Role != asked.Why || t.last(func(e *event) bool { return e.seq < before.seq && (isChange(e) || e.What == history.Committed) }) != nil {
			continue
		}
		if e := t.last(func(e *event) bool {
			return e.seq < before.seq && (e.What == history.Dropped || e.What == history.Delayed)
		}); e != nil && e.Kind != calls.KindBroadcast {
			return e
		}
	}
	return nil
}

// loseLock notes on its holder's trail that a lock was taken away.
func (l *ledger) loseLock(e *event) {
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

package explain

// This file has the causes that only pages have: a lost tag or set, and a change of the list.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
)

func isTagCommand(e *event) bool { return e.What == history.Called && e.Key.Space() == rows.TagSpace }

// renewsTag reports whether an event is a writer's command on a tag or a set.
func renewsTag(e *event) bool { return isTagCommand(e) && (e.Verb.Removes() || e.Verb.Adds()) }

// loseTag remembers that the cache has lost one of the page's tags.
func (l *rowHistory) loseTag(e *event) {
	for _, c := range l.copies {
		if c.Region == e.Region && (c.lostTag == nil || c.lostTag.Why == history.Expired) {
			c.lostTag = e
		}
	}
	l.lostTag = e
}

// noteTake is told that a writer has taken a set, which no longer ties any copy to its row.
func (l *rowHistory) noteTake(e *event) {
	for _, c := range l.copies {
		if c.Region == e.Actor.Region {
			c.taken = cmp.Or(c.taken, e)
		}
	}
	l.lastTake = e
}

// takenSince returns the step at which a set was taken after an actor had added the page to it, or nil.
func (l *rowHistory) takenSince(t *actorLog) *event {
	if added := t.last(isTagCommand); added != nil && l.lastTake != nil && l.lastTake.Actor.Region == t.actor.Region && l.lastTake.seq > added.seq {
		return l.lastTake
	}
	return nil
}

// laggingCheck returns the step at which a reader checked a page against a replica's version or tags, or nil.
func laggingCheck(f *fetch, w *write) *event {
	return f.by.last(func(e *event) bool {
		oldVersion := e.Kind == calls.KindReadVersion && w.committed != nil && e.Place != w.committed.Place && e.Answer.Value.Version < w.version
		return e.What == history.Called && (oldVersion || isTagCommand(e) && e.Verb == calls.Get && !e.Shared)
	})
}

// blamePage explains a stale page in the shared cache by its tags or its list, and reports whether it could.
func blamePage(d diagnosis) (diagnosis, bool) {
	c, w := d.copy, d.missed
	var renewal, noted *event
	for _, t := range w.logs {
		if e := t.last(func(e *event) bool { return renewsTag(e) && e.Actor.Region == c.Region && e.seq < d.seen.seq }); e != nil && (renewal == nil || renewal.Answer.Err != 0) {
			renewal = e
		}
	}
	if c.by != nil {
		noted = c.by.last(func(e *event) bool { return isTagCommand(e) && e.seq < c.seq })
	}
	failedDelete := slices.ContainsFunc(w.changesIn(c.Region), func(e *event) bool { return e.Answer.Err != 0 })
	switch {
	case c.source != nil && w.ordered != nil && c.source.seq > w.ordered.seq || failedDelete || c.from != nil:
		return d, false // the causes for rows cover these cases
	case renewal != nil && renewal.Answer.Err != 0:
		d.cause, d.change = LostInvalidation, renewal
	case w.committed != nil && w.committed.Why == history.Unlisted && w.writer() != nil:
		d.cause = JoinedList
	case renewal == nil:
		return d, false
	case noted != nil && noted.seq > renewal.seq || len(w.changesIn(c.Region)) > 0:
		d.cause, d.change, d.fetch = LateFill, renewal, cmp.Or(d.fetch, &fetch{event: c.event})
	case c.taken != nil && c.taken.seq < c.seq:
		d.cause, d.change, d.fetch = LateFill, c.taken, cmp.Or(d.fetch, &fetch{event: c.event})
	case c.taken != nil && c.taken.seq < renewal.seq:
		d.cause, d.change = SetTaken, c.taken
	default:
		d.cause, d.change = EvictedTag, renewal
	}
	return d, true
}

// mostStamped is how many of a page's copies under stamped keys are kept among its other copies. A page can
// have thousands, so the older ones are only found by their key.
const mostStamped = 8

type copyPlace struct {
	key   rows.Key
	place string
}

func (l *rowHistory) setAsideStamped() {
	isStamped := func(c *rowCopy) bool { return c.Key.Space() == rows.StampSpace }
	if i := slices.IndexFunc(l.copies, isStamped); i >= 0 && len(l.copies)-i > mostStamped {
		if l.older == nil {
			l.older = map[copyPlace]*rowCopy{}
		}
		l.older[copyPlace{l.copies[i].Key, l.copies[i].Place}] = l.copies[i]
		l.copies = slices.Delete(l.copies, i, i+1)
	}
}

func describeTagCommand(e *event) (action, result string) {
	switch e.Verb {
	case calls.AddMembers:
		return "add the page to its rows' sets", ""
	case calls.TakeMembers:
		if !e.Answer.Found {
			result = "nothing there"
		}
		return "take the row's set", result
	case calls.Delete:
		return "delete the tag", ""
	case calls.Add:
		return "increment the tag", fmt.Sprint("now ", e.Answer.Value.Number)
	}
	return "read the tags", ""
}

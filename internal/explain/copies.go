package explain

// This file follows each copy of a row from its store to its removal.

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
)

// rowCopy is a copy of the row in some store.
type rowCopy struct {
	*event                     // the step that stored it
	call                *event // nil if the system put it there
	by                  *actorLog
	source              *fetch   // nil for a written value
	from                *rowCopy // the copy that it was replicated or restored from
	displaced           *event   // the eviction or crash that had made room for it
	hidden, shown, gone *event
	survived            []failedRemoval // the first few invalidations that failed to remove it
	tag                 *event          // the step that marked it as outdated
	taken               *event          // the step at which a writer took the page out of its row's set
	lostTag             *event          // the step at which the cache lost one of a page's tags
	local, buffer       bool
}

// claim links a command to the copy that it has just stored.
func (l *rowHistory) claim(e *event, t *actorLog) {
	c := l.copyAt(e)
	if c == nil || c.At != e.At || c.call != nil {
		return
	}
	if old := c.from; old != nil && old.Place == c.Place && old.gone != nil && old.gone.At == e.At && (e.Verb == calls.Outdate || e.Verb.Adds()) {
		// The command changed the copy in place, so its origin stays.
		c.event, c.call, c.by = old.event, old.call, old.by
		c.source, c.from = old.source, old.from
		c.survived, c.tag = old.survived, old.tag
		if c.tag == nil && e.Verb == calls.Outdate {
			c.tag = e
		}
		return
	}
	c.call, c.by, c.local = e, t, e.Local
	c.source, c.from, c.taken = nil, nil, l.takenSince(t)
	if t.fetched != nil && t.fetched.Answer.Value.Version == c.Value.Version {
		c.source = t.fetched
	}
	c.buffer = e.Local && len(t.events) > 1 && t.events[len(t.events)-2].What == history.Accepted
}

func (l *rowHistory) store(e *event) {
	c := &rowCopy{event: e, local: e.Local}
	if e.Why == history.OutOfReach {
		c.hidden = e
	}
	if n := len(l.removed); n > 0 && l.removed[n-1].movesTo(e) {
		old := l.removed[n-1]
		c.call, c.by, c.source, c.survived, c.local = old.call, old.by, old.source, old.survived, true
		l.copies, l.removed = append(l.copies, c), l.removed[:n-1]
		return
	}
	same := func(other *rowCopy) bool {
		return other.Value.Version == e.Value.Version && !other.local && other.Region == e.Region
	}
	for _, other := range l.removed {
		if same(other) {
			c.from = other
		}
		if other.Place == e.Place {
			c.displaced = nil
			if !byCommand(other.gone) {
				c.displaced = other.gone
			}
		}
	}
	if i := slices.IndexFunc(l.copies, same); i >= 0 && (c.from == nil || c.from.gone.At != e.At) {
		c.from = l.copies[i]
	}
	l.copies = append(l.copies, c)
	l.setAsideStamped()
}

// movesTo reports whether a step stores the copy that has just left a local tier or its disk.
func (c *rowCopy) movesTo(e *event) bool {
	return c.gone.Why == history.Moved && c.gone.At == e.At && c.Value.Version == e.Value.Version
}

func byCommand(removal *event) bool {
	return removal.Why == history.Deleted || removal.Why == history.Replaced
}

func (l *rowHistory) remove(e *event) {
	c := l.copyAt(e)
	if c == nil {
		return
	}
	c.gone = e
	delete(l.older, copyPlace{e.Key, e.Place})
	l.copies = slices.DeleteFunc(l.copies, func(other *rowCopy) bool { return other == c })
	l.removed = appendAtMost(l.removed, c, remembered)
	if c.buffer && !byCommand(e) {
		l.lose(l.db, l.place(c.Value.Version), e)
	}
}

func (l *rowHistory) copyAt(e *event) *rowCopy {
	for _, c := range l.copies {
		if c.Key == e.Key && c.Place == e.Place {
			return c
		}
	}
	return l.older[copyPlace{e.Key, e.Place}]
}

func (c *rowCopy) isHidden() bool {
	return c.hidden != nil && (c.shown == nil || c.shown.seq < c.hidden.seq)
}

// reach returns the last instant at which a read could find the copy, if nothing else happened to it.
func (c *rowCopy) reach() time.Duration {
	if c.isHidden() {
		return c.hidden.At
	}
	return c.Expires
}

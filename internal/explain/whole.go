package explain

// This file narrates every step of a short history of one row, as `verify` finds it.

import (
	"slices"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/rows"
)

// Harm is a kind of violation that a history is searched for.
type Harm uint8

// The harms, in the order of results.PropertyNames.
const (
	WrongCopy Harm = iota // left when the history is Over
	StaleRead
	LostWrite
)

// Tell narrates every step of a history that has no real times, and explains the first of the given violations
// that it shows. It judges by the steps alone. If it finds none, the story has no Cause.
func Tell(steps []history.Step, harms ...Harm) *results.Story {
	l := rowHistory{usual: &usualWrite{}}
	var actors actorLogs
	var told []*event
	var found [3]*finding
	for i, step := range steps {
		e := &event{step, 2 * i}
		switch step.What {
		case history.Ended:
			actors.end(step.Actor)
			continue
		case history.Over:
			found[WrongCopy] = l.wrongCopy(e)
			continue
		}
		t := l.add(e, &actors)
		if step.What == history.Answered && step.Op == rows.Read && found[StaleRead] == nil {
			found[StaleRead] = l.staleRead(e, t)
		}
		if matters(e, steps[i+1:]) {
			told = append(told, e)
		}
	}
	if i := slices.IndexFunc(l.writes, func(w *write) bool {
		return w.acknowledged() && (w.place > l.db || w.lostBy != nil && w.lostBy.What == history.Committed)
	}); i >= 0 {
		found[LostWrite] = lostWrite(l.writes[i])
	}
	for _, harm := range harms {
		if f := found[harm]; f != nil {
			titles := [...]string{"All is quiet, and a cache differs from the database", "A read is stale", "An acknowledged write is lost"}
			f.settle()
			return f.tell(newNarrator(&l, append(told, f.wrong), false), titles[harm])
		}
	}
	return &results.Story{Title: "Nothing goes wrong", Steps: newNarrator(&l, told, false).steps(nil)}
}

// matters reports whether an event is worth a line of its own. A command's line already covers what it stores and
// removes, and an actor's first call covers its start.
func matters(e *event, next []history.Step) bool {
	switch e.What {
	case history.Stored:
		return e.Why == history.AtStart || e.Why == history.Failover
	case history.Hidden:
		return false
	case history.Began:
		return len(next) == 0 || next[0].At != e.At
	}
	return !byCommand(e)
}

func (l *rowHistory) wrongCopy(end *event) *finding {
	for _, c := range l.copies {
		place := l.place(c.Value.Version)
		if c.buffer || c.isHidden() || place == l.db {
			continue
		}
		if place < l.db {
			return l.staleCopy(c, end, false)
		}
		last := &event{c.Step, end.seq}
		last.What, last.At = end.What, end.At
		return &finding{diagnosis: blameLoss(l.writeOf(c.Value.Version)), old: c.Value.Version, wrong: last}
	}
	return nil
}

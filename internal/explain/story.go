package explain

// This file picks the events that make a story.

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/rows"
)

// finding is something that went wrong, with the events that led to it.
type finding struct {
	diagnosis
	old    rows.Version
	wrong  *event
	events []*event
	ending *event // the command that ended a window
}

// staleRead judges an answered read. It returns nil if the read was fresh.
func (l *rowHistory) staleRead(answer *event, t *actorLog) *finding {
	value, isRow := answer.shows()
	if !isRow {
		return nil
	}
	w := l.firstNewerWrite(value.Version)
	if w == nil || w.done > answer.Arrived {
		return nil
	}
	f := &finding{diagnosis: blameFetch(t.fetched, w), old: value.Version, wrong: answer}
	began := &event{answer.Step, answer.seq - 1}
	began.What, began.At = history.Began, answer.Arrived
	if len(t.events) > 0 {
		began.seq = t.events[0].seq - 1
	}
	f.events = append(slices.Clone(t.events), began)
	f.addFetch(t.fetched)
	return f
}

// staleCopy judges a copy at its end. It returns nil if the copy was not outdated.
func (l *rowHistory) staleCopy(c *rowCopy, end *event, served bool) *finding {
	w := l.firstNewerWrite(c.Value.Version)
	if w == nil {
		return nil
	}
	last := &event{c.Step, end.seq}
	last.What, last.At, last.Why = end.What, end.At, end.Why
	if end.What == history.Removed && end.Expires < end.At {
		last.At, last.Why = end.Expires, history.Expired
	}
	f := &finding{diagnosis: blameCopy(c, w, c.Shared, end), old: c.Value.Version, wrong: last, events: []*event{last}}
	if c.isHidden() && !served {
		f.events, f.wrong = nil, c.hidden
	}
	f.addCopy(c)
	return f
}

func lostWrite(w *write) *finding {
	return &finding{diagnosis: blameLoss(w), old: w.name, wrong: w.lostBy, events: []*event{w.lostBy}}
}

// settle repeats a provisional diagnosis, once the writer has ended or the history is over.
func (f *finding) settle() {
	if f.open {
		f.diagnosis = blameOrder(f.diagnosis)
	}
}

// story tells the finding with the steps that led to it.
func (f *finding) story(l *rowHistory, title string) *results.Story {
	f.addWrite(f.missed)
	if f.later != nil && f.later != f.missed {
		f.addWrite(f.later)
	}
	f.events = append(f.events, f.change, f.lock, f.ending)
	if f.cause == OutOfOrder {
		f.events = append(f.events, f.missed.lostBy)
	}
	if f.cause == EvictedTag {
		f.events = append(f.events, cmp.Or(f.copy.lostTag, l.lostTag))
	}
	return f.tell(newNarrator(l, f.events, true), title)
}

func (f *finding) addWrite(w *write) {
	for _, t := range w.logs {
		if f.concerns(w, t) {
			f.events = append(f.events, t.events...)
		}
	}
	for _, t := range w.told {
		if f.copy != nil && len(t.events) > 0 && t.events[0].Place == f.copy.Place {
			f.events = append(f.events, t.events...)
		}
	}
}

func (f *finding) addFetch(from *fetch) {
	switch {
	case from == nil:
	case from.copy != nil:
		f.addCopy(from.copy)
	case from.leader != nil:
		f.events = append(f.events, from.leader.events...)
		f.addFetch(from.led)
	}
}

func (f *finding) addCopy(c *rowCopy) {
	if c.by != nil {
		f.events = append(f.events, c.by.events...)
	}
	if c.call == nil {
		f.events = append(f.events, c.event)
	}
	if c.hidden != c.event {
		f.events = append(f.events, c.hidden)
	}
	f.events = append(f.events, c.shown, c.tag)
	if c.displaced != nil && c.displaced.seq > f.missed.ordered.seq {
		f.events = append(f.events, c.displaced)
	}
	f.addFetch(c.source)
	if c.from != nil {
		f.addCopy(c.from)
	}
}

func (f *finding) tell(n *narrator, title string) *results.Story {
	steps := n.steps(f.wrong)
	return &results.Story{Title: title, Cause: string(f.cause), Summary: n.summary(f), Steps: steps}
}

// Instant writes a time of a story, to the microsecond.
func Instant(seconds float64) string { return fmt.Sprintf("%.6f s", seconds) }

// length writes a span to three or four digits.
func length(span time.Duration) string {
	unit := time.Duration(1)
	for span/unit >= 1000 && unit < time.Second {
		unit *= 10
	}
	return span.Round(unit).String()
}

package race

// This file makes sure that a violation is real: that it happens again, and that no late work would have fixed it.

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/results"
)

// confirm repeats a schedule that did harm, unless it shows nothing new, and keeps what happens again.
func (q *search) confirm(first *outcome) {
	isNew := func(o *outcome, harm explain.Harm) bool {
		story, known := o.tell(harm), q.stories[harm]
		i := slices.IndexFunc(q.races, func(r Race) bool { return r.Cause == story.Cause })
		if known != nil && q.misleads(explain.Cause(story.Cause)) {
			return false
		}
		return known == nil || i < 0 || !slices.Contains(q.races[i].Breaks, results.PropertyNames[harm]) || o.Cost <= q.races[i].Schedule.Cost && len(story.Steps) < len(known.Steps)
	}
	found := first.judge()
	if (!found[explain.WrongCopy] || !isNew(first, explain.WrongCopy)) && (!found[explain.StaleRead] || !isNew(first, explain.StaleRead)) {
		return
	}
	schedule := first.Schedule
	schedule.Moves = first.moves
	var settle time.Duration
	if found[explain.WrongCopy] && q.stories[explain.WrongCopy] == nil {
		settle = q.Settle // the verdict rests on this one
	}
	for range 2 {
		o := q.play(schedule, settle)
		if q.watched = q.watched || settle > 0; o.late && !o.faulty() {
			q.awaitLateWork(time.Now().Add(-settle))
			return
		}
		again := o.judge()
		if settle > 0 && !again[explain.WrongCopy] && !o.strayed && found[explain.StaleRead] && !again[explain.StaleRead] {
			// Time alone has fixed the cache, as when a copy in the process expires. The read before that was still stale.
			o, found[explain.WrongCopy] = q.play(schedule, 0), false
			again = o.judge()
		}
		kept := false
		for harm := range again {
			if again[harm] && found[harm] && !o.timedOut {
				q.keep(o, explain.Harm(harm))
				kept = true
			}
		}
		if kept || o.late {
			return
		}
	}
	q.unrepeated++
}

// misleads reports whether a cause is at odds with what a write does when it runs alone. Its story then tells a known race in another way.
func (q *search) misleads(cause explain.Cause) bool {
	switch cause {
	case explain.LateFill:
		return !slices.ContainsFunc(q.write.done, (*op).Changed)
	case explain.Expiry:
		return len(q.changes(q.write)) > 0
	}
	return cause == explain.Unexplained
}

func (q *search) keep(o *outcome, harm explain.Harm) {
	story, property := o.tell(harm), results.PropertyNames[harm]
	if known := q.stories[harm]; known == nil || len(story.Steps) < len(known.Steps) {
		q.stories[harm] = story
	}
	if q.broken() && q.brokenAt.IsZero() {
		q.brokenAt = time.Now()
	}
	i := slices.IndexFunc(q.races, func(r Race) bool { return r.Cause == story.Cause })
	if i < 0 {
		q.Progress("found a race: " + story.Cause)
		i, q.races = len(q.races), append(q.races, Race{Fix: q.fix(explain.Cause(story.Cause))})
	}
	race := &q.races[i]
	if !slices.Contains(race.Breaks, property) {
		race.Breaks = append(race.Breaks, property)
		slices.Sort(race.Breaks)
	}
	// A copy that stays is the worse harm, so its story stands for the race.
	if race.Steps == nil || race.Breaks[0] == property && (race.Title != story.Title || len(story.Steps) < len(race.Steps)) {
		race.Story, race.Schedule = *story, o.Schedule
	}
}

// watch looks out for work that comes later than expected. The writes of the search so far cover every delay up to its length.
func (q *search) watch() (late bool) {
	q.watched = true
	if at := q.lastWork(); !at.IsZero() {
		q.awaitLateWork(at)
	}
	return q.late
}

// lastWork waits for --settle, and returns when the service last changed the row's keys in that time.
func (q *search) lastWork() (at time.Time) {
	for _, o := range q.idle(q.Settle) {
		if !q.noise[o.signature] && !q.beside[o.signature] && o.touches(q.read) && (o.Changed() || o.deletes()) {
			at = o.Arrived
		}
	}
	return at
}

// awaitLateWork lets late work come to an end, and raises --settle to cover it.
func (q *search) awaitLateWork(last time.Time) {
	q.late = true
	for at := q.lastWork(); !at.IsZero() && time.Since(q.lastWrite) < q.Budget; at = q.lastWork() {
		last = at
	}
	q.Settle = max(q.Settle, (last.Sub(q.lastWrite)*5/4 + 200*time.Millisecond).Round(100*time.Millisecond))
}

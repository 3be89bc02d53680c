package race

// This file tries the schedules in order, and repeats those that go wrong.

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/results"
)

// The casts: who takes part in a schedule.
const (
	pairs     = iota // a reader with a writer, or two writers
	lateRead         // a reader, a writer, and a reader that begins after the write
	allThree         // a reader and two writers
	castCount = iota
)

// round is the schedules of a cast that have so many interruptions.
type round struct{ cast, cost int }

// The first rounds find the common races. The large ones are cut short by the budget, and the last ones sooner.
var (
	firstRounds = []round{{pairs, 0}, {pairs, 1}}
	nextRounds  = []round{{lateRead, 0}, {lateRead, 1}, {pairs, 2}}
	largeRounds = []round{{allThree, 0}, {allThree, 1}}
	lastRounds  = []round{{lateRead, 2}, {allThree, 2}}
)

const (
	mostTries = 4               // of a schedule that does not go as planned
	overtime  = 6               // times the budget, after which a search gives up
	lookOn    = 6 * time.Second // for other races, once both properties are broken
)

// search is one pass through the rounds.
type search struct {
	*session
	began    time.Time
	queues   map[round][]Schedule
	tried    map[round]int
	total    int
	races    []Race
	stories  [2]*results.Story // the shortest of each harm
	brokenAt time.Time
	watched  bool // the service has been watched for late work since the search began

	strayed, timedOut, blind, unwritten, unrepeated int
	shared                                          [castCount]bool
	overlap, late, gaveUp, changed                  bool
}

// search searches, and begins again with a longer --settle if the service turns out to work for longer.
func (s *session) search() *Result {
	const mostPasses = 3
	for pass := 1; ; pass++ {
		began := time.Now()
		s.survey()
		q := &search{session: s, began: began, queues: map[round][]Schedule{}, tried: map[round]int{}}
		if s.Saved != nil {
			q.replay()
		} else {
			q.explore()
		}
		if !q.late || pass == mostPasses {
			return q.result()
		}
		s.Progress("the service works in the background for longer than --settle; beginning again with " + s.Settle.String())
	}
}

func (q *search) explore() {
	reader, writer, second := aReader, aWriter, aWriter
	twoInstances := len(q.Reads) > 1 || len(q.Writes) > 1
	if twoInstances {
		writer.Instance = 1
	}
	casts := [castCount][][]Client{
		pairs:    {{reader, writer}, {second, writer}},
		lateRead: {{reader, writer, {Role: history.Reader, Late: true}}},
		allThree: {{reader, writer, second}},
	}
	if twoInstances {
		casts[pairs] = append(casts[pairs], []Client{{Role: history.Reader, Instance: 1}, second})
	}
	for cast, all := range casts {
		for _, clients := range all {
			q.queues[round{cast, 0}] = append(q.queues[round{cast, 0}], Schedule{Clients: clients}, Schedule{Clients: clients, Filled: true})
		}
	}
	q.gaveUp = !q.work(firstRounds, overtime*q.Budget)
	if q.broken() && len(q.Faults) == 0 || !q.watched && q.watch() {
		return
	}
	if q.broken() { // a fault's own race needs an interruption too
		q.work([]round{{pairs, 2}}, q.Budget)
		return
	}
	q.gaveUp = !q.work(nextRounds, overtime*q.Budget) || q.gaveUp
	q.work(largeRounds, q.Budget)
	q.work(lastRounds, q.Budget/2)
	if !q.broken() && !q.late {
		q.watch()
	}
}

// replay runs the saved schedules. If the service's commands have changed, the same moves would mean something else,
// so it tries all schedules of the same clients with as many interruptions.
func (q *search) replay() {
	for _, saved := range q.Saved {
		if o := q.try(saved); !o.strayed || q.broken() {
			continue
		}
		q.strayed, q.changed = q.strayed-1, true
		clear(q.queues)
		q.queues[round{pairs, 0}] = []Schedule{{Filled: saved.Filled, Clients: saved.Clients}}
		q.gaveUp = !q.work([]round{{pairs, 0}, {pairs, 1}, {pairs, 2}}[:saved.Cost+1], overtime*q.Budget) || q.gaveUp
	}
}

func (q *search) broken() bool { return q.stories[0] != nil && q.stories[1] != nil }

// work tries the schedules of some rounds, and reports false if the time ran out.
func (q *search) work(rounds []round, limit time.Duration) bool {
	for _, r := range rounds {
		for len(q.queues[r]) > 0 {
			if q.late || q.broken() && (r.cast != pairs || time.Since(q.brokenAt) > lookOn) {
				return true
			}
			if time.Since(q.began) > limit {
				return false
			}
			o := q.try(q.queues[r][0])
			q.queues[r], q.tried[r], q.shared[r.cast] = q.queues[r][1:], q.tried[r]+1, q.shared[r.cast] || o.shared
			if o.strayed {
				continue
			}
			for _, next := range o.branches() {
				if to := (round{r.cast, next.Cost}); next.Cost <= 2 {
					q.queues[to] = append(q.queues[to], next)
				}
			}
		}
	}
	return true
}

// try plays a schedule until it goes as planned, and looks into any harm that it does.
func (q *search) try(schedule Schedule) (o *outcome) {
	q.total++
	for range mostTries {
		o = q.play(schedule, 0)
		q.overlap = q.overlap || o.overlap
		if o.judge() != (harms{}) && !o.timedOut {
			q.confirm(o)
		}
		if o.sound() || q.late {
			break
		}
	}
	switch {
	case o.timedOut:
		q.timedOut++
	case o.strayed:
		q.strayed++
	case o.blind():
		q.blind++
	case o.lastWriter() == nil && !o.faulty():
		q.unwritten++
	}
	return o
}

// confirm repeats a schedule that did harm, unless it shows nothing new, and keeps what happens again.
func (q *search) confirm(first *outcome) {
	news := func(o *outcome, harm explain.Harm) bool {
		story, known := o.tell(harm), q.stories[harm]
		i := slices.IndexFunc(q.races, func(r Race) bool { return r.Cause == story.Cause })
		if i < 0 && known != nil && len(q.rows) > 0 && !slices.ContainsFunc(q.write.done, (*op).Changed) && story.Cause == string(explain.LateFill) {
			return false // no write touches the row's key, so it makes no difference when the fill comes
		}
		return known == nil || i < 0 || !slices.Contains(q.races[i].Breaks, results.PropertyNames[harm]) || o.Cost <= q.races[i].Schedule.Cost && len(story.Steps) < len(known.Steps)
	}
	found := first.judge()
	if (!found[explain.WrongCopy] || !news(first, explain.WrongCopy)) && (!found[explain.StaleRead] || !news(first, explain.StaleRead)) {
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
			q.outwait(time.Now().Add(-settle))
			return
		}
		again := o.judge()
		if settle > 0 && !again[explain.WrongCopy] && !o.strayed && found[explain.StaleRead] && !again[explain.StaleRead] {
			// Time alone has mended the cache, as when a copy in the process expires. The read before that was still stale.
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
	// A copy that stays is the graver harm, so its story stands for the race.
	if race.Steps == nil || race.Breaks[0] == property && (race.Title != story.Title || len(story.Steps) < len(race.Steps)) {
		race.Story, race.Schedule = *story, o.Schedule
	}
}

// watch looks out for work that comes later than expected. The writes of the search so far cover every delay up to its length.
func (q *search) watch() (late bool) {
	q.watched = true
	if at := q.lastWork(); !at.IsZero() {
		q.outwait(at)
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

// outwait lets late work come to an end, and raises --settle to cover it.
func (q *search) outwait(last time.Time) {
	q.late = true
	for at := q.lastWork(); !at.IsZero() && time.Since(q.lastWrite) < q.Budget; at = q.lastWork() {
		last = at
	}
	q.Settle = max(q.Settle, (last.Sub(q.lastWrite)*5/4 + 200*time.Millisecond).Round(100*time.Millisecond))
}

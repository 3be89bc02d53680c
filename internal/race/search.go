package race

// This file tries the schedules in order.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/results"
)

// The groups of requests that take part in a schedule.
const (
	pairs      = iota // a reader with a writer, or two writers
	lateRead          // a reader, a writer, and a reader that begins after the write
	allThree          // a reader and two writers
	groupCount = iota
)

// round is the schedules of a group that have so many interruptions.
type round struct{ group, cost int }

// The first rounds find the common races. The large ones are cut short by the budget, and the last ones sooner.
var (
	firstRounds = []round{{pairs, 0}, {pairs, 1}}
	nextRounds  = []round{{lateRead, 0}, {lateRead, 1}, {pairs, 2}}
	largeRounds = []round{{allThree, 0}, {allThree, 1}, {lateRead, 2}}
	lastRounds  = []round{{allThree, 2}}
)

const (
	mostTries = 4               // of a schedule that does not go as planned
	overtime  = 6               // times the budget, after which a search gives up
	extraTime = 6 * time.Second // to look for other races, once both properties are broken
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
	shared                                          [groupCount]bool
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
	if q.twoInstances() {
		writer.Instance = 1
	}
	groups := [groupCount][][]Client{
		pairs:    {{reader, writer}, {second, writer}},
		lateRead: {{reader, writer, {Role: history.Reader, Late: true}}},
		allThree: {{reader, writer, second}},
	}
	if q.twoInstances() {
		groups[pairs] = append(groups[pairs], []Client{{Role: history.Reader, Instance: 1}, second})
	}
	for group, all := range groups {
		for _, clients := range all {
			q.queues[round{group, 0}] = append(q.queues[round{group, 0}], Schedule{Clients: clients}, Schedule{Clients: clients, Filled: true})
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
			if q.late || q.unrepeated > mostTries || q.broken() && (r.group != pairs || time.Since(q.brokenAt) > extraTime) {
				return true
			}
			if time.Since(q.began) > limit {
				return false
			}
			o := q.try(q.queues[r][0])
			q.queues[r], q.tried[r], q.shared[r.group] = q.queues[r][1:], q.tried[r]+1, q.shared[r.group] || o.shared
			if o.strayed {
				continue
			}
			for _, next := range o.branches() {
				if to := (round{r.group, next.Cost}); next.Cost <= 2 {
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

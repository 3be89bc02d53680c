package race

// This file says what a search has shown, and what it has not.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/verify"
)

func (q *search) result() *Result {
	r := &Result{Schedules: q.total, Races: append([]Race{}, q.races...), Fault: string(verify.Join(q.Faults...)), Bounds: strings.Join(q.bounds(), results.BoundSeparator)}
	if pattern := q.pattern(); pattern != "" {
		r.BehavesLike = &pattern
		if len(q.races) > 0 {
			r.Run = q.runCommand(pattern)
		}
	}
	for harm, finding := range r.Findings() {
		switch doubt := q.doubt(); {
		case q.stories[harm] != nil:
			*finding = results.Finding{Verdict: results.Broken, Story: q.stories[harm]}
		case doubt != "":
			*finding = results.Finding{Verdict: results.Unknown, Reason: doubt}
		default:
			finding.Verdict = results.Holds
		}
	}
	return r
}

// doubt returns why a property that was not broken may still not hold, or "".
func (q *search) doubt() string {
	const secondInstance = "Start a second instance, and give --read and --write once for each"
	switch {
	case q.inProcess:
		return "some reads are answered without Redis, from a cache inside the process, which could be neither emptied nor held. Turn it off to check the rest"
	case q.shared[pairs]:
		return "requests share one connection to Redis, so a held command holds the rest and some orders could not be tried. " + secondInstance
	case !q.overlap && q.Saved == nil && len(q.Reads)+len(q.Writes) < 4:
		return "no request got anywhere while another was held: the service has one worker, one connection or one lock for all. " + secondInstance
	case q.late:
		return fmt.Sprintf("the service kept changing the cache more than %s after a write. Raise --settle, and let nothing else use the row", q.Settle)
	case q.gaveUp:
		return fmt.Sprintf("the search stopped after %s. Raise --budget", overtime*q.Budget)
	case q.unrepeated > 0:
		return fmt.Sprintf("a stale value was seen in %d of the schedules and not when they were repeated, so something that Redis does not show decides it", q.unrepeated)
	case q.timedOut > 0:
		return fmt.Sprintf("in %d of the schedules the service gave up on a command that was held. Raise its Redis timeout", q.timedOut)
	case q.blind > 0:
		return fmt.Sprintf("after %d of the schedules a read through the cache showed no value at all", q.blind)
	case q.unwritten > q.total/2:
		return fmt.Sprintf("in %d of the schedules no write reached the database. Check for a rate limit, or for writes that are put off", q.unwritten)
	case q.strayed > 0:
		return fmt.Sprintf("%d of the schedules could not be followed, because the service sends different commands from one time to the next", q.strayed)
	}
	return ""
}

func (q *search) bounds() []string {
	instances := "one instance"
	if q.twoInstances() {
		instances = "two instances"
	}
	all := []string{"two or three requests to one row on " + instances + ", interrupted up to twice at their Redis commands"}
	switch {
	case q.changed:
		all = []string{"the service's commands have changed, so the requests of the saved schedules were tried in every order with as many interruptions"}
	case q.Saved != nil:
		all = []string{"only the saved schedules were tried"}
	case !q.broken():
		all = slices.Concat(all, q.cutShort(largeRounds[:2], "a reader, two writers and up to one interruption"),
			q.cutShort(largeRounds[2:], "two readers, a writer and two interruptions"), q.cutShort(lastRounds, "a reader, two writers and two interruptions"))
	}
	if !q.shared[pairs] && (q.shared[lateRead] || q.shared[allThree]) {
		all = append(all, "two requests to the same instance share its connection, and their commands kept their order")
	}
	if len(q.Faults) > 0 {
		return append(all, "a schedule has one fault, which counts as an interruption", "apart from that, no ttl, lock or timeout runs out during the requests")
	}
	return append(all, "nothing fails, and no ttl, lock or timeout runs out during the requests")
}

// cutShort returns the bound that the budget has put on some rounds, if any.
func (q *search) cutShort(rounds []round, what string) []string {
	tried, left := 0, 0
	for _, r := range rounds {
		tried, left = tried+q.tried[r], left+len(q.queues[r])
	}
	if left == 0 {
		return nil
	}
	return []string{fmt.Sprintf("of the schedules with %s, %d were tried and at least %d were left for a longer --budget", what, tried, left)}
}

package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
)

// narrator turns events into words. It numbers actors and versions as they appear in its story.
type narrator struct {
	*rowHistory
	events []*event
	timed  bool
	actors []history.Actor
	oldest int            // the place that is called v1
	extra  []rows.Version // writes without a place, which are numbered after all that have one
	newest int
}

func newNarrator(l *rowHistory, events []*event, timed bool) *narrator {
	events = slices.DeleteFunc(slices.Clone(events), func(e *event) bool {
		return e == nil || e.What == history.Called && e.Local && e.Verb == calls.Get && e.Kind == calls.KindCommand && e.Actor.Role == history.Writer // a writer's own bookkeeping
	})
	slices.SortFunc(events, func(a, b *event) int { return cmp.Or(cmp.Compare(a.At, b.At), a.seq-b.seq) })
	n := &narrator{rowHistory: l, events: withoutRepeats(slices.Compact(events)), timed: timed, oldest: unordered}
	for _, e := range n.events {
		if e.Actor.ID != 0 {
			n.name(e.Actor)
		}
		if value, ok := e.shows(); ok && l.place(value.Version) != unordered {
			n.oldest, n.newest = min(n.oldest, l.place(value.Version)), max(n.newest, l.place(value.Version))
		}
	}
	if !timed || n.oldest == unordered {
		n.oldest = l.zero
	}
	return n
}

// withoutRepeats keeps only the first and the last of the tries that an actor makes in vain while it polls.
func withoutRepeats(events []*event) (kept []*event) {
	for i, e := range events {
		same := func(other *event) bool {
			return other.What == history.Called && other.Actor == e.Actor && other.Kind == e.Kind && other.Verb == e.Verb && other.Key == e.Key &&
				other.Place == e.Place && !other.Answer.Done && other.Answer.Err == 0 && (isLockTry(other) || other.Kind == calls.KindCommand && other.Verb.Reads() && !other.Answer.Found)
		}
		if !same(e) || !slices.ContainsFunc(events[:i], same) || !slices.ContainsFunc(events[i+1:], same) {
			kept = append(kept, e)
		}
	}
	return kept
}

// shows returns the value of the row that an event is about.
func (e *event) shows() (rows.Value, bool) {
	switch {
	case !e.Key.Space().Readable(), e.What == history.Delayed, e.What == history.Dropped:
		return rows.Value{}, false
	case e.What == history.Answered && e.Op == rows.Read, e.What == history.Called && (e.Kind.ReadsRows() || e.Kind == calls.KindAwait):
		return e.Answer.Value, e.Answer.Err == 0 && (e.Answer.Value.Size() > 0 || e.Answer.Value.Absent()) && !e.Answer.Value.Source().Guessed()
	case e.What != history.Called:
		return e.Value, e.Value != rows.Value{}
	case e.Kind.IsCommand() && e.Verb.Reads():
		return e.Answer.Value, e.Answer.Found
	case e.Kind.EndsTransaction(), e.Kind.Class() == calls.Post, e.Kind.Class() == calls.Local:
		return e.Value, false
	default:
		return e.Value, e.Value != rows.Value{}
	}
}

var jobVerbs = map[calls.Kind]string{
	calls.KindSpawn: "schedules", calls.KindBroadcast: "broadcasts", calls.KindRelay: "relays", calls.KindPublish: "publishes",
	calls.KindTellRegions: "sends to the other regions", calls.KindAfterReplication: "asks for, after replication",
}

func startsJob(e *event) bool {
	return e.What == history.Called && e.Kind.StartsJob()
}

func (n *narrator) name(actor history.Actor) string {
	if actor.ID == 0 {
		return ""
	}
	if !slices.ContainsFunc(n.actors, func(a history.Actor) bool { return a.ID == actor.ID }) {
		n.actors = append(n.actors, actor)
	}
	peers := slices.DeleteFunc(slices.Clone(n.actors), func(a history.Actor) bool { return a.Role != actor.Role || a.Region != actor.Region })
	if len(peers) == 1 {
		return history.InRegion(actor.Region, actor.Role)
	}
	return fmt.Sprint(history.InRegion(actor.Region, actor.Role), " ", 1+slices.IndexFunc(peers, func(a history.Actor) bool { return a.ID == actor.ID }))
}

func (n *narrator) label(version rows.Version) string {
	place := n.place(version)
	if place == unordered {
		if !slices.Contains(n.extra, version) {
			n.extra = append(n.extra, version)
		}
		place = max(n.newest, n.oldest) + 1 + slices.Index(n.extra, version)
	}
	return fmt.Sprint("v", place-n.oldest+1)
}

func (n *narrator) value(v rows.Value) string {
	text := n.label(v.Version)
	switch {
	case v.Has(rows.Failed):
		return "a cached error"
	case v.Absent():
		text += " (no such row)"
	case v.Has(rows.Outdated):
		text += " (tagged)"
	}
	return text
}

// steps tells every event, and marks one as the harm.
func (n *narrator) steps(wrong *event) []results.Step {
	all := []results.Step{}
	for _, e := range n.events {
		step := results.Step{Who: n.name(e.Actor), Place: e.Place, Wrong: e == wrong}
		step.Action, step.Result = n.describe(e)
		if step.Action == "" {
			continue
		}
		if e.Key.Space() == rows.CopySpace && e.Key.Renamed() == e.Key.Row() {
			step.Action += " (new key)"
		}
		if step.Wrong && e.What == history.Answered {
			step.Result += ", stale"
		}
		if step.Who == "" && step.Place == "" {
			continue
		}
		if n.timed {
			step.At = new(e.At.Seconds())
		}
		all = append(all, step)
	}
	return all
}

func (n *narrator) describe(e *event) (action, result string) {
	shown := ""
	if value, ok := e.shows(); ok {
		shown = n.value(value)
	}
	switch e.What {
	case history.Began:
		if e.Actor.Role == history.Reader {
			return "begins", ""
		}
	case history.Called:
		action, result = describeCall(e, shown)
		if e.Answer.Err != 0 {
			result = e.Answer.Err.Error()
		}
		return action, result
	case history.Answered:
		return describeAnswer(e, shown)
	case history.Committed:
		if e.Actor.ID == 0 {
			return "commits " + shown, "unseen by the service"
		}
		if e.List {
			return "commit " + shown, "a row joins or leaves the list"
		}
		return "commit " + shown, ""
	case history.Stored:
		if e.Why == history.AtStart {
			return "holds " + shown, ""
		}
		if e.Why == history.Failover {
			return "goes back to " + shown, e.Why
		}
		return "receives " + shown, ""
	case history.Removed:
		if e.Key.Space() == rows.TagSpace {
			return "loses a tag of the page", e.Why
		}
		if e.Key.Space() == rows.LockSpace && e.Value.Number != 0 {
			return "drops the lock", e.Why
		}
		if !e.Key.Space().Readable() || shown == "" {
			return e.Why, ""
		}
		return "drops " + shown, e.Why
	case history.Aged:
		return "holds " + shown, "past its logical expiry"
	case history.Delayed, history.Dropped:
		return describeDelayOrLoss(e)
	case history.Hidden:
		return "goes out of reach", "with " + shown
	case history.Shown:
		return "is back in reach", "with " + shown
	case history.Over:
		if n.timed && e.Expires < units.Never {
			return "still holds " + shown, "until " + Instant(e.Expires.Seconds())
		}
		return "still holds " + shown, ""
	}
	return "", ""
}

func describeDelayOrLoss(e *event) (action, result string) {
	switch {
	case isLateCommand(e):
		return "sends " + e.Verb.String(), "times out on its way"
	case e.What == history.Delayed:
		return "is held up", ""
	case e.Kind == calls.KindTellRegions:
		return "message is lost", "to " + e.Region
	case e.Kind == calls.KindBroadcast:
		return "broadcast is lost", fmt.Sprint("to instance ", e.To)
	}
	return "is lost", e.Why
}

func describeAnswer(e *event, shown string) (action, result string) {
	switch {
	case e.Answer.Err == calls.ErrSoldOut:
		return "answers", "sold out"
	case e.Answer.Err != 0:
		return "fails", cmp.Or(e.Why, e.Answer.Err.Error())
	case e.Op != rows.Read:
		return "acknowledges " + shown, ""
	case shown == "" && e.Answer.Value.Absent():
		return "returns", "not found"
	}
	return "returns", cmp.Or(shown, "a default")
}

func describeCall(e *event, shown string) (action, result string) {
	switch {
	case isTagCommand(e):
		return describeTagCommand(e)
	case e.Key == e.Key.Marker():
		return describeMarker(e)
	case e.Kind == calls.KindReadVersion:
		return "read the version", shown
	case e.Kind.ReadsRows():
		return "read", shown
	case e.Kind == calls.KindFillRows:
		return "set block with " + shown, ""
	case e.Kind.IsCommand():
		return describeCommand(e, shown)
	case e.Kind == calls.KindAwait && shown == "":
		return "is woken", ""
	case e.Kind == calls.KindAwait:
		return "shares a load", shown
	case startsJob(e):
		return jobVerbs[e.Kind], e.Why
	}
	actions := map[calls.Kind]string{calls.KindBegin: "write " + shown + ", uncommitted", calls.KindRollback: "roll back", calls.KindJournal: "append"}
	return strings.TrimSpace(cmp.Or(actions[e.Kind], "commit "+shown)), ""
}

func describeCommand(e *event, shown string) (action, result string) {
	either := func(done, otherwise string) string {
		if e.Answer.Done {
			return done
		}
		return otherwise
	}
	action = cmp.Or(e.Why, e.Verb.String())
	switch {
	case e.Key.Space() == rows.LockSpace && e.Verb == calls.SetIfAbsent:
		return cmp.Or(e.Why, "lock"), either("granted", "held by another")
	case e.Verb == calls.GetOrLease || e.Verb == calls.Lease:
		return action, cmp.Or(shown, "miss") + either(", lease granted", "")
	case e.Verb.Reads() && e.Answer.Found:
		return action, cmp.Or(shown, "found")
	case e.Verb.Reads():
		return action, "miss"
	case e.Verb == calls.HoldOff:
		return "delete, and leave a tombstone", ""
	case e.Verb.Removes():
		return action, either("", "nothing there")
	}
	return strings.TrimSpace(action + " " + shown), either("", "refused")
}

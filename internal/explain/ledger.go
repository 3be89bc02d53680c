// Package explain works out from a history why a read was stale or a write lost, and tells it.
// It sees only steps, so it serves every runtime and never knows a pattern's name.
package explain

import (
	"math"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/tape"
	"github.com/cachedrill/cachedrill/rows"
)

// event is a step with its place in the history.
type event struct {
	history.Step
	seq int
}

// trail is what one actor did to one row.
type trail struct {
	actor   history.Actor
	row     rows.Key
	next    *trail // of the same actor
	ended   bool
	events  []*event
	few     [4]*event // room for those of most trails
	fetched *fetch    // where it last got the row from
	serves  *write    // the write that it carries out or follows up
}

// fetch is a call that gave an actor a value.
type fetch struct {
	*event
	by     *trail
	copy   *replica // that it found, or
	leader *trail   // whose answer it shared; neither for a query
	led    *fetch   // where the leader had got it
}

// replica is a copy of the row in some store.
type replica struct {
	*event                       // that stored it
	call                  *event // nil if the system put it there
	by                    *trail
	source                *fetch   // nil for a written value
	from                  *replica // that the system copied
	displaced             *event   // the eviction or crash that had made room for it
	hidden, shown, gone   *event
	local, buffer, tagged bool
}

// write is one write, from its start.
type write struct {
	name               rows.Version // uncommitted
	version            rows.Version // once committed
	place              int          // in the row's order, from 1
	ordered, committed *event
	answered           *event
	done               time.Duration
	habit              *habit
	trails             []*trail // the writer's, then those of the jobs that follow it up
	told               []*trail // of the jobs that tell other instances
	fate               *event   // how it came to be lost
}

// habit is what the acknowledged writes of a kind of data were seen to do. It tells what one that
// was cut short left undone.
type habit struct{ seen, changesCache bool }

// errand is a job that an actor has asked for.
type errand struct {
	by     uint32
	job    string
	serves *write
}

// ledger follows one row: where each of its copies came from, and what each write did. All else
// is left to the garbage collector, so a hot row takes little memory.
type ledger struct {
	habit   *habit
	open    []*write // without a place
	writes  []*write // in order
	places  int
	db      int // the place of what the database holds
	zero    int // the place that version 0 stands for
	copies  []*replica
	removed []*replica // the last few
	errands []errand
	notices []errand // the last few that went to every instance

	wanted  []time.Duration // when the writes that must not be forgotten are done
	pruneAt int
}

const (
	unordered   = math.MaxInt // the place of a write that has none
	remembered  = 8           // removed copies, and the trails of a write
	longTrail   = 32
	mostNotices = 64
	mostOpen    = 4096 // open writes, and errands
)

// add takes the row's next event, and returns the trail that it belongs to.
func (l *ledger) add(e *event, actors *cast) *trail {
	t := actors.trail(e)
	switch e.What {
	case history.Began:
		l.begin(e, t)
	case history.Called:
		l.call(e, t, actors)
	case history.Accepted, history.Committed:
		l.order(e, t)
	case history.Answered:
		l.answer(e, t)
	case history.Stored:
		l.store(e)
	case history.Removed:
		l.remove(e)
	case history.Hidden:
		if c := l.copyAt(e); c != nil && !c.isHidden() {
			c.hidden = e
		}
	case history.Shown:
		if c := l.copyAt(e); c != nil && c.isHidden() {
			c.shown = e
		}
	}
	return t
}

// note adds an event to a trail. A long poll keeps its first and its latest tries.
func (t *trail) note(e *event) {
	if len(t.events) == longTrail {
		t.events = slices.Delete(t.events, longTrail/2, longTrail/2+2)
	}
	t.events = append(t.events, e)
}

// begin works out which write an actor serves.
func (l *ledger) begin(e *event, t *trail) {
	asked := func(r errand) bool { return r.by == e.Leader && r.job == e.Actor.Role }
	if i := slices.IndexFunc(l.notices, asked); i >= 0 {
		w := l.notices[i].serves
		w.told = appendAtMost(w.told, t, mostNotices)
		return
	}
	switch i := slices.IndexFunc(l.errands, asked); {
	case e.Actor.Role == history.Writer:
		t.serves = l.start(e.Value.Version)
	case i >= 0:
		t.serves = l.errands[i].serves
		l.errands = slices.Delete(l.errands, i, i+1)
	case e.Leader == 0 && t.serves == nil:
		t.serves = l.find(e.Value.Version) // a consumer of the change log
	}
	if t.serves != nil {
		t.serves.join(t)
	}
}

func (l *ledger) call(e *event, t *trail, actors *cast) {
	t.note(e)
	switch {
	case e.Answer.Err != 0:
	case startsJob(e) && t.serves == nil:
	case e.Kind == tape.KindBroadcast || e.Kind == tape.KindRelay:
		l.notices = appendAtMost(l.notices, errand{e.Actor.ID, e.Why, t.serves}, mostNotices)
	case startsJob(e):
		l.errands = appendAtMost(l.errands, errand{e.Actor.ID, e.Why, t.serves}, mostOpen)
	case e.Kind == tape.KindAwait && e.Answer.Value != (rows.Value{}):
		if t.fetched = (&fetch{event: e, by: t, leader: actors.find(e.Leader, t.row)}); t.fetched.leader != nil {
			t.fetched.led = t.fetched.leader.fetched
		}
	case isQuery(e):
		t.fetched = &fetch{event: e, by: t}
	case e.Kind > tape.KindFillRows:
	case e.Verb.Reads():
		if c := l.copyAt(e); c != nil && e.Answer.Found {
			t.fetched = &fetch{event: e, by: t, copy: c}
		}
	case e.Answer.Done:
		l.claim(e, t)
	}
}

// claim credits a command with the copy that it has just stored.
func (l *ledger) claim(e *event, t *trail) {
	c := l.copyAt(e)
	if c == nil || c.At != e.At || c.call != nil {
		return
	}
	if old := c.from; old != nil && old.Place == c.Place && old.gone != nil && old.gone.At == e.At && (e.Verb == tape.Outdate || e.Verb >= tape.Add) {
		c.event, c.call, c.by, c.source, c.from = old.event, old.call, old.by, old.source, old.from
		c.tagged = e.Verb == tape.Outdate || old.tagged
		return
	}
	c.call, c.by, c.local, c.from, c.source = e, t, e.Local, nil, nil
	if t.fetched != nil && t.fetched.Answer.Value.Version == c.Value.Version {
		c.source = t.fetched
	}
	c.buffer = e.Local && len(t.events) > 1 && t.events[len(t.events)-2].What == history.Accepted
}

func (l *ledger) store(e *event) {
	c := &replica{event: e, local: e.Local}
	if e.Why == history.OutOfReach {
		c.hidden = e
	}
	same := func(other *replica) bool { return other.Value.Version == e.Value.Version && !other.local }
	for _, other := range l.removed {
		if same(other) {
			c.from = other
		}
		if other.Place == e.Place {
			if c.displaced = nil; !byCommand(other.gone) && other.gone.Why != "expired" {
				c.displaced = other.gone
			}
		}
	}
	if i := slices.IndexFunc(l.copies, same); i >= 0 && (c.from == nil || c.from.gone.At != e.At) {
		c.from = l.copies[i]
	}
	l.copies = append(l.copies, c)
}

func byCommand(removal *event) bool {
	return removal.Why == history.Deleted || removal.Why == history.Replaced
}

func (l *ledger) remove(e *event) {
	c := l.copyAt(e)
	if c == nil {
		return
	}
	c.gone = e
	l.copies = slices.DeleteFunc(l.copies, func(other *replica) bool { return other == c })
	l.removed = appendAtMost(l.removed, c, remembered)
	if c.buffer && !byCommand(e) {
		l.lose(l.db, l.place(c.Value.Version), e)
	}
}

func (l *ledger) copyAt(e *event) *replica {
	for _, c := range l.copies {
		if c.Key == e.Key && c.Place == e.Place {
			return c
		}
	}
	return nil
}

func (c *replica) isHidden() bool {
	return c.hidden != nil && (c.shown == nil || c.shown.seq < c.hidden.seq)
}

func isQuery(e *event) bool { return e.Kind >= tape.KindRead && e.Kind <= tape.KindScan }

func appendAtMost[T any](list []T, item T, most int) []T {
	if len(list) == most {
		list = slices.Delete(list, 0, most/4)
	}
	return append(list, item)
}

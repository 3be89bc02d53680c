// Package explain works out from a history why a read was stale or a write lost, and tells it.
// It sees only steps, so it serves every runtime and never knows a pattern's name.
package explain

import (
	"math"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
)

// event is a step with its place in the history.
type event struct {
	history.Step
	seq int
}

// actorLog is the events of one actor (a request or a job) on one row.
type actorLog struct {
	actor   history.Actor
	row     rows.Key
	next    *actorLog // of the same actor
	ended   bool
	events  []*event
	few     [4]*event // backs events, which saves most logs an allocation
	fetched *fetch    // where it last got the row from
	serves  *write    // the write that it carries out or follows up
}

// fetch is a call that gave an actor a value.
type fetch struct {
	*event
	by     *actorLog
	copy   *rowCopy  // the copy that it read, if any
	leader *actorLog // the handler whose load it shared, if any; a query has neither
	led    *fetch    // where the leader had got it
}

// jobRequest is a job that an actor has asked for.
type jobRequest struct {
	by     uint32
	job    string
	serves *write
}

// rowHistory follows one row: where each of its copies came from, and what each write did. All else
// is left to the garbage collector, so a hot row takes little memory.
type rowHistory struct {
	usual      *usualWrite
	open       []*write // not yet in the row's order of writes
	writes     []*write // in order
	places     int
	db         int // the position, in that order, of the write that the database holds
	zero       int // the position that version 0 stands for
	copies     []*rowCopy
	older      map[copyPlace]*rowCopy // see mostStamped
	lastTake   *event                 // the latest step at which a writer took one of a page's sets
	lostTag    *event                 // the latest step at which the cache lost one of a page's tags
	removed    []*rowCopy             // the last few
	holders    map[rows.Key]*actorLog // of the locks
	requested  []jobRequest
	remoteJobs []jobRequest // the last few jobs that were sent to every other region
	broadcasts []jobRequest // the last few jobs that were sent to every instance

	wanted  []time.Duration // the completion times of the writes that prune must keep
	pruneAt int
}

const (
	unordered      = math.MaxInt // the position of a write that is not yet ordered
	remembered     = 8           // the most removed copies of a row, failed removals of a copy, and logs of a write in one region
	longLog        = 32          // events, beyond which a log drops calls from its middle
	mostBroadcasts = 64
	mostOpen       = 4096 // open writes, and requested jobs
)

// add takes the row's next event, and returns the log that it belongs to.
func (l *rowHistory) add(e *event, actors *actorLogs) *actorLog {
	t := actors.logOf(e)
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
		if e.Key.Space() == rows.LockSpace {
			l.loseLock(e)
		} else if e.Key.Space() == rows.TagSpace {
			l.loseTag(e)
		} else {
			l.remove(e)
		}
	case history.Delayed, history.Dropped:
		if e.Kind == calls.KindBroadcast {
			l.noteFailedRemoval(e, t)
			break
		}
		if t.serves == nil && !isLateCommand(e) {
			l.begin(e, t) // the job may never begin
		}
		if t.last(func(other *event) bool {
			return other.What == e.What && other.Place == e.Place && other.Region == e.Region
		}) == nil {
			t.note(e)
		}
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

// note adds an event to a log. A long poll keeps its first and its latest tries.
func (t *actorLog) note(e *event) {
	if len(t.events) >= longLog {
		if i := slices.IndexFunc(t.events[longLog/2:], func(e *event) bool { return e.What == history.Called }); i >= 0 {
			t.events = slices.Delete(t.events, longLog/2+i, longLog/2+i+1)
		}
	}
	t.events = append(t.events, e)
}

// last returns the log's latest event of some kind, or nil.
func (t *actorLog) last(wanted func(*event) bool) *event {
	for _, e := range slices.Backward(t.events) {
		if wanted(e) {
			return e
		}
	}
	return nil
}

// begin works out which write an actor carries out or follows up.
func (l *rowHistory) begin(e *event, t *actorLog) {
	asked := func(r jobRequest) bool { return r.by == e.Leader && r.job == e.Actor.Role }
	if i := slices.IndexFunc(l.broadcasts, asked); i >= 0 {
		w := l.broadcasts[i].serves
		if !slices.Contains(w.told, t) {
			w.told = append(w.told, t)
		}
		return
	}
	switch i, sent := slices.IndexFunc(l.requested, asked), slices.IndexFunc(l.remoteJobs, asked); {
	case sent >= 0:
		t.serves = l.remoteJobs[sent].serves
	case e.Actor.Role == history.Writer:
		t.serves = l.start(e.Value.Version)
	case i >= 0:
		t.serves = l.requested[i].serves
		l.requested = slices.Delete(l.requested, i, i+1)
	case e.Leader == 0 && t.serves == nil:
		t.serves = l.find(e.Value.Version) // a consumer of the change log
	}
	if t.serves != nil {
		t.serves.join(t)
	}
}

func (l *rowHistory) call(e *event, t *actorLog, actors *actorLogs) {
	t.note(e)
	switch {
	case e.Answer.Err != 0:
		l.noteFailedRemoval(e, t)
	case isLockTry(e) && e.Answer.Done:
		if l.holders == nil {
			l.holders = map[rows.Key]*actorLog{}
		}
		l.holders[e.Key] = t
	case startsJob(e) && t.serves == nil:
	case e.Kind == calls.KindBroadcast || e.Kind == calls.KindRelay:
		l.broadcasts = appendAtMost(l.broadcasts, jobRequest{e.Actor.ID, e.Why, t.serves}, mostBroadcasts)
	case e.Kind == calls.KindTellRegions:
		l.remoteJobs = appendAtMost(l.remoteJobs, jobRequest{e.Actor.ID, e.Why, t.serves}, mostOpen/16)
	case startsJob(e):
		l.requested = appendAtMost(l.requested, jobRequest{e.Actor.ID, e.Why, t.serves}, mostOpen)
	case e.Kind == calls.KindAwait && e.Answer.Value != (rows.Value{}):
		t.fetched = &fetch{event: e, by: t, leader: actors.find(e.Leader, t.row)}
		if t.fetched.leader != nil {
			t.fetched.led = t.fetched.leader.fetched
		}
	case e.Kind.ReadsRows():
		t.fetched = &fetch{event: e, by: t}
	case e.Kind.Class() != calls.StoreCall:
	case e.Verb == calls.TakeMembers && e.Answer.Found:
		l.noteTake(e)
	case e.Verb.Reads():
		if c := l.copyAt(e); c != nil && e.Answer.Found {
			t.fetched = &fetch{event: e, by: t, copy: c}
		}
	case e.Answer.Done:
		l.claim(e, t)
	}
	if t.serves != nil && (isChange(e) || renewsTag(e)) && !e.Local {
		l.usual.changesCache = true
	}
}

func appendAtMost[T any](list []T, item T, most int) []T {
	if len(list) == most {
		list = slices.Delete(list, 0, most/4)
	}
	return append(list, item)
}

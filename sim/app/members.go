package app

// This file reads the rows of a page whose entry is only a list of ids, and lets the misses of a batch share a query.

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/db"
)

// readMembers goes on with a read whose handler has returned the list.
func (t *task) readMembers() {
	a := t.app
	if t.now > a.engine.Now {
		t.wait(running, t.now, a.events.membersAreDue)
		return
	}
	t.members = &batch{keys: a.pages.Members(t.message.Key), shares: true}
	keys := t.members.keys
	a.cache.Prefetch(len(keys), func(i int) rows.Key { return keys[i] })
	t.fanOut(t.members)
}

// endMembers ends a read once all of its page's members have been read.
func (t *task) endMembers() {
	if len(t.members.verdicts) < len(t.members.keys) {
		t.value, t.err = rows.Value{}, calls.ErrRefused
	}
	t.endRequest(t.value, t.err)
}

// holdQuery keeps a key's read until the other keys of its batch have hit or missed too.
func (t *task) holdQuery() {
	t.state, t.batch.held = querying, append(t.batch.held, t.ref())
	t.arm()
	t.leaveRound()
}

// leaveRound is called once a key is held, has ended, or waits for another handler. After the last key, the
// held reads are sent.
func (t *task) leaveRound() {
	b := t.batch
	t.inRound, b.inRound, b.roundEnd = false, b.inRound-1, max(b.roundEnd, t.now)
	if whole := t.app.deref(b.whole); b.inRound == 0 && len(b.held) > 0 && whole != nil {
		t.app.engine.Schedule(b.roundEnd, whole.order, t.app.events.roundEnds, whole.id, whole.turn)
	}
}

// sendHeld sends one query for each kind of data among the reads that are held.
func (t *task) sendHeld() {
	a, b := t.app, t.batch
	if t.members != nil {
		b = t.members
	}
	var queries []*sharedQuery
	for _, r := range b.held {
		reader := a.deref(r)
		if reader == nil {
			continue
		}
		i := slices.IndexFunc(queries, func(q *sharedQuery) bool { return q.call.Items[0].Key.Data() == reader.Call.Key.Data() })
		if i < 0 {
			i, queries = len(queries), append(queries, &sharedQuery{app: a, call: calls.Call{Kind: calls.KindReadMany}})
		}
		q := queries[i]
		q.readers, q.call.Items, reader.shared = append(q.readers, r), append(q.call.Items, rows.Item{Key: reader.Call.Key}), q
		q.waiting++
	}
	for _, q := range queries {
		s := a.servers.ServerFor(&q.call, &t.rand)
		if t.countQuery(s, false); !a.servers.Refuses(s) {
			q.id = a.servers.Ask(q, s, &q.call, a.engine.NextOrder(), t.rand.Fork(), t.since)
			continue
		}
		q.Answered(s, &calls.Answer{Err: calls.ErrDB}, nil)
		for _, r := range q.readers {
			a.deref(r).wait(running, t.now+db.RefusalTime, a.events.answerArrives)
		}
	}
}

// sharedQuery is the db.Client of a query that several reads wait for.
type sharedQuery struct {
	app     *App
	call    calls.Call
	readers []ref // one for each of the call's items
	waiting int
	id      uint32
}

// leave is told of a reader that no longer waits.
func (q *sharedQuery) leave() {
	if q.waiting--; q.waiting == 0 {
		q.app.db.Abandon(q.id)
	}
}

// Expect has nothing to do: each reader's deadline is in the calendar already.
func (*sharedQuery) Expect(time.Duration) {}

func (q *sharedQuery) Saw(s *db.Server, key rows.Key, value rows.Value) {
	for i := 0; i < len(q.readers) && q.app.tap.On(); i++ {
		if t := q.app.deref(q.readers[i]); t != nil && q.call.Items[i].Key == key {
			t.Saw(s, key, value)
		}
	}
}

func (q *sharedQuery) Answered(s *db.Server, answer *calls.Answer, items []rows.Item) {
	for i, r := range q.readers {
		if t := q.app.deref(r); t != nil {
			own := calls.Answer{Err: answer.Err}
			if items != nil {
				own.Value = items[i].Value
			}
			t.shared, t.state = nil, running
			t.Answered(s, &own, nil)
		}
	}
}

func (q *sharedQuery) Resume() {
	for _, r := range q.readers {
		if t := q.app.deref(r); t != nil {
			t.run()
		}
	}
}

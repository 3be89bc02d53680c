package app

// This file is a task's side of a query.

import (
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/db"
)

// sendQuery reports whether the call is answered already.
func (t *task) sendQuery() bool {
	a, call := t.app, &t.Call
	switch writes := !call.Kind.ReadsRows(); {
	case t.inRound && call.Kind == calls.KindRead:
		t.holdQuery()
		return false
	case writes && t.forPage > 0:
		return t.parkAtCommit()
	case writes && t.kind.isShown:
		if held, answered := t.awaitPages(); held {
			return answered
		}
	}
	if call.Kind.EndsTransaction() {
		return t.endTransaction()
	}
	s := a.servers.ServerFor(call, &t.rand)
	if t.countQuery(s, !call.Kind.ReadsRows()); a.servers.Refuses(s) {
		answer := t.Record()
		answer.Err = calls.ErrDB
		t.observeCall(s.Name, answer)
		t.wait(running, t.now+db.RefusalTime, a.events.answerArrives)
		return false
	}
	t.state = querying
	t.query = a.servers.Ask(t, s, call, t.order, t.rand.Fork(), t.since)
	a.db.Query(t.query).Write.Draw = t.message.Draw
	return false
}

func (t *task) countQuery(s *db.Server, writes bool) {
	t.app.tally(t.stream).Sent(s.IsReplica())
	t.ownTally().Query(writes)
	t.countCrossing(s)
}

func (t *task) countCrossing(s *db.Server) {
	if !t.app.servers.Has(s) {
		t.ownTally().CrossRegion()
	}
}

// ownTally returns that of the second in which the task's request arrived, or the present one for a job.
func (t *task) ownTally() *measure.Tally {
	if t.isJob || t.tally == nil {
		return t.app.tally(t.stream)
	}
	return t.tally
}

// endTransaction carries out a commit or a rollback, and reports whether it is answered already.
func (t *task) endTransaction() bool {
	open := t.transaction
	if open != 0 && t.Call.Kind == calls.KindCommit {
		t.transaction, t.query, t.state = 0, open, querying
		t.countCrossing(t.app.db.Primary())
		t.app.db.Commit(open)
		return false
	}
	answer := t.Record()
	if open != 0 {
		t.rollBack()
	} else if t.Call.Kind == calls.KindCommit {
		answer.Err = calls.ErrDB
	}
	t.observeCall(t.app.db.Primary().Name, answer)
	return true
}

func (t *task) rollBack() {
	open := t.transaction
	t.transaction = 0
	t.app.db.RollBack(open)
}

func (t *task) abandonQuery() {
	if t.shared != nil {
		t.shared.leave()
	} else if t.query != 0 { // or else it is held for its batch
		t.app.db.Abandon(t.query)
	}
	t.query, t.shared = 0, nil
}

// Saw implements db.Client.
func (t *task) Saw(s *db.Server, key rows.Key, value rows.Value) {
	if t.app.tap.On() {
		t.observeCommand(s.Name, &calls.Command{Key: key}, &calls.Answer{Value: value, Found: true})
	}
}

// Answered implements db.Client.
func (t *task) Answered(s *db.Server, answer *calls.Answer, items []rows.Item) {
	id, failed := t.query, answer.Err == calls.ErrDB
	t.query, t.now = 0, t.app.engine.Now
	begun := t.Call.Kind == calls.KindBegin && !failed
	if t.pages == nil || t.notePageQuery(answer, begun) {
		t.record(answer, items)
	}
	if begun || failed {
		if t.observeCall(s.Name, answer); begun {
			t.transaction = id
		}
	}
}

// Resume implements db.Client.
func (t *task) Resume() {
	if p := t.pages; p != nil && p.succeeded {
		t.state, p.succeeded = running, false
		if t.resumePages(); p.split && !p.committed {
			t.Call.Kind = calls.KindCommit
			t.performLate()
			return
		}
	}
	t.run()
}

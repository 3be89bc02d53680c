package app

// This file is a task's side of a call to a cache server.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache"
)

func (t *task) sendCommand() {
	a, x := t.app, &t.exchange
	if x.Server, x.Instance = t.kind.Servers[t.Call.Target], t.Caller.Instance; t.poll != 0 {
		t.recordCommand()
	}
	if a.cache.Send(x); a.cache.Acquire(x) {
		t.dispatch()
	} else {
		t.wait(running, x.SentAt+a.cache.Config.Timeout, a.events.poolTimesOut)
	}
}

// Connected implements cache.Sender.
func (t *task) Connected() {
	t.turn++
	t.now = t.app.engine.Now
	t.dispatch()
}

// giveUpOnPool fails a command that never got a connection.
func (t *task) giveUpOnPool() {
	t.exchange.Serial++
	t.Record().Err = calls.ErrCache
	t.run()
}

// dispatch waits for the command to arrive. One that would arrive after its timeout goes on alone.
func (t *task) dispatch() {
	a, x := t.app, &t.exchange
	if x.Trip/2 <= a.cache.Config.Timeout {
		t.wait(commanding, x.SentAt+x.Trip/2, a.events.commandArrives)
		return
	}
	t.observeLateCommand()
	t.leaveCommandBehind()
	t.Record().Err = calls.ErrCache
	t.wait(running, a.cache.Back(x, never), a.events.answerArrives)
}

// leaveCommandBehind lets the task's command arrive without it.
func (t *task) leaveCommandBehind() {
	t.detach().wait(commanding, t.exchange.SentAt+t.exchange.Trip/2, t.app.events.commandArrives)
}

func (t *task) detach() *task {
	a := t.app
	rest := a.newTask(rows.NewKey(t.kind.Index, 0), a.engine.NextOrder(), t.rand.Fork())
	rest.detached, rest.request, rest.since = true, request{deadline: never}, t.since
	rest.Call, rest.Caller, rest.isJob, rest.job, rest.op, rest.waited = t.Call, t.Caller, t.isJob, t.job, t.op, t.waited
	x, own := &rest.exchange, &t.exchange
	x.Server, x.Instance, x.Node, x.SentAt, x.Trip, x.Riding, x.Unheard = own.Server, own.Instance, own.Node, own.SentAt, own.Trip, false, true
	return rest
}

// Detach implements cache.Sender.
func (t *task) Detach() *cache.Exchange { return &t.detach().exchange }

func (t *task) commandArrives() {
	a := t.app
	t.state = running
	a.engine.Note(t.now, t.order, uint64(t.Call.Key))
	a.cache.Backend.Serve(&t.exchange)
}

// Served implements cache.Sender.
func (t *task) Served(n *cache.Node, command *calls.Command, answer *calls.Answer) {
	if t.waited {
		creditOther(command, answer)
	}
	if answer.Done && command.Verb.Adds() && command.Key.Space() != rows.TagSpace {
		t.accept(command)
	}
	if a := t.app; answer.Done && t.kind.checksTags && command.Verb == calls.Set && command.Key.HoldsRow() {
		if page := command.Key.Row(); command.Value.Version < a.db.Rows.Get(page).Version {
			a.checker.Check(page)
		}
	}
	if t.app.tap.On() {
		t.observeServed(n, command, answer)
	}
}

// creditOther marks a value that a handler finds after a wait as another request's fill.
func creditOther(command *calls.Command, answer *calls.Answer) {
	if answer.Found && command.Key.Space() != rows.LockSpace {
		answer.Value = answer.Value.From(rows.FromOther)
	}
}

// Reply implements cache.Sender.
func (t *task) Reply(at time.Duration) {
	if t.detached {
		t.release()
		return
	}
	t.record(&t.exchange.Answer, t.exchange.Items)
	t.resumeAt(at)
}

// record logs an answer, with its items if it has any.
func (t *task) record(answer *calls.Answer, items []rows.Item) {
	var logged *calls.Answer
	if items == nil {
		logged = t.Record()
	} else {
		logged = t.RecordItems(items)
	}
	logged.Value, logged.Found, logged.Done, logged.Err = answer.Value, answer.Found, answer.Done, answer.Err
}

// accept tells the oracle that a buffer has taken the write that a command carries, ahead of any commit.
func (t *task) accept(command *calls.Command) {
	t.app.oracle.Accept(command.Value.Version, t.app.db.Rows.NextVersion())
	t.observeAccept(command)
}

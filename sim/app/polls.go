package app

// A handler that polls makes the same calls in each try, for as long as it gets the same answers. So once a try
// has only sent commands that changed nothing, the service repeats those commands by itself.
// Each takes one event, at its node. The handler runs again only when an answer differs, or before something
// else could happen to it. The commands, their draws and their instants are the same either way.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache"
	"github.com/cachedrill/cachedrill/sim/engine"
)

// mostPolled is how many commands a try may have: one for the lock, and one for the value.
const mostPolled = 2

// poll is a try that is being recorded or repeated.
type poll struct {
	rand          random.Source
	order         engine.Order
	sent, trip    time.Duration // of the command that is under way
	every         time.Duration
	deadline      time.Duration
	task          uint32
	step, count   uint8
	instance      uint16
	stops, asleep bool  // its client's timeout ends it; it has no command under way
	from          int32 // how many answers the handler had before the try's first command
	node          *cache.Node

	commands [mostPolled]polled
}

// polled is a command of a try, with the answer that it had.
type polled struct {
	calls.Command
	found bool
	value rows.Value
}

// beginTry starts to record a try.
func (t *task) beginTry() {
	a := t.app
	if a.engine.Reference || a.config.Paced || a.History != nil {
		return
	}
	if t.poll == 0 {
		t.poll = a.polls.Take()
	}
	p := a.polls.At(t.poll)
	p.asleep, p.count, p.from = false, 0, int32(len(t.Answers()))
}

// recordCommand notes a command that is sent during a try.
func (t *task) recordCommand() {
	if p := t.app.polls.At(t.poll); p.count < mostPolled && t.Call.Kind == calls.KindCommand && t.Call.Target == calls.SharedCache {
		p.commands[p.count].Command = t.Call.Command
		p.count++
	}
}

func (t *task) endPoll() {
	t.app.polls.Give(t.poll)
	t.poll = 0
}

// repeatTry takes over a handler whose try has failed, if it may.
func (t *task) repeatTry() bool {
	a, p := t.app, t.app.polls.At(t.poll)
	tried := t.Forgotten()
	if int(p.from) != len(t.Answers())+1 || p.count == 0 || len(tried) != 1+int(p.count) || t.pages != nil ||
		a.tap.On() && a.tap.Watch == nil || t.instance.conditions.Paused.On() {
		return false
	}
	for i := range p.count {
		answer := &tried[1+i]
		if answer.Done || answer.Err != 0 {
			return false
		}
		p.commands[i].found, p.commands[i].value = answer.Found, answer.Value
	}
	p.instance, p.task, p.order, p.rand, p.every, p.deadline = uint16(t.Caller.Instance), t.id, t.order, t.rand, t.Call.TTL, t.deadline
	if p.deadline > never/2 {
		p.deadline = a.config.Duration // after that, faults are lifted without a callback
	}
	if !a.sendPoll(t.poll, p, 0, t.now+p.every) {
		return false
	}
	t.state, p.stops = retrying, t.attended && t.op == rows.Read && p.deadline == t.deadline
	t.arm()
	a.Operations++ // the try's beginning
	return true
}

// sendPoll sends one of a try's commands, as of an instant to come. It reports false, and does nothing, unless that
// command is sure to reach its node before anything could change its way or stop its handler.
func (a *App) sendPoll(id uint32, p *poll, step uint8, at time.Duration) bool {
	command, rand := &p.commands[step], p.rand
	if !a.cache.Undisturbed() {
		return false
	}
	n := a.cache.Route(command.Key, command.Verb.OnlyReads(), &rand)
	if !n.Quick() {
		return false
	}
	trip := n.RoundTrip(at, &rand)
	arrives := at + trip/2
	if trip/2 == 0 || trip/2 > a.cache.Config.Timeout || arrives >= min(p.deadline, a.engine.SteadyUntil()) {
		return false
	}
	p.step, p.node, p.rand, p.sent, p.trip = step, n, rand, at, trip
	a.Operations++
	a.engine.Schedule(arrives, p.order, a.events.pollArrives, id, 0)
	return true
}

func (a *App) servePoll(id, _ uint32) {
	p := a.polls.At(id)
	n, command := p.node, &p.commands[p.step]
	if !n.Quick() {
		a.handBack(p).commandArrives()
		return
	}
	a.engine.Note(a.engine.Now, p.order, uint64(command.Key))
	x := &a.polled
	x.Instance, x.Node, x.SentAt, x.Trip = int(p.instance), n, p.sent, p.trip
	done := n.ServeAlone(x, &command.Command)
	answer := &x.Answer
	creditOther(&command.Command, answer)
	next, at := p.step+1, done+p.trip-p.trip/2
	unchanged := !answer.Done && answer.Err == 0 && answer.Found == command.found && answer.Value == command.value && at-p.sent <= a.cache.Config.Timeout
	if next == p.count {
		next, at = 0, at+p.every
	}
	if unchanged && next == 0 && p.sleepsOut(a, at-p.every, at) {
		a.cache.Back(x, done)
		a.Operations++ // the end of this try
		return
	}
	if !unchanged || !a.sendPoll(id, p, next, at) {
		a.handBack(p).found(x.Answer, done)
		return
	}
	if a.cache.Back(x, done); next == 0 {
		a.Operations += 2 // the end of this try, and the beginning of the next
	}
}

// sleepsOut reports whether a poll's client gives up before its next try, and nothing else can happen to it until
// then. Its task is then left as it is, to be woken by its deadline.
func (p *poll) sleepsOut(a *App, from, wakes time.Duration) bool {
	p.asleep = p.stops && from < p.deadline && p.deadline < wakes && p.deadline < a.engine.SteadyUntil()
	return p.asleep
}

// wakePoll gives a task back the draws that its poll has taken, if that has slept until now.
func (t *task) wakePoll() {
	if p := t.app.polls.At(t.poll); p.asleep {
		t.rand, p.asleep = p.rand, false
	}
}

// handBack returns a poll's task, as it would be had its handler sent the command that has just arrived.
func (a *App) handBack(p *poll) *task {
	t := a.tasks.all[p.task]
	t.state, t.now, t.rand = running, a.engine.Now, p.rand
	t.Repeat(1+int(p.step), &p.commands[p.step].Command)
	x := &t.exchange
	x.Server, x.Node, x.SentAt, x.Trip, x.Riding = nil, p.node, p.sent, p.trip, false
	p.count = p.step + 1 // the handler sends the rest of this try
	return t
}

package app

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache"
	"github.com/cachedrill/cachedrill/sim/engine"
)

// state is what a task waits for.
type state uint8

const (
	unused     state = iota
	unstarted        // its time, an instance or a worker
	running          // nothing that a timeout could cut short
	commanding       // its command to reach the cache
	sleeping
	retrying // the next try of a poll
	awaiting
	querying
	joining // the other handlers of its write: see pageWrite
)

// task is one run of one handler: an attempt at a request, or a job.
type task struct {
	app      *App
	kind     *Kind
	instance *instance
	id       uint32
	turn     uint32 // changes when a wait is cut short, which voids the events of that wait

	order engine.Order
	rand  random.Source // all its latencies and chances come from here
	now   time.Duration // its own clock, which for a read may be ahead of the engine's
	since time.Duration // no value that it holds left its store before this
	taskFlags
	request

	message  calls.Message // a request's key and write, or a job's message
	job      job
	value    rows.Value // what the handler last returned, as is err
	err      error
	exchange cache.Exchange
	replaylog.Log
	firstAnswers [usualAnswers]calls.Answer // of the log
}

// taskFlags are the small fields that start at zero for each task.
type taskFlags struct {
	state     state
	isJob     bool
	attempted bool // its client has sent it
	attended  bool // a client waits for its answer
	armed     bool // its deadline is in the calendar
	stopped   bool // its client left, and it may start nothing more
	detached  bool // it is only a command in flight, whose handler has gone on without it
	placed    bool // its instance counts it
	working   bool // it holds a worker
	waited    bool // for another handler
	auditing  bool
	observed  bool // a Watch let a step of it through

	inRound bool // its batch's shared query waits to see whether it misses

	query, transaction uint32
	poll               uint32 // its last try, once it has begun one

	shared  *sharedQuery // that it waits for
	members *batch       // of the page that it reads
	pages   *pageWrite
	forPage int // its place among the handlers of those pages, from 1; 0 for the writer
}

type taskPool struct {
	all  []*task
	free []*task

	requestsEnded, jobsEnded uint64
}

func (p *taskPool) live() int { return len(p.all) - len(p.free) }

// ref points to a task for as long as it keeps waiting for the same thing.
type ref struct{ id, turn uint32 }

func (t *task) ref() ref { return ref{t.id, t.turn} }

func (a *App) deref(r ref) *task {
	if t := a.tasks.all[r.id]; t.turn == r.turn {
		return t
	}
	return nil
}

// tokenOf returns the token of a request or job. Arrivals get the odd ones, since they are counted apart.
func tokenOf(order engine.Order) uint32 {
	return max(uint32(order)|uint32(order/engine.FirstArrived), 1)
}

// addTasks makes more tasks, side by side. An overload has many thousands, and each
// costs a wait for memory whenever it wakes.
func (a *App) addTasks() {
	p := &a.tasks
	made := flat.Make[task](min(len(p.all)/4+1, 1<<13))
	for i := range made {
		t := &made[i]
		t.app, t.id, t.Host, t.Speculates = a, uint32(len(p.all)), t, !a.engine.Reference
		t.exchange = cache.Exchange{Sender: t, Call: &t.Call, Rand: &t.rand}
		t.Use(t.firstAnswers[:])
		p.all, p.free = append(p.all, t), append(p.free, t)
	}
}

// usualAnswers is how many answers a handler gets that loads a row under a lock.
const usualAnswers = 8

func (a *App) newTask(key rows.Key, order engine.Order, rand random.Source) *task {
	p, now := &a.tasks, a.engine.Now
	if len(p.free) == 0 {
		a.addTasks()
	}
	t := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	t.Caller = calls.Caller{}
	t.taskFlags = taskFlags{}
	t.Caller.Token, t.Caller.Began = tokenOf(order), now
	t.kind, t.instance, t.now, t.since = a.Kinds[key.Data()], nil, now, now
	t.state, t.message.Key, t.order, t.rand = unstarted, key, order, rand
	t.Clear()
	return t
}

// release ends a task.
func (t *task) release() {
	if t.observed {
		t.observeEnd()
	}
	if t.poll != 0 {
		t.endPoll()
	}
	t.turn++
	t.exchange.Serial++
	t.state, t.attended, t.exchange.Unheard = unused, false, false
	t.app.tasks.free = append(t.app.tasks.free, t)
}

// wait parks the task until an event.
func (t *task) wait(state state, until time.Duration, event engine.Kind) {
	t.state = state
	t.app.engine.Schedule(until, t.order, event, t.id, t.turn)
	t.Expect(until)
}

// Expect puts the deadline in the calendar if a wait may pass it. Most requests end without needing it there.
func (t *task) Expect(until time.Duration) {
	if until > t.deadline {
		t.arm()
	}
}

func (t *task) arm() {
	if t.attended && !t.armed && t.deadline < never {
		t.armed = true
		t.app.engine.Schedule(t.deadline, t.order+1, t.app.events.clientLeaves, t.id, t.Caller.Token)
	}
}

// resumeAt goes on with the handler once the answer that was just recorded has arrived. A read that is
// likely to end with that answer runs at once, ahead of the clock, which saves it an event.
func (t *task) resumeAt(at time.Duration) {
	if a := t.app; at > a.engine.Now && (at >= a.aheadUntil || at > t.deadline || t.isJob || t.op != rows.Read || t.goesOn()) {
		t.wait(running, at, a.events.answerArrives)
		return
	}
	t.now = at
	t.run()
}

// goesOn reports whether the handler is known to make another call.
func (t *task) goesOn() bool {
	if t.Confirmed() {
		return t.HasDeferred() || !t.Settled()
	}
	answers := t.Answers()
	return len(answers) == 1 && t.Call.Verb == calls.Get && !answers[0].Found
}

// interrupt ends the task's wait with an error.
func (t *task) interrupt(err calls.Error) {
	t.turn++
	if t.state != retrying {
		t.Record().Err = err
	}
	t.now = t.app.engine.Now
	t.run()
}

// run runs the handler from its start until it parks or returns, unless its last run has already shown the end.
func (t *task) run() {
	a := t.app
	t.state = running
	if a.config.Exact && t.instance.conditions.Paused.Applies() {
		t.instance.frozen = append(t.instance.frozen, t.ref())
		t.arm()
		return
	}
	if t.Confirmed() && t.Settled() {
		t.RunDeferred()
	} else {
		t.value, t.err = t.handle()
		if t.Parked() {
			return
		}
		t.CheckFinished()
	}
	if t.now > a.engine.Now && (t.err != nil || t.transaction != 0 || t.value.Absent() || !t.value.Version.Committed() || t.kind.checksTags) {
		t.wait(running, t.now, a.events.answerArrives) // what follows from such an end depends on its instant
		return
	}
	if t.auditIsDue() {
		t.audit()
	}
	a.engine.Note(t.now, t.order, uint64(calls.Code(t.err))<<8|uint64(t.value.Source()))
	t.end(t.value, t.err)
}

func (t *task) handle() (rows.Value, error) {
	t.Rewind()
	env := assembly.NewEnv(&t.Log)
	switch {
	case t.isJob:
		return rows.Value{}, t.job.spec.Run(env, t.message)
	case t.op == rows.Read:
		return t.kind.Steps.Read(env, t.message.Key)
	default:
		return rows.Value{}, t.kind.Steps.Write(env, t.message.Write)
	}
}

func (t *task) end(value rows.Value, err error) {
	if t.transaction != 0 {
		t.rollBack()
	}
	if t.pages != nil {
		var ends bool
		if ends, err = t.endWithPages(value, err); !ends {
			return
		}
	}
	switch {
	case t.isJob:
		t.endJob(err)
	case t.kind.ReadsMembers && err == nil && t.attended && !value.Absent() && value.Source() != rows.FromNowhere:
		t.readMembers()
	default:
		t.endRequest(value, err)
	}
}

// Requests and jobs are each audited at first, and then now and again.
const (
	auditFirstRequests = 2000
	auditFirstJobs     = 200
	auditEvery         = 1 << 10
)

func (t *task) auditIsDue() bool {
	ended, first := &t.app.tasks.requestsEnded, uint64(auditFirstRequests)
	if t.isJob {
		ended, first = &t.app.tasks.jobsEnded, auditFirstJobs
	}
	*ended++
	return *ended <= first || *ended%auditEvery == 0
}

// audit runs a finished handler once more, and stops the run unless it does just the same.
func (t *task) audit() {
	t.auditing = true
	value, err := t.handle()
	if t.CheckFinished(); value != t.value || calls.Code(err) != calls.Code(t.err) {
		panic(replaylog.Impure)
	}
	t.auditing = false
}

// kill ends the task where it stands, because its instance died.
func (t *task) kill() {
	if t.state == commanding {
		t.leaveCommandBehind()
		t.app.cache.Release(&t.exchange, t.app.engine.Now)
	}
	if t.state == querying {
		t.abandonQuery()
	}
	if t.now = t.app.engine.Now; t.isJob && !t.job.channel.Redelivers() {
		t.observeDropped()
	}
	t.end(rows.Value{}, calls.ErrRefused)
}

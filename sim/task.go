package sim

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/events"
	"github.com/cachedrill/cachedrill/strategies"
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
)

// task is one run of one handler: an attempt at a request, or a job.
type task struct {
	w        *world
	kind     *kind
	instance *instance
	id       uint32
	turn     uint32 // changes when a wait is cut short, which voids the events of that wait

	order events.Order
	rand  random.Source // all its latencies and chances come from here

	now   time.Duration // its own clock, which may be ahead of the world's
	since time.Duration // no value that it holds left its store before this
	taskFlags
	request

	node   *node // of the command under way
	sentAt time.Duration
	trip   time.Duration

	message calls.Message // a request's key and write, or a job's message
	job     job
	value   rows.Value // what the handler last returned, as is err
	err     error
	replaylog.Log
}

// taskFlags are the small fields that start at zero for each task.
type taskFlags struct {
	state     state
	isJob     bool
	attempted bool // its client has sent it
	attended  bool // a client waits for its answer
	armed     bool // its deadline is in the calendar
	stopped   bool // its client left, and it may start nothing more
	dead      bool // only its command in flight is left of it
	placed    bool // its instance counts it
	working   bool // it holds a worker
	waited    bool // for another handler
	riding    bool // its command shares another's round trip
	auditing  bool
	observed  bool // Config.Watch let a step of it through

	query, transaction uint32
}

type taskPool struct {
	all    []*task
	free   []*task
	tokens uint32

	requestsEnded, jobsEnded uint64
}

func (p *taskPool) live() int { return len(p.all) - len(p.free) }

// ref points to a task for as long as it keeps waiting for the same thing.
type ref struct{ id, turn uint32 }

func (t *task) ref() ref { return ref{t.id, t.turn} }

func (w *world) deref(r ref) *task {
	if t := w.tasks.all[r.id]; t.turn == r.turn {
		return t
	}
	return nil
}

func (w *world) newTask(key rows.Key, order events.Order, rand random.Source) *task {
	p := &w.tasks
	if len(p.free) == 0 {
		t := &task{w: w, id: uint32(len(p.all))}
		t.Host, t.Speculates = t, !w.reference
		p.all, p.free = append(p.all, t), append(p.free, t)
	}
	t := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	p.tokens = max(p.tokens+1, 1)
	t.Caller = calls.Caller{}
	t.taskFlags = taskFlags{}
	t.Caller.Token, t.Caller.Began = p.tokens, w.now
	t.kind, t.instance, t.now, t.since = w.kinds[key.Data()], nil, w.now, w.now
	t.state, t.message.Key, t.order, t.rand = unstarted, key, order, rand
	t.Clear()
	return t
}

// release ends a task.
func (t *task) release() {
	w := t.w
	if t.observed {
		w.observeRelease(t)
	}
	t.turn++
	t.state, t.attended = unused, false
	w.tasks.free = append(w.tasks.free, t)
}

// wait parks the task until an event.
func (t *task) wait(state state, until time.Duration, event eventKind) {
	t.state = state
	t.w.schedule(until, t.order, event, t.id, t.turn)
	if until > t.deadline {
		t.arm()
	}
}

// arm puts the deadline in the calendar. Most requests end without ever needing it there.
func (t *task) arm() {
	if t.attended && !t.armed && t.deadline < never {
		t.armed = true
		t.w.schedule(t.deadline, t.order+1, clientLeaves, t.id, t.Caller.Token)
	}
}

// resume goes on with the handler once the answer that was just recorded has arrived.
func (t *task) resume(at time.Duration) {
	if at > t.w.now && (at >= t.w.aheadUntil || at > t.deadline || t.isJob || t.op != rows.Read || t.goesOn()) {
		t.wait(running, at, answerArrives)
		return
	}
	t.now = at
	t.run()
}

// goesOn reports whether the handler is known to make another call. Running ahead of the clock would
// then only find out that it must wait.
func (t *task) goesOn() bool {
	if t.Confirmed() {
		return t.HasDeferred() || !t.Settled()
	}
	log := t.Answers()
	return len(log) == 1 && t.Call.Verb == calls.Get && !log[0].Found
}

// interrupt ends the task's wait with an error.
func (t *task) interrupt(err calls.Error) {
	t.turn++
	if t.state != retrying {
		t.Record().Err = err
	}
	t.now = t.w.now
	t.run()
}

func (t *task) proceed(event eventKind) {
	t.now = t.w.now
	switch {
	case event == batchEnds:
		t.endBatch()
	case event == taskStarts && t.isJob:
		t.startJob()
	case event == taskStarts:
		t.startRequest()
	case event == waitIsOver && t.state == awaiting:
		t.interrupt(calls.ErrWaited)
	case event == waitIsOver:
		t.interrupt(0)
	case t.perform():
		t.run()
	}
}

// Requests and jobs are each audited at first, and then now and again.
const (
	auditFirstRequests = 2000
	auditFirstJobs     = 200
	auditEvery         = 1 << 10
)

func (t *task) auditIsDue() bool {
	ended, first := &t.w.tasks.requestsEnded, uint64(auditFirstRequests)
	if t.isJob {
		ended, first = &t.w.tasks.jobsEnded, auditFirstJobs
	}
	*ended++
	return *ended <= first || *ended%auditEvery == 0
}

// run runs the handler from its start until it parks or returns, unless its last run has foreseen the end.
func (t *task) run() {
	t.state = running
	if t.w.exactLegs && t.instance.conditions.Paused.Applies() {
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
	if t.now > t.w.now && (t.err != nil || t.transaction != 0 || t.value.Absent() || !t.value.Version.Committed()) {
		t.wait(running, t.now, answerArrives) // what follows from such an end depends on the instant
		return
	}
	if t.auditIsDue() {
		t.audit()
	}
	t.finish()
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

func (t *task) finish() {
	t.w.note(t.now, t.order, uint64(calls.Code(t.err))<<8|uint64(t.value.Source()))
	if t.transaction != 0 {
		t.w.db.rollBack(t)
	}
	if t.isJob {
		t.endJob(t.err)
	} else {
		t.endRequest(t.value, t.err)
	}
}

func (t *task) handle() (rows.Value, error) {
	t.Rewind()
	env := strategies.NewEnv(&t.Log)
	switch {
	case t.isJob:
		return rows.Value{}, t.job.spec.Run(env, t.message)
	case t.op == rows.Read:
		return t.kind.Steps.Read(env, t.message.Key)
	default:
		return rows.Value{}, t.kind.Steps.Write(env, t.message.Write)
	}
}

// kill ends the task where it stands, because its instance died.
func (t *task) kill() {
	w := t.w
	if t.state == commanding {
		t.leaveCommandBehind(t.sentAt + t.trip/2)
	}
	if t.query != 0 {
		w.db.abandon(t)
	}
	if t.transaction != 0 {
		w.db.rollBack(t)
	}
	t.now = w.now
	if t.isJob {
		if t.job.channel < queued {
			w.observeJob(t, history.Dropped, history.Crashed)
		}
		t.endJob(calls.ErrRefused)
	} else {
		t.endRequest(rows.Value{}, calls.ErrRefused)
	}
}

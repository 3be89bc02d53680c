package sim

import (
	"errors"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

// channel is how a job reaches the instance that runs it.
type channel uint8

const (
	direct channel = iota
	timer
	broadcast
	relay
	queued    // it and the next are delivered until they succeed
	changeLog // one at a time for each row
)

type job struct {
	spec     *strategies.JobSpec
	parent   uint32 // the token of whoever asked for it
	channel  channel
	attempts uint8
	forRead  bool  // a read started it, or a job that a read started
	first    bool  // it has its row's turn in the change log
	depth    int32 // of jobs that started each other without time passing
}

type consumer struct {
	spec *strategies.JobSpec
	key  rows.Key
}

// mail carries jobs: the queue, the change log, broadcasts and timers.
type mail struct {
	w                    *world
	latency              *random.Sampler
	rand                 random.Source // the draws of jobs that no handler started derive from it
	changeLag            lag
	held                 []ref              // until some condition changes
	turns                map[consumer][]ref // changes that wait for an earlier one of their row
	backlog, backlogPeak int64
}

func (m *mail) build(w *world) {
	*m = mail{
		w: w, latency: new(random.NewSampler(w.System.Queue.Latency)), rand: w.source("jobs"),
		changeLag: w.newLag(w.System.DB.ChangeLag, w.source("change log")), turns: map[consumer][]ref{},
	}
	w.conditions.ChangeStalled.Changed = m.release
	w.conditions.QueueDown.Changed = m.release
	w.conditions.BroadcastLoss.Changed = m.release
}

func (w *world) newJob(k *kind, spec *strategies.JobSpec, message calls.Message, via channel, in *instance, at time.Duration) *task {
	t := w.newTask(rows.NewKey(k.index, 0), w.nextOrder(), w.mail.rand.For(uint64(at)*0x9e3779b97f4a7c15+uint64(message.Key)))
	if in != nil {
		t.rand = t.rand.For(uint64(in.index))
	}
	t.isJob, t.message, t.instance = true, message, in
	t.request, t.job = request{lane: uint16(k.lane), deadline: never}, job{spec: spec, channel: via}
	if message.Value == (rows.Value{}) {
		t.since = at
	}
	if via >= relay {
		w.mail.backlog++
		w.mail.backlogPeak = max(w.mail.backlogPeak, w.mail.backlog)
	}
	t.wait(unstarted, at, taskStarts)
	return t
}

// maxDepth stops jobs that start each other for ever at one instant. Setting a run up may take many more.
const maxDepth = 1 << 20

// post carries out a task's call to start a job.
func (m *mail) post(t *task) bool {
	w, call := m.w, &t.Call
	switch call.Kind {
	case calls.KindSpawn:
		via := direct
		if call.TTL > 0 {
			via = timer
		}
		m.send(t, via, t.instance, w.now+max(call.TTL, 0))
	case calls.KindBroadcast, calls.KindRelay:
		if call.Kind == calls.KindBroadcast && w.conditions.QueueDown.Applies() {
			answer := t.Record()
			answer.Err = calls.ErrQueue
			w.observeCall(t, "", answer)
			return true
		}
		m.tellOthers(t)
	default:
		answer := t.Record()
		if w.conditions.QueueDown.Applies() {
			answer.Err = calls.ErrQueue
		} else if call.Kind == calls.KindPublish {
			m.send(t, queued, nil, w.now+m.delay(t)+max(call.TTL, 0))
		}
		w.observeCall(t, "queue", answer)
		t.wait(running, w.now+m.delay(t), answerArrives)
		return false
	}
	w.observeCall(t, "", t.Record())
	return true
}

func (m *mail) delay(t *task) time.Duration { return m.w.draw(m.latency, &t.rand) }

func (m *mail) tellOthers(t *task) {
	w := m.w
	for _, in := range w.instances {
		switch {
		case in == t.instance || in.crashed || in.stopped:
		case t.Call.Kind == calls.KindRelay:
			in.relayedUntil = max(in.relayedUntil, w.now+m.delay(t))
			m.send(t, relay, in, in.relayedUntil)
		case w.conditions.BroadcastLoss.Samples(t.rand.Float):
			w.observeLostBroadcast(t, in)
		default:
			m.send(t, broadcast, in, w.now+m.delay(t))
		}
	}
}

func (m *mail) send(from *task, via channel, to *instance, at time.Duration) {
	t := m.w.newJob(from.kind, &from.kind.Jobs[from.Call.Target], from.Call.Message(), via, to, at)
	t.lane, t.job.parent, t.rand = from.lane, from.Caller.Token, from.rand.Fork()
	t.job.forRead = from.isJob && from.job.forRead || !from.isJob && from.op == rows.Read
	if t.message.Value != (rows.Value{}) {
		t.since = from.since
		m.w.truth.Hold(t.message.Value.Version)
	}
	if from.isJob && at == from.Caller.Began {
		m.w.checkIn()
		if t.job.depth = from.job.depth + 1; t.job.depth > maxDepth && (!m.w.instant || t.job.depth > 2*strategies.MaxHeldRows) {
			panic(replaylog.Misuse("its job \"" + t.job.spec.Name + "\" starts again and again without time passing"))
		}
	}
}

// logChange hands a commit to the change log's consumers.
func (m *mail) logChange(write rows.Write) {
	k := m.w.kinds[write.Key.Data()]
	for _, trigger := range k.Triggers {
		if trigger.On == strategies.OnChange {
			at := m.changeLag.due(m.w, &m.w.conditions.ChangeLag) + trigger.Span
			m.w.newJob(k, &k.Jobs[trigger.Job], calls.Message{Write: write}, changeLog, nil, at).since = m.w.now
		}
	}
}

func (m *mail) hold(t *task) { m.held = append(m.held, t.ref()) }

// release lets all that is held try again.
func (m *mail) release() {
	for _, r := range m.held {
		if t := m.w.deref(r); t != nil {
			t.wait(unstarted, m.w.now, taskStarts)
		}
	}
	m.held = nil
}

func (t *task) startJob() {
	w := t.w
	if t.job.channel == changeLog && !t.job.first && !w.mail.takeTurn(t) {
		return
	}
	if t.jobIsHeld() {
		w.observeJob(t, history.Delayed, "")
		w.mail.hold(t)
		return
	}
	if t.job.channel >= queued {
		t.instance = w.pick(uint32(t.rand.Uint64()))
	}
	t.placed, t.Caller.Instance, t.Caller.Began = true, t.instance.index, w.now
	t.instance.jobs++
	w.observeStart(t)
	t.run()
}

func (t *task) jobIsHeld() bool {
	c := &t.w.conditions
	switch t.job.channel {
	case timer:
		return t.instance.conditions.JobsStalled.Applies()
	case relay:
		return c.BroadcastLoss.Applies() || c.QueueDown.Applies()
	case queued:
		return c.QueueDown.Applies() || len(t.w.accepting) == 0
	case changeLog:
		return c.ChangeStalled.Applies() || len(t.w.accepting) == 0
	default:
		return false
	}
}

func (m *mail) takeTurn(t *task) bool {
	c := consumer{t.job.spec, t.message.Key}
	waiting, busy := m.turns[c]
	if busy {
		waiting = append(waiting, t.ref())
	}
	m.turns[c], t.job.first = waiting, !busy
	return !busy
}

func (m *mail) passTurn(t *task) {
	c := consumer{t.job.spec, t.message.Key}
	waiting := m.turns[c]
	if len(waiting) == 0 {
		delete(m.turns, c)
		return
	}
	next := m.w.deref(waiting[0])
	m.turns[c], next.job.first = waiting[1:], true
	next.wait(unstarted, t.now, taskStarts)
}

// A message that failed is delivered again after a wait that doubles, up to 6.4 s.
const (
	redeliverAfter     = 100 * time.Millisecond
	redeliverDoublings = 6
	fullCacheDrain     = time.Minute // how long after the end a message that the cache refuses is still tried
)

func (t *task) endJob(err error) {
	w := t.w
	if t.placed {
		t.instance.jobs--
	}
	hopeless := errors.Is(err, calls.ErrCache) && w.now > w.Duration+fullCacheDrain
	if t.job.channel >= queued && err != nil && !errors.Is(err, calls.ErrSoldOut) && !hopeless {
		t.turn++
		t.Clear()
		t.taskFlags, t.instance = taskFlags{isJob: true}, nil
		t.wait(unstarted, t.now+redeliverAfter<<t.job.attempts, taskStarts)
		t.job.attempts = min(t.job.attempts+1, redeliverDoublings)
		return
	}
	if t.job.channel == changeLog {
		w.mail.passTurn(t)
	}
	if t.job.channel >= relay {
		w.mail.backlog--
	}
	w.truth.Release(t.message.Value.Version)
	t.release()
}

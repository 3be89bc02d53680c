package app

// This file asks the queue for jobs, and runs those that it delivers.

import (
	"errors"
	"time"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/queue"
	"github.com/cachedrill/cachedrill/strategies"
)

// job is what a task that runs one needs of its queue.Job.
type job struct {
	spec    *assembly.JobSpec
	id      uint32 // in the queue
	parent  uint32
	depth   int32
	channel queue.Channel
	forRead bool
}

// addJob adds a job that no handler has asked for. Its instance is nil if its channel picks one.
func (a *App) addJob(k *Kind, spec *assembly.JobSpec, message calls.Message, via queue.Channel, in *instance, at time.Duration) queue.Ref {
	j := queue.Job{Spec: spec, Message: message, Data: k.Index, Channel: via, Stream: k.stream, Order: a.engine.NextOrder(), Since: at}
	if j.Rand = a.jobRand.For(uint64(at)*0x9e3779b97f4a7c15 + uint64(message.Key)); in != nil {
		j.Instance, j.Rand = in.index, j.Rand.For(uint64(in.index))
	}
	if via == queue.ChangeLog {
		j.Since, j.Remote = a.engine.Now, true
	}
	return a.queue.Add(&j, at)
}

// post carries out a call that hands work on, and reports whether it is answered already.
func (t *task) post() bool {
	a, call := t.app, &t.Call
	var err calls.Error
	if (call.Kind.UsesQueue() || call.Kind == calls.KindBroadcast) && a.queue.Refuses() {
		err = calls.ErrQueue
	}
	switch {
	case err != 0:
	case call.Kind == calls.KindSpawn && call.TTL > 0:
		t.send(queue.Timer, t.instance, t.now+call.TTL)
	case call.Kind == calls.KindSpawn:
		t.send(queue.Direct, t.instance, t.now)
	case call.Kind == calls.KindPublish:
		t.send(queue.Queued, t.instance, t.now+a.queue.Latency(&t.rand)+max(call.TTL, 0))
	case call.Kind == calls.KindTellRegions:
		t.observeCall("", t.Record()) // before any word of its loss
		t.tellRegions()
		return true
	case call.Kind == calls.KindAfterReplication:
		t.send(queue.ChangeLog, t.instance, a.queue.AfterReplica(a.servers.Applied(call.Key)))
	case t.tellsAllAtOnce():
		t.tellAllAtOnce()
	case call.Kind != calls.KindJournal:
		t.tellOthers()
	}
	answer := t.Record()
	if answer.Err = err; call.Kind != calls.KindPublish && call.Kind != calls.KindJournal {
		t.observeCall("", answer)
		return true
	}
	t.observeCall("queue", answer)
	t.wait(running, t.now+a.queue.Latency(&t.rand), a.events.answerArrives)
	return false
}

func (t *task) tellOthers() {
	q := t.app.queue
	held := t.Call.Kind == calls.KindRelay && (q.Holds(queue.Relay) || t.app.relays.Len() > 0)
	if held {
		t.holdRelay()
	}
	for _, in := range t.app.instances {
		switch {
		case in == t.instance || in.crashed:
		case in.stopped:
			if t.kind.keepsDisk {
				t.observeLostBroadcast(in)
			}
		case held:
		case t.Call.Kind == calls.KindRelay:
			in.relayedUntil = max(in.relayedUntil, t.now+q.Latency(&t.rand))
			t.send(queue.Relay, in, in.relayedUntil)
		case q.Loses(&t.rand):
			t.observeLostBroadcast(in)
		default:
			t.send(queue.Broadcast, in, t.now+q.Latency(&t.rand))
		}
	}
}

// maxDepth stops jobs that start each other for ever at one instant. Setting a run up may take many more.
const maxDepth = 1 << 20

// send adds the job that the task's call asks for.
func (t *task) send(via queue.Channel, to *instance, at time.Duration) {
	j := t.newJob(via, to, at)
	t.app.queue.Add(&j, at)
}

func (t *task) newJob(via queue.Channel, to *instance, at time.Duration) queue.Job {
	a := t.app
	j := queue.Job{
		Spec: &t.kind.Jobs[t.Call.Target], Message: t.Call.Message(), Data: t.kind.Index, Channel: via, Instance: to.index,
		Stream: t.stream, Parent: t.Caller.Token, Remote: t.Caller.Remote, ForRead: t.isJob && t.job.forRead || !t.isJob && t.op == rows.Read,
		Order: a.engine.NextOrder(), Rand: t.rand.Fork(), Since: at,
	}
	if j.Message.Value != (rows.Value{}) {
		j.Since = t.since
		a.oracle.Hold(j.Message.Value.Version)
	}
	if t.isJob && at == t.Caller.Began {
		a.engine.CheckIn()
		if j.Depth = t.job.depth + 1; j.Depth > maxDepth && (!a.engine.Instant || j.Depth > 2*strategies.MaxHeldRows) {
			panic(replaylog.Misuse("its job \"" + j.Spec.Name + "\" starts again and again without time passing"))
		}
	}
	return j
}

// workers is the service as the queue sees it.
type workers struct{ *App }

func (w workers) CanStart(j *queue.Job) bool {
	if j.Channel.Redelivers() {
		return len(w.accepting) > 0
	}
	return j.Channel != queue.Timer || !w.instances[j.Instance].conditions.JobsStalled.Applies()
}

func (w workers) Delayed(j *queue.Job) { w.observeDelayed(j) }

func (w workers) Start(id uint32) {
	if w.queue.Job(id).ToOthers {
		w.deleteEverywhere(id)
		return
	}
	t := w.taskOf(id)
	if t.job.channel.Redelivers() {
		t.instance = w.pick(uint32(t.rand.Uint64()))
	}
	t.placed, t.Caller.Instance, t.Caller.NewKeys = true, t.instance.index, t.instance.newKeys
	t.instance.jobs++
	t.observeStart()
	t.run()
}

func (a *App) taskOf(id uint32) *task {
	j := a.queue.Job(id)
	t := a.newTask(rows.NewKey(j.Data, 0), j.Order, j.Rand)
	t.isJob, t.message, t.instance, t.since = true, j.Message, a.instances[j.Instance], j.Since
	t.request, t.Caller.Remote = request{stream: j.Stream, deadline: never}, j.Remote
	t.job = job{spec: j.Spec, id: id, parent: j.Parent, depth: j.Depth, channel: j.Channel, forRead: j.ForRead}
	return t
}

// fullCacheDrain is how long after the end a job that the cache refuses is still delivered again.
const fullCacheDrain = time.Minute

func (t *task) endJob(err error) {
	a := t.app
	if t.placed {
		t.instance.jobs--
	}
	hopeless := errors.Is(err, calls.ErrCache) && t.now > a.config.Duration+fullCacheDrain
	j := a.queue.Job(t.job.id)
	j.Rand, j.Since = t.rand, t.since
	if a.queue.Done(t.job.id, err != nil && !errors.Is(err, calls.ErrSoldOut) && !hopeless) {
		a.oracle.Release(t.message.Value.Version)
	} else {
		t.observed = false // it has not ended
	}
	t.release()
}

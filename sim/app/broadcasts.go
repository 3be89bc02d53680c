package app

// This file is the broadcasts that need no job on every instance as they are sent. One that only deletes a key is
// carried out by a single job. An ordered one that is sent during an outage is kept once, until its turn comes.

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/sim/queue"
)

// tellsAllAtOnce reports whether the task's broadcast only deletes, and will reach all other instances at one instant.
// That needs instances that never stop, and no observer who must hear of the job on each of them.
func (t *task) tellsAllAtOnce() bool {
	a, call := t.app, &t.Call
	if a.tap.Watches(call.Key) && (a.tap.Watch == nil || len(a.instances) <= fewInstances) {
		return false
	}
	return call.Kind == calls.KindBroadcast && t.kind.Jobs[call.Target].Deletes != nil && len(a.instances) > 1 && !a.config.Exact && a.queue.IsSteady() &&
		call.Value == rows.Value{}
}

// tellAllAtOnce makes the same draws, and takes the same Orders, as a job for each instance would.
func (t *task) tellAllAtOnce() {
	a := t.app
	due := t.now + a.queue.Latency(&t.rand)
	job := t.newJob(queue.Broadcast, t.instance, due)
	// A steady queue's latency takes no draw, so each of the other jobs would only have forked the task's.
	t.rand.Skip(len(a.instances) - 2)
	a.engine.SkipOrders(len(a.instances) - 2)
	job.ToOthers = true
	a.queue.Add(&job, due)
}

func (a *App) deleteEverywhere(id uint32) {
	j := a.queue.Job(id)
	k, order, command := a.Kinds[j.Data], j.Order, calls.Command{Verb: calls.Delete, Key: j.Message.Key}
	var answer calls.Answer
	if a.tap.Watches(command.Key) {
		a.deleteObserved(id)
	}
	for _, id := range j.Spec.Deletes {
		if h := k.holders[id]; h != nil {
			a.prefetchHolders(h, command.Key)
			for instance, tb := range h.of(command.Key) {
				if instance != j.Instance {
					tb.Do(&command, &answer)
				}
			}
			continue
		}
		for _, in := range a.instances {
			if tb := in.tables[k.firstStore+int(id)]; tb != nil && in.index != j.Instance {
				tb.Do(&command, &answer)
			}
		}
	}
	a.Operations += int64(len(j.Spec.Deletes) * (len(a.instances) - 1))
	for i := 0; i < len(a.instances)-1 && a.engine.Checksum != nil; i++ {
		a.engine.Note(a.engine.Now, order+2*engine.Order(i), 0)
	}
	a.queue.Done(id, false)
}

// deleteObserved carries out a broadcast's deletes, with their steps, on the instances that a story could be about:
// those that hold the row or are reading it.
func (a *App) deleteObserved(id uint32) {
	j := *a.queue.Job(id)
	k, key := a.Kinds[j.Data], j.Message.Key
	var concerned []int
	for _, reader := range a.observedReaders[key] {
		concerned = append(concerned, reader.Caller.Instance)
	}
	for _, table := range j.Spec.Deletes {
		for instance, tb := range k.holders[table].of(key) {
			if tb.Slot(key) != 0 {
				concerned = append(concerned, instance)
			}
		}
	}
	slices.Sort(concerned)
	for _, instance := range slices.Compact(concerned) {
		if instance == j.Instance {
			continue
		}
		t, nth := a.taskOf(id), instance
		if instance > j.Instance {
			nth--
		}
		t.instance, t.Caller.Instance, t.Caller.Token = a.instances[instance], instance, tokenOf(j.Order+2*engine.Order(nth))
		t.observeStart()
		for _, table := range j.Spec.Deletes {
			t.Call.Set(calls.KindCommand, uint8(table), calls.Delete, key, rows.Value{}, 0)
			t.commandTable()
		}
		t.release()
	}
}

type heldRelay struct {
	job  queue.Job // its Instance is the sender
	sent time.Duration
}

type heldRelays struct {
	flat.Queue[heldRelay]
	added, released int64
	oldest          time.Duration // no value that one of them holds left its store before this
	releasing       bool
}

// listens reports whether a broadcast that is sent now is meant for the instance.
func (in *instance) listens() bool { return !in.crashed && !in.stopped }

// holdRelay keeps the broadcast that the task's call asks for.
func (t *task) holdRelay() {
	a, held := t.app, &t.app.relays
	job := t.newJob(queue.Relay, t.instance, never)
	if held.Len() == 0 {
		held.oldest = never
	}
	held.oldest = min(held.oldest, job.Since)
	held.Push(heldRelay{job, t.now})
	held.added++
	for _, in := range a.instances {
		if in != t.instance && in.listens() {
			in.relaysOwed++
			a.queue.CountWaiting(1)
		}
	}
	a.observeDelayed(&job)
}

// dropRelays is for an instance that stops or starts: the broadcasts held so far are no longer for it.
func (in *instance) dropRelays() {
	in.app.queue.CountWaiting(-in.relaysOwed)
	in.relaysOwed, in.firstRelay = 0, in.app.relays.added
}

// Resume hands on the oldest held broadcast next, if the outage is over.
func (w workers) Resume() {
	if e := w.engine; w.relays.Len() > 0 && !w.relays.releasing && !w.queue.Holds(queue.Relay) {
		w.relays.releasing = true
		e.Schedule(e.Now, e.NextOrder(), w.events.relayIsDue, 0, 0)
	}
}

// releaseRelay hands on one broadcast. Its jobs run before the next is released, so few exist at once.
func (a *App) releaseRelay(_, _ uint32) {
	held := &a.relays
	if held.releasing = false; a.queue.Holds(queue.Relay) {
		return
	}
	relay := held.Pop()
	for _, in := range a.instances {
		if in.index == relay.job.Instance || !in.listens() || held.released < in.firstRelay {
			continue
		}
		in.relaysOwed--
		a.queue.CountWaiting(-1)
		in.relayedUntil = max(in.relayedUntil, a.engine.Now, relay.sent+a.queue.Latency(&relay.job.Rand))
		job := relay.job
		job.Instance, job.Order, job.Rand, job.Since = in.index, a.engine.NextOrder(), relay.job.Rand.Fork(), min(job.Since, in.relayedUntil)
		a.oracle.Hold(job.Message.Value.Version)
		a.queue.Add(&job, in.relayedUntil)
	}
	a.oracle.Release(relay.job.Message.Value.Version)
	held.released++
	workers{a}.Resume()
}

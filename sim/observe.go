package sim

// This file tells Config.Observe what happens.

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

// watches reports whether Observe is to hear of a key.
func (w *world) watches(key rows.Key) bool {
	return w.Observe != nil && (w.Watch == nil || w.Watch.Covers(key))
}

// follows reports whether Observe is to hear all of the reads that arrived at an instant.
func (w *world) follows(arrived time.Duration) bool {
	return w.Watch == nil || w.Watch.Follows(arrived)
}

// tell passes on a step of a task, which may be nil.
func (w *world) tell(t *task, step history.Step) {
	if t != nil && w.Watch != nil {
		t.observed = true
	}
	w.Observe(step)
}

func (t *task) actor() history.Actor {
	if t == nil {
		return history.Actor{}
	}
	actor := history.Actor{ID: t.Caller.Token, Role: history.Reader, Instance: t.Caller.Instance}
	if t.isJob {
		actor.Role = t.job.spec.Name
	} else if t.op != rows.Read {
		actor.Role = history.Writer
	}
	return actor
}

func (t *task) step(what history.Happening) history.Step {
	step := history.Step{
		At: t.now, What: what, Actor: t.actor(), Key: t.message.Key, Op: t.op,
		Arrived: t.arrived, Stream: int(t.lane), Own: t.own,
	}
	if t.isJob || t.op != rows.Read {
		step.Value = t.message.Value
	}
	if t.isJob {
		step.Leader = t.job.parent
	}
	return step
}

func (w *world) observeStart(t *task) {
	if w.Observe != nil && (w.Watch == nil || t.isJob || t.op != rows.Read) && w.watches(t.message.Key) {
		w.tell(t, t.step(history.Began))
	}
}

func (w *world) observeAnswer(t *task, value rows.Value, err error, final bool) {
	if w.Observe != nil {
		w.tellAnswer(t, value, err, final)
	}
}

func (w *world) tellAnswer(t *task, value rows.Value, err error, final bool) {
	if t.op == rows.Read && !w.follows(t.arrived) {
		return
	}
	if (t.batch == nil || t.part) && w.watches(t.message.Key) {
		step := t.step(history.Answered)
		step.Answer.Value, step.Answer.Err, step.Final = value, calls.Code(err), final
		if err != nil && t.placed && t.instance.crashed {
			step.Why = history.Crashed
		}
		w.tell(t, step)
	}
}

// observeJob tells that a fault has delayed or dropped a job.
func (w *world) observeJob(t *task, what history.Happening, why string) {
	if w.watches(t.message.Key) {
		step := t.step(what)
		step.At, step.Why = w.now, why
		w.tell(t, step)
	}
}

func (w *world) observeLostBroadcast(sender *task, to *instance) {
	if w.watches(sender.Call.Key) {
		w.tell(sender, history.Step{At: w.now, What: history.Dropped, Actor: sender.actor(), Key: sender.Call.Key, Kind: calls.KindBroadcast, To: to.index})
	}
}

// observeLateCommand tells that a command which changes an entry will arrive after its timeout.
func (w *world) observeLateCommand(t *task) {
	if call := &t.Call; t.node != nil && !call.Verb.Reads() && w.watches(call.Key) {
		w.tell(t, history.Step{At: t.now, What: history.Delayed, Actor: t.actor(), Key: call.Key, Value: call.Value, Verb: call.Verb, Place: t.node.name})
	}
}

func (w *world) observeRelease(t *task) { w.Observe(t.step(history.Ended)) }

func (w *world) observeCommit(by *task, write rows.Write, before rows.Version, row rows.Value) {
	if !w.watches(write.Key) {
		return
	}
	step := history.Step{
		At: w.now, What: history.Committed, Actor: by.actor(), Key: write.Key, Value: write.Value, Op: write.Op,
		Place: "db", Answer: calls.Answer{Value: row}, Before: before,
	}
	if slices.ContainsFunc(w.kinds[write.Key.Data()].Triggers, func(t strategies.Trigger) bool { return t.On == strategies.OnChange }) {
		step.Why = history.Logged
	}
	w.tell(by, step)
}

func (w *world) observeAccept(t *task, command *calls.Command) {
	if key := command.Key.Row(); w.watches(key) {
		w.tell(t, history.Step{At: w.now, What: history.Accepted, Actor: t.actor(), Key: key, Value: command.Value, Before: w.truth.Version(key)})
	}
}

func (w *world) observeRogue(write rows.Write) {
	if w.watches(write.Key) {
		w.Observe(history.Step{At: w.now, What: history.Answered, Key: write.Key, Value: write.Value, Op: write.Op, Arrived: w.now, Stream: -1})
	}
}

func (w *world) observeCall(t *task, place string, answer *calls.Answer) {
	if w.Observe != nil {
		w.observeRows(t, place, answer)
	}
}

// observeRows tells the fill of a block once for each of its rows, and any other call once.
func (w *world) observeRows(t *task, place string, answer *calls.Answer) {
	if t.Call.Kind != calls.KindFillRows {
		w.observeCommand(t, place, &t.Call.Command, answer)
		return
	}
	for _, item := range t.Call.Items {
		w.observeCommand(t, place, &calls.Command{Verb: calls.Set, Key: item.Key.In(rows.BlockSpace, t.Call.Key.Part()), Value: item.Value}, answer)
	}
}

// observeWake files a shared answer under the waiter's row, whatever key it awaited.
func (w *world) observeWake(waiter, leader *task, place string, answer *calls.Answer) {
	if w.watches(waiter.message.Key) {
		step := waiter.step(history.Called)
		step.At, step.Kind, step.Place, step.Answer, step.Local, step.Leader = w.now, calls.KindAwait, place, *answer, true, leader.Caller.Token
		w.tell(waiter, step)
	}
}

func (w *world) observeCommand(t *task, place string, command *calls.Command, answer *calls.Answer) {
	key, kind := command.Key, t.Call.Kind
	if kind == calls.KindCommit || kind == calls.KindRollback || kind == calls.KindJournal {
		key = t.message.Key
	}
	unheard := t.dead && command.Verb.Reads() // its sender has long gone on without the answer
	if unheard || !w.watches(key) || w.Watch != nil && w.routine(t, answer) {
		return
	}
	step := t.step(history.Called)
	step.At, step.Place, step.Answer = w.now, place, *answer
	step.Kind, step.Verb, step.Key, step.Value = kind, command.Verb, key, command.Value
	switch {
	case step.Kind >= calls.KindSpawn && step.Kind <= calls.KindPublish:
		step.Why, step.Expires = t.kind.Jobs[t.Call.Target].Name, w.now+command.TTL
	case step.Kind <= calls.KindWake:
		step.Local = t.Call.Target != calls.SharedCache
		step.Shared = !step.Local && (t.node == nil || t.node.isPrimary())
	}
	w.tell(t, step)
}

// routine reports whether a call can lead to no copy and is part of no story: a writer's look at its
// instance's memory, or a hit in the nearest tier by a read that is not followed.
func (w *world) routine(t *task, answer *calls.Answer) bool {
	if t.isJob || t.Call.Kind != calls.KindCommand || t.Call.Verb != calls.Get || t.callsServer() {
		return false
	}
	return t.op != rows.Read || len(t.Answers()) == 1 && answer.Value.Source() == rows.FromLocal && answer.Found && !w.Watch.Follows(t.arrived)
}

func (n *node) isPrimary() bool { return n != nil && n.group != nil && n == n.group.primary }

func (s *store) observeCopy(what history.Happening, key rows.Key, value rows.Value, e *entry, why string) {
	if !s.w.watches(key) {
		return
	}
	s.w.Observe(history.Step{
		At: s.w.now, What: what, Key: key, Value: value, Place: s.name, Why: why, Expires: e.expires, Bytes: int64(e.bytes),
		Shared: s.node.isPrimary(),
	})
}

func (w *world) observeEnd() {
	if w.Observe != nil {
		w.Observe(history.Step{At: w.now, What: history.Over})
	}
}

package sim

// This file tells Config.Observe what happens.

import (
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/tape"
	"github.com/cachedrill/cachedrill/rows"
)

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
	return step
}

func (w *world) observeStart(t *task) {
	if w.Observe != nil {
		w.Observe(t.step(history.Began))
	}
}

func (w *world) observeAnswer(t *task, value rows.Value, err error, final bool) {
	if w.Observe != nil && (t.batch == nil || t.part) {
		step := t.step(history.Answered)
		step.Answer.Value, step.Answer.Err, step.Final = value, tape.Code(err), final
		w.Observe(step)
	}
}

func (w *world) observeRogue(write rows.Write) {
	if w.Observe != nil {
		w.Observe(history.Step{At: w.now, What: history.Answered, Key: write.Key, Value: write.Value, Op: write.Op, Arrived: w.now, Stream: -1})
	}
}

func (w *world) observeCall(t *task, place string, answer *tape.Answer) {
	if w.Observe != nil {
		w.observeCommand(t, place, &t.Call.Command, answer)
	}
}

func (w *world) observeCommand(t *task, place string, command *tape.Command, answer *tape.Answer) {
	if w.Observe == nil {
		return
	}
	step := t.step(history.Called)
	step.At, step.Place, step.Answer = w.now, place, *answer
	step.Kind, step.Verb, step.Key, step.Value = t.Call.Kind, command.Verb, command.Key, command.Value
	switch {
	case step.Kind >= tape.KindSpawn && step.Kind <= tape.KindPublish:
		step.Why = t.kind.Jobs[t.Call.Target].Name
	case step.Kind >= tape.KindCommit:
		step.Key = t.message.Key
	}
	w.Observe(step)
}

func (s *store) observeCopy(what history.Happening, key rows.Key, value rows.Value, e *entry, why string) {
	s.w.Observe(history.Step{
		At: s.w.now, What: what, Key: key, Value: value, Place: s.name, Why: why, Expires: e.expires, Bytes: int64(e.bytes),
		Shared: s.node != nil && s.node.group != nil && s.node == s.node.group.primary,
	})
}

func (w *world) observeEnd() {
	if w.Observe != nil {
		w.Observe(history.Step{At: w.now, What: history.Over})
	}
}

package verify

// This file moves one task by one step: a remote call, or a run of accesses to its instance's memory.

import (
	"slices"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

// blocked reports whether a task waits for another: to be woken, for its turn, for a replica, or for the row's lock.
func (s *state) blocked(index int) bool {
	t := &s.tasks[index]
	writes := t.parent != nil && t.call().Kind.WritesRows()
	return t.waitRank != 0 || t.after != 0 && s.waitsForReplica(*t) || (t.turn > 1 || writes) && slices.ContainsFunc(s.tasks, func(other task) bool {
		if other.node == nil || other.node == t.node {
			return false
		}
		ahead := other.turn != 0 && other.turn < t.turn && other.via == t.via
		return writes && other.locksRow || ahead && (t.via == changeLog && other.job == t.job && other.far == t.far || t.via == relayed && other.instance == t.instance)
	})
}

// waits reports whether a task is blocked. A cancelled task never is, because its call fails at once.
func (m *machine) waits(index int) bool { return m.blocked(index) && !m.refuses(&m.tasks[index]) }

func (m *machine) step(index int) bool {
	if m.waits(index) {
		return false
	}
	if t := m.tasks[index]; t.late {
		m.mover.node = t.node
		m.perform(index, t.call())
		m.tasks[index] = task{}
		return true
	}
	if n := m.tasks[index].node; n.parent == nil {
		instance := n.instance
		if instance == anywhere {
			instance = m.pick(m.instances)
		}
		m.tasks[index].node = m.begin(n, instance)
		m.noteTask(index, history.Step{What: history.Began, Value: n.message.Value, Leader: n.askedBy})
	}
	m.mover.node = m.tasks[index].node
	if !m.calls(index) {
		return false
	}
	for i := range m.tasks { // the step may have woken other tasks, which may have finished too
		if n := m.tasks[i].node; n != nil && n.finished {
			m.end(i, n.value, n.err, "")
		}
	}
	return true
}

// calls makes a step's calls. A remote call is a step of its own, and so never fused with the
// table accesses around it.
func (m *machine) calls(index int) bool {
	for local := false; !m.tasks[index].finished; {
		var answer calls.Answer
		var items []rows.Item
		call := m.tasks[index].call()
		remote := m.isRemote(call)
		switch {
		case m.refuses(&m.tasks[index]):
			answer.Err, remote = calls.ErrTimeout, false
		case local && (remote || call.Kind == calls.KindSleep):
			return true
		case remote && m.blocked(index):
			return false
		case call.Kind == calls.KindSleep:
		case call.Kind == calls.KindChance:
			m.chance = true
			answer.Value.Number = int64(m.pick(2)) * (1<<53 - 1) // its lowest or its highest
		case call.Kind == calls.KindAwait && call.TTL > 0:
			m.tasks[index].waitRank = m.nextRank()
			return true
		default:
			answer, items = m.perform(index, call)
			local = true
		}
		to, retried := m.answer(m.tasks[index].node, answer, items)
		m.tasks[index].node = to
		if remote || retried {
			break
		}
	}
	return true
}

func (m *machine) callsServer(call *calls.Call) bool {
	return call.Kind.Class() == calls.StoreCall && m.plan.Stores[call.Target].Kind == strategies.Server
}

func (m *machine) isRemote(call *calls.Call) bool {
	return m.callsServer(call) || call.Kind.Class() == calls.Query || call.Kind.UsesQueue()
}

func (m *machine) perform(index int, call *calls.Call) (answer calls.Answer, items []rows.Item) {
	switch class := call.Kind.Class(); {
	case class == calls.StoreCall, class == calls.TableCall:
		return m.useStore(index, call)
	case class != calls.Query:
		return m.post(index, call), nil
	case call.Kind != calls.KindRollback && m.queryFails(index, call):
		return calls.Answer{Err: calls.ErrDB}, nil
	case call.Kind.ReadsRows():
		return m.query(index, call)
	}
	return m.change(index, call), nil
}

func (m *machine) post(index int, call *calls.Call) calls.Answer {
	n := m.tasks[index].node
	job := strategies.Job(call.Target)
	from := origin{parent: n.token, kind: spawned, nth: len(n.log.Answers()), delayed: call.TTL > 0, remote: n.remote}
	step := history.Step{What: history.Called, Kind: call.Kind}
	if call.Kind.UsesQueue() {
		step.Place = "queue"
	}
	if call.Kind.StartsJob() {
		step.Why = m.plan.Jobs[job].Name
	}
	if (call.Kind.UsesQueue() || call.Kind == calls.KindBroadcast) && m.happens(LostMessage) {
		step.Answer.Err = calls.ErrQueue
		m.noteTask(index, step)
		return step.Answer
	}
	switch call.Kind {
	case calls.KindSpawn:
		m.addJob(job, from, n.instance, call.Message())
	case calls.KindPublish:
		from.kind = queued
		m.addJob(job, from, m.within(n.instance), call.Message())
	case calls.KindAfterReplication:
		from.kind, from.after = queued, m.awaited(n.instance)
		m.addJob(job, from, m.within(n.instance), call.Message())
	case calls.KindTellRegions:
		m.noteTask(index, step)
		m.tellRegions(index, job, from)
		return step.Answer
	case calls.KindBroadcast, calls.KindRelay:
		if call.Kind == calls.KindRelay {
			from.kind = relayed
		}
		for from.place = range m.instances {
			switch {
			case from.place == n.instance || m.hasRegions():
			case call.Kind == calls.KindBroadcast && m.happens(LostMessage):
				m.noteTask(index, history.Step{What: history.Dropped, Kind: call.Kind, To: from.place})
			default:
				m.addJob(job, from, from.place, call.Message())
			}
		}
	}
	m.noteTask(index, step)
	return step.Answer
}

// end answers a task's client, or hands a job that failed back to its queue.
func (m *machine) end(index int, value rows.Value, err calls.Error, why string) {
	t := m.tasks[index]
	if t.via.isRequest() && !t.timedOut {
		m.answerClient(index, value, err, why)
	}
	m.noteTask(index, history.Step{What: history.Ended})
	m.tasks[index] = task{}
	if t.via.redelivers() && err != 0 && err != calls.ErrSoldOut {
		m.tasks[index] = task{node: t.root(), turn: t.turn}
	}
}

func (m *machine) answerClient(index int, value rows.Value, err calls.Error, why string) {
	t := &m.tasks[index]
	m.noteTask(index, history.Step{
		What: history.Answered, Op: t.message.Op, Value: t.message.Value, Answer: calls.Answer{Value: value, Err: err}, Why: why, Final: true,
	})
	if t.via == reading {
		madeUp := value.Source().Guessed() || value.Size() == 0 && !value.Absent()
		if err == 0 && !madeUp && m.place(value.Version) < t.floor {
			m.harm |= 1 << explain.StaleRead
		}
		return
	}
	name := t.message.Value.Version
	m.answered |= 1 << writerOf(name)
	if err == 0 {
		m.acked |= 1 << writerOf(name)
		m.putInOrder(name)
	}
}

// nobody is the task index of a step that no handler takes, such as a rogue write.
const nobody = -1

func (m *machine) noteTask(index int, step history.Step) {
	if m.tracing && index != nobody {
		step.Actor = m.tasks[index].actor()
		step.Actor.Region = m.regionOf(step.Actor.Instance)
	}
	m.note(step)
}

package verify

// This file moves one task by one step: a remote call, or a run of accesses to its instance's memory.

import (
	"slices"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/tape"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

// blocked reports whether a task waits for another: to be woken, for its turn, or for the row's lock.
func (s *state) blocked(index int) bool {
	t := &s.tasks[index]
	writes := t.parent != nil && t.call().Kind >= tape.KindApply && t.call().Kind <= tape.KindBegin
	return t.ticket != 0 || (t.turn > 1 || writes) && slices.ContainsFunc(s.tasks, func(other task) bool {
		if other.node == nil || other.node == t.node {
			return false
		}
		ahead := other.turn != 0 && other.turn < t.turn && other.via == t.via
		return writes && other.locksRow || ahead && (t.via == changeLog && other.job == t.job || t.via == relayed && other.instance == t.instance)
	})
}

func (m *machine) step(index int) bool {
	if m.blocked(index) {
		return false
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
	for i := range m.tasks { // it may have woken others to their end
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
		var answer tape.Answer
		var items []rows.Item
		call := m.tasks[index].call()
		remote := m.isRemote(call)
		switch {
		case local && (remote || call.Kind == tape.KindSleep):
			return true
		case remote && m.blocked(index):
			return false
		case call.Kind == tape.KindSleep:
		case call.Kind == tape.KindChance:
			m.chance, answer.Value.Number = true, int64(m.pick(2))*(1<<53-1)
		case call.Kind == tape.KindAwait && call.TTL > 0:
			m.tasks[index].ticket = m.nextRank()
			return true
		default:
			answer, items = m.perform(index, call)
			local = true
		}
		to, retried := m.answer(m.tasks[index].node, answer, items)
		if m.tasks[index].node = to; remote || retried {
			break
		}
	}
	return true
}

func (m *machine) isRemote(call *tape.Call) bool {
	if call.Kind <= tape.KindFillRows {
		return m.plan.Stores[call.Target].Kind == strategies.Server
	}
	return call.Kind >= tape.KindRead && call.Kind <= tape.KindRollback || call.Kind == tape.KindPublish || call.Kind == tape.KindJournal
}

func (m *machine) perform(index int, call *tape.Call) (answer tape.Answer, items []rows.Item) {
	switch {
	case call.Kind <= tape.KindWake:
		return m.useStore(index, call)
	case call.Kind <= tape.KindScan:
		return m.query(index, call)
	case call.Kind <= tape.KindRollback:
		return m.change(index, call), nil
	}
	m.post(index, call)
	return answer, nil
}

func (m *machine) post(index int, call *tape.Call) {
	n := m.tasks[index].node
	from, job := origin{parent: n.token, kind: spawned, nth: len(n.tape.Log()), delayed: call.TTL > 0}, strategies.Job(call.Target)
	step := history.Step{What: history.Called, Kind: call.Kind, Place: "queue"}
	switch call.Kind {
	case tape.KindSpawn:
		m.addJob(job, from, n.instance, call.Message())
	case tape.KindPublish:
		from.kind = queued
		m.addJob(job, from, anywhere, call.Message())
	case tape.KindBroadcast, tape.KindRelay:
		if call.Kind == tape.KindRelay {
			from.kind = relayed
		}
		for from.place = range m.instances {
			if from.place != n.instance {
				m.addJob(job, from, from.place, call.Message())
			}
		}
	}
	if call.Kind < tape.KindPublish {
		step.Place = ""
	}
	if call.Kind != tape.KindJournal {
		step.Why = m.plan.Jobs[job].Name
	}
	m.noteTask(index, step)
}

// end answers a task's client, or hands a job that failed back to its queue.
func (m *machine) end(index int, value rows.Value, err tape.Error, why string) {
	t := m.tasks[index]
	if t.via <= writing {
		m.noteTask(index, history.Step{
			What: history.Answered, Op: t.message.Op, Value: t.message.Value, Answer: tape.Answer{Value: value, Err: err}, Why: why, Final: true,
		})
	}
	m.noteTask(index, history.Step{What: history.Ended})
	m.tasks[index] = task{}
	switch {
	case t.via == reading:
		madeUp := value.Source() >= rows.FromFilter || value.Size() == 0 && !value.Absent()
		if err == 0 && !madeUp && m.place(value.Version) < t.floor {
			m.harm |= 1 << explain.StaleRead
		}
	case t.via == writing:
		name := t.message.Value.Version
		if m.answered |= 1 << writerOf(name); err == 0 {
			m.acked |= 1 << writerOf(name)
			m.putInOrder(name)
		}
	case t.via >= queued && err != 0 && err != tape.ErrSoldOut:
		m.tasks[index] = task{node: t.root(), turn: t.turn}
	}
}

func (m *machine) noteTask(index int, step history.Step) {
	if m.tracing {
		step.Actor = m.tasks[index].actor()
		m.note(step)
	}
}

func (m *machine) rowAt(version rows.Version) rows.Value {
	value := m.row.From(rows.FromDB)
	value.Version = version
	return value
}

// query reads the one row. No other exists.
func (m *machine) query(index int, call *tape.Call) (answer tape.Answer, items []rows.Item) {
	row, place := m.rowAt(rows.Version(m.db)), "db"
	if m.Fault == ReplicaLag && call.Kind != tape.KindReadPrimary {
		applied := len(m.lagging) - m.pick(len(m.lagging)+1)
		if m.lagging, place = slices.Delete(m.lagging, 0, applied), "db replica"; len(m.lagging) > 0 {
			row.Version = m.lagging[0]
		}
	}
	m.noteTask(index, history.Step{What: history.Called, Kind: call.Kind, Place: place, Answer: tape.Answer{Value: row, Found: true}})
	read := func(key rows.Key) rows.Item {
		if key.Row() != 0 {
			return rows.Item{Key: key, Value: rows.Value{}.With(rows.Absent).From(rows.FromDB)}
		}
		return rows.Item{Key: key, Value: row, Found: true}
	}
	switch call.Kind {
	case tape.KindReadMany:
		for _, item := range call.Items {
			items = append(items, read(item.Key))
		}
	case tape.KindScan:
		if answer.Done = true; call.Key.Row() == 0 && call.Count > 0 {
			items = append(items, read(0))
		}
	default:
		answer.Value = read(call.Key).Value
	}
	return answer, items
}

func (m *machine) change(index int, call *tape.Call) (answer tape.Answer) {
	t := &m.tasks[index]
	switch call.Kind {
	case tape.KindApply:
		answer.Value = m.commit(index, call.Write())
	case tape.KindApplyMany:
		for _, write := range call.Writes {
			answer.Value = m.commit(index, write)
		}
	case tape.KindCommit:
		if !t.locksRow {
			answer.Err = tape.ErrDB
			break
		}
		begun := t.parent
		for begun.call().Kind != tape.KindBegin {
			begun = begun.parent
		}
		t.locksRow = false
		answer.Value = m.commit(index, begun.call().Write())
	default:
		t.locksRow = call.Kind == tape.KindBegin
		m.noteTask(index, history.Step{What: history.Called, Kind: call.Kind, Place: "db", Value: call.Value})
	}
	return answer
}

func (m *machine) commit(index int, write rows.Write) rows.Value {
	if write.Key.Row() != 0 || write.Op != rows.Update {
		panic(beyond("it writes something other than an update of the one row"))
	}
	if m.commits++; m.commits > 100 {
		panic(beyond("it commits again and again"))
	}
	m.putInOrder(write.Value.Version)
	before, place := m.db, m.place(write.Value.Version)
	for writer := range m.writers {
		if m.acked>>writer&1 != 0 && m.order[writer] > place && m.order[writer] <= before {
			m.harm |= 1 << explain.LostWrite
		}
	}
	if m.db = place; m.Fault == ReplicaLag {
		m.lagging = append(m.lagging, rows.Version(before))
	}
	row := m.rowAt(rows.Version(place))
	step := history.Step{What: history.Committed, Op: write.Op, Value: write.Value, Place: "db", Answer: tape.Answer{Value: row}, Before: rows.Version(before)}
	for i, trigger := range m.plan.Triggers {
		if trigger.On == strategies.OnChange {
			logged := rows.Write{Op: write.Op, Value: row.From(rows.FromNowhere)}
			m.addJob(trigger.Job, origin{kind: changeLog, nth: int(m.commits), place: i}, anywhere, tape.Message{Write: logged})
			step.Why = history.Logged
		}
	}
	m.noteTask(index, step)
	return row
}

package verify

// This file injects the faults that happen between the handlers' steps.

import (
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

// injectFault picks a fault and applies it. It returns false if that fault is not possible in this state.
func (m *machine) injectFault() bool {
	if m.leavesLocks() && m.pick(2) == 1 {
		return m.onSomeCell(func(at int) bool { return m.abandoned(&m.state, at) && m.expireLock(at) })
	}
	switch m.faults[m.pick(len(m.faults))] {
	case Crash:
		return !m.crashed && m.crash(m.pick(m.instances))
	case Eviction:
		return m.onSomeCell(m.evict)
	case LockExpiry:
		return m.onSomeCell(m.expireLock)
	case Expiry:
		return m.onSomeCell(m.expire)
	case Failover:
		return m.failOver()
	case Timeout:
		return len(m.tasks) > 0 && m.timeOut(m.pick(len(m.tasks)))
	case RogueWrite:
		return int(m.writers) < m.Writers && m.lastTicks == 0 && m.rogueWrite()
	}
	return false
}

func (m *machine) onSomeCell(apply func(at int) bool) bool {
	if len(m.state.cells) == 0 {
		return false
	}
	at := m.pick(len(m.state.cells))
	return m.state.cells[at] != 0 && apply(at)
}

func (m *machine) evict(at int) bool {
	spec := &m.plan.Stores[m.addresses[at].store]
	if spec.Disk != 0 {
		return spec.Capacity.Limited() && m.moveToDisk(at)
	}
	return (spec.Kind == strategies.Server || spec.Kind == strategies.Tier && spec.Capacity.Limited()) && m.drop(at, history.Evicted)
}

// moveToDisk hands a tier's entry to the disk behind it. A read does not bring it back here, since it is served,
// invalidated and expired alike in either place.
func (m *machine) moveToDisk(at int) bool {
	a, cell := m.addresses[at], m.cell(at)
	a.store = uint8(m.plan.Stores[a.store].Disk)
	m.put(at, calls.Cell{}, history.Moved)
	m.put(m.locate(a), cell, history.Replaced)
	return true
}

// stopGracefully decides whether an instance that has a persistent tier shuts down gracefully, and if so saves its tiers.
func (m *machine) stopGracefully(instance int) bool {
	if !slices.ContainsFunc(m.plan.Stores, func(s strategies.StoreSpec) bool { return s.Persistent }) || m.pick(2) == 0 {
		return false
	}
	for at := range m.state.cells {
		if a := m.addresses[at]; a.instance == instance && m.state.cells[at] != 0 && m.plan.Stores[m.plan.Stores[a.store].Disk].Persistent {
			m.moveToDisk(at)
		}
	}
	return true
}

// drop empties a cell, whatever it holds.
func (m *machine) drop(at int, why string) bool {
	switch a, cell := m.addresses[at], m.cell(at); {
	case !m.tracing || m.holdsRow(a, &cell):
	case a.key.Space() == rows.LockSpace || a.key.Space() == rows.TagSpace:
		m.note(history.Step{What: history.Removed, Key: storyKey(a.key), Value: cell.Value, Place: m.placeName(a), Region: m.regionOf(a.instance), Why: why})
	case !cell.Filled:
		m.note(history.Step{What: history.Removed, Key: a.key.Lock(), Place: m.placeName(a), Why: leaseName(cell) + " is " + why})
	default:
		m.note(history.Step{What: history.Removed, Key: a.key, Place: m.placeName(a), Why: "an entry is " + why})
	}
	m.put(at, calls.Cell{}, why)
	return true
}

func (m *machine) expireLock(at int) bool {
	a, cell := m.addresses[at], m.cell(at)
	switch {
	case m.plan.Stores[a.store].Kind != strategies.Server:
		return false
	case a.key.Space() == rows.LockSpace:
		return cell.Expires < units.Never && m.drop(at, history.Expired)
	case cell.Lease == 0:
		return false
	}
	m.note(history.Step{What: history.Removed, Key: a.key.Lock(), Place: m.placeName(a), Why: leaseName(cell) + " expires"})
	cell.Lease = 0
	m.put(at, cell, "")
	return true
}

func leaseName(cell calls.Cell) string {
	if cell.IsTombstone() {
		return "the tombstone"
	}
	return "the lease"
}

// leavesLocks reports whether a handler can end without releasing its lock or lease.
func (m *machine) leavesLocks() bool { return m.allows(Crash) || m.allows(LostOp) || m.allows(Timeout) }

// abandoned reports whether a cell has a lock or lease whose holder is gone, so that it will run out.
func (m *machine) abandoned(s *state, at int) bool {
	cell := &m.stores.cells[s.cells[at]]
	holder := int64(cell.Lease)
	if a := m.addresses[at]; a.key.Space() == rows.LockSpace && a.store == calls.SharedCache && cell.Expires < units.Never {
		holder = cell.Value.Number
	}
	return holder > 0 && holder <= int64(len(m.tokens)) &&
		!slices.ContainsFunc(s.tasks, func(t task) bool { return int64(t.token) == holder || int64(t.askedBy) == holder })
}

// expire ends an entry's freshness if it has a logical expiry, and otherwise the entry.
func (m *machine) expire(at int) bool {
	a, cell := m.addresses[at], m.cell(at)
	if !cell.Filled || a.key.Space() == rows.LockSpace {
		return false
	}
	return m.age(at) || cell.Expires < units.Never && m.drop(at, history.Expired)
}

// age puts a copy's logical expiry in the past, and reports whether it had one ahead.
func (m *machine) age(at int) bool {
	a, cell := m.addresses[at], m.cell(at)
	if !m.holdsRow(a, &cell) || cell.Value.Fresh <= 0 {
		return false
	}
	cell.Value.Fresh = -1
	m.put(at, cell, "")
	m.note(m.copyStep(history.Aged, a, cell.Value, ""))
	return true
}

// failOver first takes a copy of an entry, as a replica or a snapshot does, and later puts it back.
func (m *machine) failOver() bool {
	switch {
	case m.failedOver:
		return false
	case m.savedCell == 0:
		return m.onSomeCell(func(at int) bool {
			a, cell := m.addresses[at], m.cell(at)
			m.savedAt, m.savedCell = uint8(at), m.state.cells[at]
			return a.store == calls.SharedCache && (m.holdsRow(a, &cell) || a.key.Space() == rows.TagSpace)
		})
	}
	if a := m.addresses[m.savedAt]; a.key.Space() == rows.TagSpace {
		m.note(history.Step{What: history.Removed, Key: storyKey(a.key), Place: m.placeName(a), Region: m.regionOf(a.instance), Why: history.Failover})
	}
	m.put(int(m.savedAt), m.stores.cells[m.savedCell], history.Failover)
	m.savedAt, m.savedCell, m.failedOver = 0, 0, true
	return true
}

func (m *machine) rogueWrite() bool {
	write := m.nextWrite()
	m.commit(nobody, write)
	m.answered |= 1 << writerOf(write.Value.Version)
	m.acked |= 1 << writerOf(write.Value.Version)
	m.note(history.Step{What: history.Answered, Op: write.Op, Value: write.Value, Final: true})
	return true
}

// timeOut ends a task's wait for another, or makes its client give up.
func (m *machine) timeOut(index int) bool {
	t := &m.tasks[index]
	switch {
	case t.late || t.parent == nil:
		return false
	case t.waitRank != 0 && t.call().TTL < units.Never && m.pick(2) == 0:
		t.node, _ = m.answer(t.node, calls.Answer{Err: calls.ErrWaited}, nil)
		t.waitRank = 0
		return m.step(index)
	case t.timedOut || !t.via.isRequest():
		return false
	}
	t.timedOut = true
	if m.stops(t) && !m.refuses(t) {
		return false // it would go on until its next call that is refused, and may as well time out there
	}
	m.answerClient(index, rows.Value{}, calls.ErrTimeout, "")
	if !m.stops(t) {
		return true
	}
	t.waitRank = 0
	if m.isQueryWrite(t) && m.pick(2) == 1 {
		m.leaveCallBehind(index)
	}
	return m.step(index)
}

// stops reports whether a task is cancelled: its client has timed out, and it is a read, or a write under
// CancelWrites.
func (m *machine) stops(t *task) bool {
	return t.timedOut && (t.via == reading || m.CancelWrites)
}

// refuses reports whether a task's next call fails because the task was stopped.
func (m *machine) refuses(t *task) bool {
	return m.stops(t) && !t.call().TidiesUp(m.callsServer(t.call()))
}

func (m *machine) isQueryWrite(t *task) bool {
	kind := t.call().Kind
	return kind == calls.KindApply || kind == calls.KindApplyMany || kind == calls.KindCommit
}

// changesCache reports whether a call is a command that can change a cache server.
func (m *machine) changesCache(call *calls.Call) bool {
	return m.callsServer(call) && !call.Verb.OnlyReads()
}

// leaveCallBehind detaches a task's next call, so that it can reach its store after the task has moved on.
func (m *machine) leaveCallBehind(index int) {
	late := task{node: m.tasks[index].node, late: true}
	if t := &m.tasks[index]; t.call().Kind == calls.KindCommit {
		late.locksRow, t.locksRow = t.locksRow, false
	} else if m.isQueryWrite(t) && !m.NoRowLocks {
		// The database has the statement, so later writes of the row wait for it.
		late.locksRow = !slices.ContainsFunc(m.tasks, func(other task) bool { return other.locksRow })
	}
	m.tasks = append(m.tasks, late)
}

// crash ends an instance's handlers, wipes its memory and starts it again. What they had sent may still arrive.
func (m *machine) crash(instance int) bool {
	m.crashed = true
	graceful, what := m.stopGracefully(instance), "crashes and restarts"
	if graceful {
		what = "restarts, and keeps its disk"
	}
	m.note(history.Step{What: history.Removed, Key: rows.Key(0).Lock(), Place: fmt.Sprint("instance ", instance), Why: what})
	for i := range m.tasks {
		t := m.tasks[i]
		if t.instance != instance || t.late {
			continue
		}
		if t.parent != nil && (m.isQueryWrite(&t) || m.changesCache(t.call())) && m.pick(2) == 1 {
			m.leaveCallBehind(i)
		}
		if t.via == spawned || t.via == relayed {
			m.noteTask(i, history.Step{What: history.Dropped, Leader: t.askedBy, Why: history.Crashed})
		}
		m.end(i, rows.Value{}, calls.ErrRefused, history.Crashed)
	}
	for at := range m.state.cells {
		if a := m.addresses[at]; a.instance == instance && !m.plan.Stores[a.store].Durable && (!graceful || !m.plan.Stores[a.store].Persistent) {
			m.put(at, calls.Cell{}, "its instance stopped")
		}
	}
	for i, trigger := range m.plan.Triggers {
		if trigger.On == assembly.OnRestart {
			m.addJob(trigger.Job, origin{kind: spawned, nth: i, place: -1}, instance, calls.Message{})
		}
	}
	return true
}

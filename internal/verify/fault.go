package verify

import (
	"fmt"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/tape"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

// Fault is the one kind of mishap that a search allows.
type Fault string

// The faults. A crash happens at most once, and the others any number of times.
const (
	None       Fault = "none"
	Eviction   Fault = "eviction"    // an entry goes, with its lease; a lock never does
	LostOp     Fault = "lost-op"     // a writer's cache command fails and does nothing
	LockExpiry Fault = "lock-expiry" // a lock or lease runs out under its holder
	Crash      Fault = "crash"       // an instance dies between two steps, and comes back empty
	ReplicaLag Fault = "replica-lag" // queries go to a replica that may be any way behind
)

// Faults lists every Fault.
var Faults = []Fault{None, Eviction, LostOp, LockExpiry, Crash, ReplicaLag}

// strike lets the fault happen, if it is one that needs no handler's call.
func (m *machine) strike() bool {
	switch {
	case m.Fault == Crash && !m.crashed:
		m.crash(m.pick(m.instances))
		return true
	case len(m.state.cells) == 0 || m.Fault != Eviction && m.Fault != LockExpiry:
		return false
	}
	at := m.pick(len(m.state.cells))
	a, cell := m.addresses[at], m.cell(at)
	switch {
	case a.store != tape.SharedCache || cell.Empty():
		return false
	case m.Fault == Eviction && a.key.Space() < rows.LockSpace:
		if !m.holdsRow(a, &cell) {
			m.note(history.Step{What: history.Removed, Key: a.key.Lock(), Place: "cache", Why: "a lease or piece is evicted"})
		}
		m.put(at, tape.Cell{}, "evicted")
	case m.Fault == LockExpiry && a.key.Space() == rows.LockSpace:
		m.note(history.Step{What: history.Removed, Key: a.key, Place: "cache", Why: "the lock expires"})
		m.put(at, tape.Cell{}, "")
	case m.Fault == LockExpiry && cell.Lease != 0:
		m.note(history.Step{What: history.Removed, Key: a.key.Lock(), Place: "cache", Why: "the lease expires"})
		cell.Lease = 0
		m.put(at, cell, "")
	default:
		return false
	}
	return true
}

// crash ends an instance's handlers, wipes its memory and starts it again.
func (m *machine) crash(instance int) {
	m.crashed = true
	m.note(history.Step{What: history.Removed, Key: rows.Key(0).Lock(), Place: fmt.Sprint("instance ", instance), Why: "crashes and restarts"})
	for i := range m.tasks {
		if t := m.tasks[i]; t.instance == instance {
			m.end(i, rows.Value{}, tape.ErrRefused, history.Crashed)
		}
	}
	for at := range m.state.cells {
		if a := m.addresses[at]; a.instance == instance && !m.plan.Stores[a.store].Durable {
			m.put(at, tape.Cell{}, "its instance stopped")
		}
	}
	for i, trigger := range m.plan.Triggers {
		if trigger.On == strategies.OnRestart {
			m.addJob(trigger.Job, origin{kind: spawned, nth: i, place: -1}, instance, tape.Message{})
		}
	}
}

package verify

// This file says what can happen next: who may move, and which faults may strike.

import (
	"fmt"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/tape"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

// harms is a set of explain.Harm.
type harms uint8

func (h harms) has(harm explain.Harm) bool { return h>>harm&1 != 0 }

// machine makes a state's successors, one at a time, in its own state.
type machine struct {
	Options
	tree
	stores
	state
	choices
	row       rows.Value // as it is at the start
	instances int        // that need telling apart
	timers    []timer
	harm      harms // that the last move did
	mover     mover

	tracing bool
	trace   []history.Step
}

type timer struct {
	job      strategies.Job
	instance int
}

// mover says who made a move, for a script.
type mover struct {
	node  *node
	fault bool
}

// choices enumerates the ways through a move, like an odometer whose wheels appear as it turns.
type choices struct {
	wheels []wheel
	next   int
}

type wheel struct{ at, size int }

func (c *choices) pick(size int) int {
	if c.next == len(c.wheels) {
		c.wheels = append(c.wheels, wheel{0, size})
	}
	c.next++
	return c.wheels[c.next-1].at
}

func (c *choices) advance() bool {
	for c.next = 0; len(c.wheels) > 0; c.wheels = c.wheels[:len(c.wheels)-1] {
		last := &c.wheels[len(c.wheels)-1]
		if last.at++; last.at < last.size {
			return true
		}
	}
	return false
}

// each leaves every outcome of a move in m.state in turn, until visit returns false.
func (m *machine) each(from *state, move func() bool, visit func() bool) {
	m.choices = choices{wheels: m.wheels[:0]}
	for more := true; more; more = m.advance() {
		m.copyFrom(from)
		m.harm, m.mover, m.trace = 0, mover{}, m.trace[:0]
		if move() {
			if m.tidy(); !visit() {
				return
			}
		}
	}
}

// move makes one move, and reports whether the one that it picked was possible.
func (m *machine) move() bool {
	tasks := len(m.tasks)
	switch choice := m.pick(tasks + 3 + len(m.timers)); {
	case choice < tasks:
		return m.step(choice)
	case choice == tasks:
		return int(m.readers) < m.Readers && m.lastTicks == 0 && m.step(m.addReader())
	case choice == tasks+1:
		return int(m.writers) < m.Writers && m.lastTicks == 0 && m.step(m.addWriter())
	case choice == tasks+2:
		m.mover.fault = true
		return m.strike()
	default:
		return m.tick(choice - tasks - 3)
	}
}

// Clients of one kind are alike, so they begin in the order of their numbers.
func (m *machine) addReader() int {
	m.readers++
	i := m.add(handler{via: reading, token: m.token(origin{kind: reading, nth: int(m.readers)}), instance: home(m.plan.RouteReads)})
	m.tasks[i].floor = m.latest(m.answered)
	return i
}

func (m *machine) addWriter() int {
	write := rows.Write{Op: rows.Update, Value: rows.Value{Version: writeName(m.writers)}.WithSize(m.row.Size())}
	m.writers++
	token := m.token(origin{kind: writing, nth: int(m.writers)})
	return m.add(handler{via: writing, message: tape.Message{Write: write}, token: token, instance: home(m.plan.RouteWrites)})
}

func home(routed bool) int {
	if routed {
		return 0
	}
	return anywhere
}

func (m *machine) add(h handler) int {
	if len(m.tasks) >= maxTasks {
		panic(tooManyTasks)
	}
	t := task{node: m.root(h)}
	if h.via == relayed || h.via == changeLog {
		t.turn = m.nextRank()
	}
	m.tasks = append(m.tasks, t)
	return len(m.tasks) - 1
}

func (m *machine) addJob(job strategies.Job, from origin, instance int, message tape.Message) int {
	return m.add(handler{via: from.kind, job: &m.plan.Jobs[job], message: message, token: m.token(from), askedBy: from.parent, instance: instance, delayed: from.delayed})
}

// tick fires a timer: once at any moment, and once more when all else is over, as it would in time.
func (m *machine) tick(index int) bool {
	switch {
	case len(m.tasks) == 0 && m.pick(2) == 1:
		if int(m.lastTicks) != index {
			return false
		}
		m.lastTicks++
	case m.ticked>>index&1 != 0 || m.lastTicks > 0:
		return false
	}
	m.ticked |= 1 << index
	t := m.timers[index]
	return m.step(m.addJob(t.job, origin{kind: spawned, nth: -1 - int(m.lastTicks), place: index}, t.instance, tape.Message{}))
}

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

// quiet reports whether nothing more will happen unless a fault strikes or another client comes:
// all is finished, or waits for good.
func (m *machine) quiet(s *state) bool {
	if len(s.tasks) == 0 {
		return int(s.lastTicks) == len(m.timers)
	}
	for i := range s.tasks {
		if !s.blocked(i) && !s.tasks[i].polls {
			return false
		}
	}
	for i := range s.tasks {
		if !s.blocked(i) && !m.spins(s, i) {
			return false
		}
	}
	return true
}

// spins reports whether a task that runs alone only comes back to where it is.
func (m *machine) spins(s *state, index int) bool {
	const longestTry = 16
	start, token := string(s.encode(nil)), s.tasks[index].token
	m.copyFrom(s)
	for range longestTry {
		m.choices = choices{wheels: m.wheels[:0]}
		if i := slices.IndexFunc(m.tasks, func(t task) bool { return t.token == token }); i < 0 || !m.step(i) {
			return false
		}
		if m.tidy(); string(m.encode(nil)) == start {
			return true
		}
	}
	return false
}

// judgeQuiet returns what is wrong with a state in which nothing more will happen.
func (m *machine) judgeQuiet(s *state) (wrong harms) {
	for at, id := range s.cells {
		a, cell := m.addresses[at], &m.stores.cells[id]
		if m.holdsRow(a, cell) && m.serves(a) && !cell.Value.Has(rows.Outdated) && s.place(cell.Value.Version) != s.db {
			wrong |= 1 << explain.WrongCopy
		}
	}
	if s.latest(s.acked) > s.db {
		wrong |= 1 << explain.LostWrite
	}
	return wrong
}

func (m *machine) note(step history.Step) {
	if m.tracing {
		m.trace = append(m.trace, step)
	}
}

// stamp gives steps the order of a history: each move is one instant, and a read arrives in its first.
func stamp(steps []history.Step, move []history.Step) []history.Step {
	var now time.Duration
	if len(steps) > 0 {
		now = steps[len(steps)-1].At
	}
	for _, step := range move {
		step.At = now + 1
		if i := slices.IndexFunc(steps, func(s history.Step) bool { return s.Actor.ID == step.Actor.ID }); i >= 0 {
			step.Arrived = steps[i].At
		}
		steps = append(steps, step)
	}
	return steps
}

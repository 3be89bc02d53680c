package verify

// This file generates a state's successors, and recognises states in which nothing more happens.

import (
	"slices"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

// harms is a set of explain.Harm, the kinds of violation.
type harms uint8

func (h harms) has(harm explain.Harm) bool { return h>>harm&1 != 0 }

// machine generates the successors of a state, one at a time. It builds each in its embedded state.
type machine struct {
	Options
	tree
	stores
	state
	choices
	faults     []Fault    // the parts of Options.Fault
	ranks      bool       // the strategy asked how popular a row is
	redelivers bool       // some job came by the queue or the change log
	row        rows.Value // as it is at the start
	instances  int        // how many are modelled: 1 if all behave alike
	timers     []timer
	harm       harms // the violations that the last move caused
	mover      mover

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

// each tries every outcome of a move. It calls visit with the outcome in m.state, until visit returns false.
func (m *machine) each(from *state, move func() bool, visit func() bool) {
	m.choices = choices{digits: m.digits[:0]}
	for more := true; more; more = m.advance() {
		m.copyFrom(from)
		m.harm, m.mover, m.trace = 0, mover{}, m.trace[:0]
		if !move() {
			continue
		}
		m.normalise()
		if !visit() {
			return
		}
	}
}

// move picks one move and makes it. It returns false if that move is not possible in this state.
func (m *machine) move() bool {
	tasks := len(m.tasks)
	switch choice := m.pick(tasks + 3 + len(m.timers) + int(bit(len(m.lagging) > 0))); {
	case choice < tasks:
		return m.step(choice)
	case choice == tasks:
		return int(m.readers) < m.Readers && m.lastTicks == 0 && m.step(m.addReader())
	case choice == tasks+1:
		return int(m.writers) < m.Writers && m.lastTicks == 0 && m.step(m.addWriter())
	case choice == tasks+2:
		m.mover.fault = true
		return m.injectFault()
	case choice < tasks+3+len(m.timers):
		return m.tick(choice - tasks - 3)
	default:
		return m.replicate()
	}
}

// addReader starts the next reader. Clients of one kind are alike, so they begin in the order of their numbers.
func (m *machine) addReader() int {
	m.readers++
	i := m.add(handler{via: reading, token: m.token(origin{kind: reading, nth: int(m.readers)}), instance: m.home(m.plan.RouteReads)})
	m.tasks[i].floor = m.latest(m.answered)
	return i
}

func (m *machine) addWriter() int {
	write := m.nextWrite()
	token := m.token(origin{kind: writing, nth: int(m.writers)})
	return m.add(handler{via: writing, message: calls.Message{Write: write}, token: token, instance: m.home(m.plan.RouteWrites)})
}

func (m *machine) nextWrite() rows.Write {
	m.writers++
	return rows.Write{Op: rows.Update, Value: rows.Value{Version: writeName(m.writers - 1)}.WithSize(m.row.Size())}
}

func (m *machine) home(routed bool) int {
	if routed && !m.hasRegions() {
		return 0
	}
	return anywhere
}

func (m *machine) add(h handler) int {
	if len(m.tasks) >= maxTasks {
		panic(tooManyTasks)
	}
	t := task{node: m.root(h)}
	m.redelivers = m.redelivers || h.via.redelivers()
	if h.via == relayed || h.via == changeLog {
		t.turn = m.nextRank()
	}
	m.tasks = append(m.tasks, t)
	return len(m.tasks) - 1
}

func (m *machine) addJob(job strategies.Job, from origin, instance int, message calls.Message) int {
	return m.add(handler{
		via: from.kind, job: &m.plan.Jobs[job], message: message, token: m.token(from), askedBy: from.parent, instance: instance,
		delayed: from.delayed, remote: from.remote, after: from.after, far: m.isFar(instance),
	})
}

// tick fires a timer. Each fires at most twice: once at any moment, and once after all other work has ended, as a
// real timer eventually would.
func (m *machine) tick(index int) bool {
	switch {
	case len(m.tasks) == 0 && !m.replicates(&m.state) && m.pick(2) == 1:
		if int(m.lastTicks) != index {
			return false
		}
		m.lastTicks++
	case m.ticked>>index&1 != 0 || m.lastTicks > 0:
		return false
	}
	m.ticked |= 1 << index
	t := m.timers[index]
	return m.step(m.addJob(t.job, origin{kind: spawned, nth: -1 - int(m.lastTicks), place: index}, t.instance, calls.Message{}))
}

// quiet reports whether the system is quiescent: every task has finished or waits for ever, so nothing more
// happens without a new fault or client.
func (m *machine) quiet(s *state) bool {
	if m.replicates(s) {
		return false
	}
	if len(s.tasks) == 0 {
		return int(s.lastTicks) == len(m.timers)
	}
	for i := range s.tasks {
		if !s.blocked(i) && (!s.tasks[i].polls || s.tasks[i].late) {
			return false
		}
	}
	for at := range s.cells {
		if m.leavesLocks() && m.abandoned(s, at) {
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

// spins reports whether a task, if it alone runs, loops back to the same state.
func (m *machine) spins(s *state, index int) bool {
	const longestTry = 16
	start, token := string(s.encode(nil)), s.tasks[index].token
	m.copyFrom(s)
	for range longestTry {
		m.choices = choices{digits: m.digits[:0]}
		if i := slices.IndexFunc(m.tasks, func(t task) bool { return t.token == token }); i < 0 || !m.step(i) {
			return false
		}
		m.normalise()
		if string(m.encode(nil)) == start {
			return true
		}
	}
	return false
}

// judgeQuiet returns what is wrong with a state in which nothing more will happen.
func (m *machine) judgeQuiet(s *state) (wrong harms) {
	for at, id := range s.cells {
		a, cell := m.addresses[at], &m.stores.cells[id]
		if m.holdsRow(a, cell) && m.serves(a, cell.Value) && s.place(cell.Value.Version) != s.db && m.tagsAccept(s, a) {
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

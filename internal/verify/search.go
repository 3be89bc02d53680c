package verify

import (
	"context"
	"slices"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/tape"
	"github.com/cachedrill/cachedrill/strategies"
)

// link says how a state was first reached: as which successor of which state, or as which start.
type link struct{ parent, ordinal int32 }

const noParent = -1

// search visits states breadth first, so the first way to a harm that it finds is a shortest.
type search struct {
	*machine
	starts  []*state
	seen    map[string]struct{}
	links   []link
	key     []byte
	found   [3]*witness
	settles bool // some state was quiet after every client had come
}

// witness is the last move of a way to a harm.
type witness struct {
	link
	quiet bool // the harm shows in the state that the move leads to, where all is quiet
}

type pending struct {
	*state
	index int32
}

// run returns early once all harms are found, and panics with beyond if it cannot finish.
func (s *search) run(ctx context.Context) error {
	var frontier, next []pending
	var spare []*state
	reach := func(reached *state, by link) {
		s.key = reached.encode(s.key[:0])
		if _, seen := s.seen[string(s.key)]; seen {
			return
		}
		if len(s.links) >= s.Budget {
			panic(outOfBudget(s.Budget))
		}
		kept := &state{}
		if last := len(spare) - 1; last >= 0 {
			kept, spare = spare[last], spare[:last]
		}
		kept.copyFrom(reached)
		s.seen[string(s.key)], next, s.links = struct{}{}, append(next, pending{kept, int32(len(s.links))}), append(s.links, by)
	}
	for i, start := range s.starts {
		reach(start, link{noParent, int32(i)})
	}
	for len(next) > 0 && slices.Contains(s.found[:], nil) {
		frontier, next = next, frontier[:0]
		for _, p := range frontier {
			if s.quiet(p.state) {
				s.settles = s.settles || int(p.readers) == s.Readers && int(p.writers) == s.Writers
				s.record(s.judgeQuiet(p.state), witness{s.links[p.index], true})
			}
		}
		for i, p := range frontier {
			if i%4096 == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			by := link{parent: p.index}
			s.each(p.state, s.move, func() bool {
				s.record(s.harm, witness{link: by})
				reach(&s.state, by)
				by.ordinal++
				return true
			})
			spare = append(spare, p.state)
		}
	}
	return nil
}

func (s *search) record(done harms, w witness) {
	for harm := range s.found {
		if done.has(explain.Harm(harm)) && s.found[harm] == nil {
			s.found[harm] = new(w)
		}
	}
}

// replay makes a witness's moves again, and returns their history.
func (s *search) replay(w *witness) []history.Step {
	path := []link{w.link}
	for path[0].parent != noParent {
		path = slices.Insert(path, 0, s.links[path[0].parent])
	}
	r := s.play(s.starts[path[0].ordinal])
	for _, by := range path[1:] {
		left := by.ordinal
		r.move(func() bool { left--; return left < 0 })
	}
	if w.quiet {
		return r.over()
	}
	return r.steps
}

// playing is one way through the states, with its history.
type playing struct {
	*machine
	now   *state
	steps []history.Step
}

func (m *machine) play(start *state) *playing {
	m.tracing = true
	p := &playing{machine: m, now: start}
	for at, id := range start.cells {
		if a, cell := m.addresses[at], &m.stores.cells[id]; m.holdsRow(a, cell) {
			p.steps = append(p.steps, m.copyStep(history.Stored, a, cell.Value, history.AtStart))
		}
	}
	return p
}

// move makes the first move that is wanted, and reports whether there was one.
func (p *playing) move(wanted func() bool) (moved bool) {
	p.each(p.now, p.machine.move, func() bool {
		if moved = wanted(); moved {
			p.now, p.steps = p.clone(), stamp(p.steps, p.trace)
		}
		return !moved
	})
	return moved
}

func (p *playing) over() []history.Step { return stamp(p.steps, []history.Step{{What: history.Over}}) }

// startStates returns the states before the first request: with the cache empty, with the row in
// the shared cache alone, and with the row read on one instance after another.
func (m *machine) startStates() []*state {
	m.copyFrom(&state{})
	for i, trigger := range m.plan.Triggers {
		for instance := range m.hosts(trigger) {
			if trigger.On == strategies.OnSetUp {
				m.runAlone(&m.plan.Jobs[trigger.Job], origin{kind: spawned, nth: i, place: -2 - instance}, instance)
			}
		}
	}
	empty := m.clone()
	starts := []*state{empty}
	if !m.plan.Caches {
		return starts
	}
	m.runAlone(&strategies.JobSpec{Name: "preload", Run: func(env strategies.Env, message strategies.Message) error {
		value, err := env.DB().Read(message.Key)
		if err == nil && m.plan.Fills {
			_, err = m.plan.Steps.Load(env, strategies.Load{Key: message.Key})
		} else if err == nil {
			_, err = m.plan.Steps.Offer(env, strategies.Set, message.Key, value)
		}
		return err
	}}, origin{kind: queued}, 0)
	starts = append(starts, m.clone())
	read := &strategies.JobSpec{Name: "first read", Run: func(env strategies.Env, message strategies.Message) error {
		_, err := m.plan.Steps.Read(env, message.Key)
		return err
	}}
	for instance := range m.instances {
		m.runAlone(read, origin{kind: queued, nth: 1 + instance}, instance)
		starts = append(starts, m.clone())
	}
	return starts
}

func (m *machine) hosts(trigger strategies.Trigger) int {
	if trigger.Where == strategies.EachInstance {
		return m.instances
	}
	return 1
}

// runAlone runs a job and all that it starts without a delay, taking the first of every choice.
func (m *machine) runAlone(job *strategies.JobSpec, from origin, instance int) {
	m.add(handler{via: spawned, job: job, token: m.token(from), instance: instance})
	for range tape.MaxCalls {
		moved := false
		for i := 0; i < len(m.tasks) && !moved; i++ {
			m.choices = choices{}
			moved = !m.tasks[i].delayed && m.step(i)
		}
		if m.tidy(); !moved {
			return
		}
	}
	panic(beyond("its work before the first request never ends"))
}

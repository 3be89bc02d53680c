package verify

import (
	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/strategies"
)

// startStates returns the states before the first request. Where copies have a logical expiry, they
// start both before it and past it.
func (m *machine) startStates() []*state {
	starts := m.freshStarts()
	for _, start := range starts {
		m.copyFrom(start)
		aged := false
		for at := range m.state.cells {
			aged = m.age(at) || aged
		}
		if aged {
			starts = append(starts, m.clone())
		}
	}
	return starts
}

// freshStarts returns these start states: an empty cache, the row only in the shared cache, and the row already
// read on each instance in turn.
func (m *machine) freshStarts() []*state {
	m.copyFrom(&state{})
	for i, trigger := range m.plan.Triggers {
		for instance := range m.hosts(trigger) {
			if trigger.On == assembly.OnSetUp {
				m.runAlone(&m.plan.Jobs[trigger.Job], origin{kind: spawned, nth: i, place: -2 - instance}, instance)
			}
		}
	}
	starts := []*state{m.clone()}
	if m.plan.Caches {
		for region := range m.hosts(assembly.Trigger{}) {
			m.runAlone(&assembly.JobSpec{Name: "preload", Run: m.preload}, origin{kind: queued, place: region}, region)
		}
		starts = append(starts, m.clone())
	}
	read := &assembly.JobSpec{Name: "first read", Run: func(env strategies.Env, message strategies.Message) error {
		_, err := m.plan.Steps.Read(env, message.Key)
		return err
	}}
	for instance := range m.instances {
		m.runAlone(read, origin{kind: queued, nth: 1 + instance}, instance)
		starts = append(starts, m.clone())
	}
	return starts
}

func (m *machine) preload(env strategies.Env, message strategies.Message) error {
	value, err := env.DB().Read(message.Key)
	switch {
	case err != nil:
	case m.plan.Fills:
		_, err = m.plan.Steps.Load(env, strategies.Load{Key: message.Key})
	default:
		_, err = m.plan.Steps.Offer(env, strategies.Set, message.Key, value)
	}
	return err
}

func (m *machine) hosts(trigger assembly.Trigger) int {
	if trigger.Where == strategies.EachInstance || m.hasRegions() {
		return m.instances
	}
	return 1
}

// runAlone runs a job and all that it starts without a delay, taking the first of every choice.
func (m *machine) runAlone(job *assembly.JobSpec, from origin, instance int) {
	m.add(handler{via: spawned, job: job, token: m.token(from), instance: instance})
	for range replaylog.MaxCalls {
		moved := false
		for i := 0; i < len(m.tasks) && !moved; i++ {
			m.choices = choices{}
			moved = !m.tasks[i].delayed && m.step(i)
		}
		m.normalise()
		if !moved {
			return
		}
	}
	panic(inconclusive("its work before the first request never ends"))
}

package verify

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/history"
)

// playback follows one path through the states, and records its history.
type playback struct {
	*machine
	now   *state
	steps []history.Step
}

func (m *machine) play(start *state) *playback {
	m.tracing = true
	p := &playback{machine: m, now: start}
	for at, id := range start.cells {
		if a, cell := m.addresses[at], &m.stores.cells[id]; m.holdsRow(a, cell) {
			p.steps = append(p.steps, m.copyStep(history.Stored, a, cell.Value, history.AtStart))
			if !m.serves(a, cell.Value) {
				p.steps = append(p.steps, m.copyStep(history.Hidden, a, cell.Value, ""))
			}
			if cell.Value.Fresh < 0 {
				p.steps = append(p.steps, m.copyStep(history.Aged, a, cell.Value, ""))
			}
		}
	}
	return p
}

// move makes the first move that is wanted, and reports whether there was one.
func (p *playback) move(wanted func() bool) (moved bool) {
	p.each(p.now, p.machine.move, func() bool {
		if moved = wanted(); moved {
			p.now, p.steps = p.clone(), stamp(p.steps, p.trace)
		}
		return !moved
	})
	return moved
}

func (p *playback) over() []history.Step {
	return stamp(p.steps, append(p.rejectedCopies(p.now), history.Step{What: history.Over}))
}

// stamp appends a move's steps to a history and gives them times. Each move takes one instant, and a request
// arrives at the instant of its first step.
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

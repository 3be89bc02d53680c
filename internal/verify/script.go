package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/results"
)

// Script is one interleaving, chosen by hand.
type Script struct {
	Filled bool // the row starts in the shared cache
	// Moves names who takes each step: "r1" or "w2" for a client, a job's name, or "fault". After a
	// name, "!" applies the fault to that step, and "*" takes steps until the actor can take no more.
	Moves []string
}

// Play follows a script and tells what happened. The script must leave no work unfinished.
func Play(spec assembly.Spec, options Options, script Script) (story *results.Story, err error) {
	whyUnknown, err := guard(func() error {
		m := &machine{}
		if err := m.build(spec, options, false); err != nil {
			return err
		}
		starts := m.startStates()
		start := starts[0]
		if script.Filled && len(starts) > 1 {
			start = starts[1]
		}
		p := m.play(start)
		for i, move := range script.Moves {
			name, repeats := strings.CutSuffix(move, "*")
			if !p.take(name) {
				return fmt.Errorf("move %d, %q, is not possible", i+1, move)
			}
			for more := repeats; more; {
				more = len(p.steps) < 1000 && p.take(name)
			}
		}
		if !p.quiet(p.now) {
			return fmt.Errorf("work is left after:\n%s", explain.Text(explain.Tell(p.steps)))
		}
		story = explain.Tell(p.over(), explain.LostWrite, explain.StaleRead, explain.WrongCopy)
		return nil
	})
	if whyUnknown != "" {
		err = fmt.Errorf("the script cannot be followed: %s", whyUnknown)
	}
	return story, err
}

// take moves an actor until it has done something that a story shows, or has to wait.
func (p *playback) take(name string) (moved bool) {
	for range 10 {
		before := len(p.steps)
		if !p.move(func() bool { return p.moverName() == name }) {
			break
		}
		moved = true
		if slices.ContainsFunc(p.steps[before:], func(s history.Step) bool { return s.What != history.Began }) {
			break
		}
	}
	return moved
}

func (m *machine) moverName() string {
	n := m.mover.node
	if n == nil {
		return "fault"
	}
	name := n.role()
	for nth := 1; nth <= MaxClients && n.via.isRequest(); nth++ {
		if m.tokens[origin{kind: n.via, nth: nth}] == n.token {
			name = fmt.Sprint(name[:1], nth)
		}
	}
	if m.mover.fault {
		return name + "!"
	}
	return name
}

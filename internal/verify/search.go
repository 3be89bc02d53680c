package verify

import (
	"context"
	"slices"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/history"
)

// link says how a state was first reached: from which state and by which successor, or as which start state.
type link struct{ parent, ordinal int32 }

const noParent = -1

// search visits states breadth first, so the first path that it finds to a violation is a shortest one.
type search struct {
	*machine
	starts    []*state
	seen      map[string]struct{}
	links     []link
	key       []byte
	found     [3]*witness
	oneReader bool // see Options.Brief
	settles   bool // some state was quiet after every client had come
}

// witness is the last move of a path to a violation.
type witness struct {
	link
	quiet bool // the harm shows in the state that the move leads to, where all is quiet
}

type pending struct {
	*state
	index int32
}

// run returns early once it has found every kind of violation. It panics with inconclusive if it cannot finish.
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
		s.seen[string(s.key)] = struct{}{}
		next = append(next, pending{kept, int32(len(s.links))})
		s.links = append(s.links, by)
	}
	for i, start := range s.starts {
		reach(start, link{noParent, int32(i)})
	}
	for len(next) > 0 && s.undecided() {
		frontier, next = next, frontier[:0]
		for _, p := range frontier {
			if s.quiet(p.state) {
				s.settles = s.settles || (int(p.readers) == s.Readers || s.oneReader) && int(p.writers) == s.Writers
				s.record(s.judgeQuiet(p.state), witness{s.links[p.index], true})
			}
		}
		for i, p := range frontier {
			if i%4096 == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			s.oneReader = s.Brief && s.found[explain.WrongCopy] != nil && s.found[explain.StaleRead] != nil
			if s.oneReader && p.readers > 1 {
				continue
			}
			by := link{parent: p.index}
			s.each(p.state, s.move, func() bool {
				s.record(s.harm, witness{link: by})
				if !s.oneReader || s.readers <= 1 {
					reach(&s.state, by)
				}
				by.ordinal++
				return true
			})
			spare = append(spare, p.state)
		}
	}
	return nil
}

func (s *search) undecided() bool {
	for harm, w := range s.found {
		if w == nil && !s.ignored.has(explain.Harm(harm)) {
			return true
		}
	}
	return false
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
		remaining := by.ordinal
		r.move(func() bool { remaining--; return remaining < 0 })
	}
	if w.quiet {
		return r.over()
	}
	return r.steps
}

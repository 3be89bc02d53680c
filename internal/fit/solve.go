package fit

// This file chooses the model of a service that fits best, and samples the others that fit.

import (
	"context"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"

	"github.com/cachedrill/cachedrill/internal/random"
)

// A simpler model gives way only to one that has so much less misfit.
const clearlyBetter = 16

// solver holds the best model so far.
type solver struct {
	*evidence
	problem *problem
	best    solution
	rival   *problem // with the opposite answer to whether the cache is full, if no file says
}

// choose takes Zipf's law and one size for each prefix, unless the capture clearly speaks against that.
func (e *evidence) choose() *solver {
	s := &solver{evidence: e}
	s.solveFrom(e.known)
	start := s.best.clone()
	start.eviction, start.capacity = e.known.eviction, e.known.capacity
	changed := false
	for i := range start.kinds {
		if k := &start.kinds[i]; k.captured != nil {
			changed = e.refine(k) || changed
		}
	}
	if changed {
		s.solveFrom(start)
	}
	return s
}

func (s *solver) solveFrom(start service) {
	s.problem = newProblem(s.evidence, start, s.evicting)
	s.best = s.problem.solve(nil)
	if s.server != nil || s.misses < 0 {
		return
	}
	s.rival = newProblem(s.evidence, start, true)
	if full := s.rival.solve(nil); full.misfit < s.best.misfit-clearlyBetter/2 {
		s.problem, s.rival, s.best = s.rival, s.problem, full
	}
}

// refine lets a kind of data's law bend, or its sizes and writes follow the capture. It reports whether that was needed.
func (e *evidence) refine(k *kind) bool {
	alone := func(k kind) solution {
		return newProblem(&evidence{misses: -1}, service{kinds: []kind{k}, eviction: e.known.eviction}, false).solve(nil)
	}
	plain := alone(*k)
	bent := plain.kinds[0]
	for bend := float64(firstBend); bend < float64(len(k.captured.all))/2 && bent.pieces < mostPieces; bend *= bendFactor {
		bent.exponents[bent.pieces], bent.pieces = bent.exponents[0], bent.pieces+1
	}
	bent.tiered = true
	best := alone(bent)
	r := bent.popularityResiduals(best.kinds[0].shape().counts)
	writesStray := floats.Dot(r, r) > 4*clearlyBetter && k.writes > 0
	switch {
	case best.misfit < plain.misfit-clearlyBetter:
		*k = best.kinds[0]
	case k.captured.sizesFollow || writesStray:
		k.tiered = true
	}
	return k.tiered
}

// correct solves again until the simulator agrees, since theory knows only exact LRU and random eviction.
// It returns the best model's figures, and whether they are the simulator's.
func (s *solver) correct(ctx context.Context) (today prediction, ran bool, err error) {
	const rounds, near = 3, 0.015
	for round := 1; ; round++ {
		if today, ran, err = s.simulate(ctx, s.best.service, 1, s.best.capacity); !ran || s.misses < 0 || round == rounds {
			return today, ran, err
		}
		inTheory := s.best.today()
		expected := inTheory.times(s.problem.simulated, s.problem.inTheory)
		if math.Abs(ratioResidual(today.misses, expected.misses, near, s.reads/1e4)) < 1 && (s.server == nil || math.Abs(ratioResidual(today.entries, expected.entries, 2*near, 1)) < 1) {
			return today, ran, nil
		}
		for _, p := range []*problem{s.problem, s.rival} {
			if p != nil {
				p.simulated, p.inTheory = today, inTheory
			}
		}
		s.best = s.problem.solve(s.best.values)
	}
}

// others returns a sample of the models that fit about as well as the best.
func (s *solver) others(ctx context.Context) ([]solution, error) {
	tries := 48
	if s.known.kinds[0].captured == nil {
		tries = 200
	}
	found := make([]solution, tries)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range found {
		group.Go(func() error {
			if ctx.Err() == nil {
				found[i] = s.another(i)
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(found, func(other solution) bool {
		// Noise adds about one to the misfit for each unknown that the evidence fixes.
		return !(other.misfit <= s.best.misfit+clearlyBetter+float64(min(len(other.values), 2*clearlyBetter)))
	}), err
}

func (s *solver) another(number int) solution {
	source := random.New(uint64(number), "fit")
	switch first := s.known.kinds[0]; {
	case s.rival != nil && number%3 == 0:
		return s.rival.perturbed(&source).solve(nil)
	case first.captured != nil || first.sampled != nil || first.keysFrom != "":
		return s.problem.perturbed(&source).solve(slices.Clone(s.best.values))
	}
	// A server's totals may hide several kinds of data, and either way to treat a write.
	start := s.known.clone()
	for range number % 3 {
		start.kinds = append(start.kinds, start.kinds[0])
	}
	for i := range start.kinds {
		k := &start.kinds[i]
		k.Updates = k.Updates || s.flows.writes < 0 && source.Float() < 0.25
		k.Fill *= math.Exp(4*source.Float() - 3)
	}
	p := newProblem(s.evidence, start, s.evicting)
	p.simulated, p.inTheory = s.problem.simulated, s.problem.inTheory
	return p.perturbed(&source).solve(nil)
}

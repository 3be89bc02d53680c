package search

// This file finds the cheapest system on which each of a scenario's strategies meets the slo.

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/study"
)

// sizer is the search for one strategy.
type sizer struct {
	*Sizes
	ctx      context.Context
	perform  study.Runtime
	jobs     int
	strategy scenario.Strategy
	runs     int
	briefs   map[*point]results.Brief
}

// Size finds the cheapest system for each strategy, with an equal share of the budget.
func Size(ctx context.Context, sizes *Sizes, budget Budget, perform study.Runtime, options study.Options) (*results.Tuning, error) {
	found := newTuning(sizes.Scenario)
	found.Sizing, found.Exhaustive = &results.Sizing{Priced: sizes.priced}, true
	var warnings study.Warnings
	count := float64(len(sizes.Scenario.Strategies))
	for i, strategy := range sizes.Scenario.Strategies {
		s, began := &sizer{Sizes: sizes.of(strategy), ctx: ctx, perform: perform, jobs: options.Jobs, strategy: strategy, briefs: map[*point]results.Brief{}}, time.Now()
		system, exhaustive, err := s.cheapest(func() bool {
			spent := count * budget.spent(s.runs, began)
			if options.Progress != nil {
				options.Progress((float64(i) + min(spent, 1)) / count)
			}
			return spent < 1
		})
		if err != nil {
			return nil, err
		}
		found.Sizing.Systems = append(found.Sizing.Systems, system)
		found.Designs, found.Runs, found.Exhaustive = found.Designs+len(s.briefs), found.Runs+s.runs, found.Exhaustive && exhaustive
		warnings.Add(strategy.Name, system.Warnings)
	}
	price := func(s results.System) float64 {
		if !s.Found {
			return math.Inf(1)
		}
		return s.Cost
	}
	slices.SortStableFunc(found.Sizing.Systems, func(a, b results.System) int { return cmp.Compare(price(a), price(b)) })
	found.Warnings = warnings.Sentences()
	return found, nil
}

func (s *sizer) cheapest(more func() bool) (system results.System, exhaustive bool, err error) {
	var lengths []int
	for _, a := range s.axes {
		lengths = append(lengths, len(a.values))
	}
	g := newGrid(lengths, func(steps []int) float64 {
		cost, shares := s.cost(steps, s.strategy.System)
		return cost*(1+1e-9*shares) + 1e-12*shares // of two that cost the same, the smaller is first
	}, s.try)
	for {
		if err := g.search(more); err != nil {
			return system, false, err
		}
		best, err := g.descend()
		_, open := g.best()
		if err != nil || best == nil {
			return s.describe(g, g.points[len(g.points)-1]), len(open) == 0, err
		}
		confirmed, floor, err := s.judge(best, freshOffset, freshRuns(s.Scenario), valueBudget)
		if err != nil || confirmed {
			return s.describe(g, best), len(open) == 0, err
		}
		g.fail(best, floor)
		// Try one step up on every axis. The budget may be used up, and the next point that has passed may cost far more.
		for _, p := range g.points {
			if p.state == untried && slices.Equal(p.steps, s.stepUp(best.steps)) {
				err = g.test(p)
			}
		}
		if err != nil {
			return system, false, err
		}
	}
}

func (s *sizer) stepUp(steps []int) (higher []int) {
	for i, step := range steps {
		higher = append(higher, min(step+1, len(s.axes[i].values)-1))
	}
	return higher
}

// try gives a system one seed, and all of the scenario's if it passes.
func (s *sizer) try(p *point) (passes bool, floor []int, err error) {
	if passes, floor, err = s.judge(p, 0, 1, study.Budget{}); err != nil || s.Scenario.Runs == 1 || !passes && s.briefs[p].Standing() != results.TooClose {
		return passes, floor, err
	}
	return s.judge(p, 0, s.Scenario.Runs, study.Budget{})
}

func (s *sizer) judge(p *point, seedOffset uint64, runs int, budget study.Budget) (passes bool, floor []int, err error) {
	parsed, err := s.source(append(s.settings(p.steps), scenario.Override{Path: "observed", Value: "[]"})...)
	if err == nil {
		parsed, err = parsed.Only([]string{s.strategy.Name})
	}
	if err != nil {
		return false, p.steps, nil // these sizes do not go together, such as too little memory for so many nodes
	}
	parsed.Seed, parsed.Runs = parsed.Seed+seedOffset, runs
	briefs, err := study.Briefs(s.ctx, []*scenario.Scenario{parsed}, budget, s.perform, study.Options{Jobs: s.jobs})
	if err != nil {
		return false, p.steps, err
	}
	brief := briefs[0][0]
	s.briefs[p], s.runs = brief, s.runs+runs
	return brief.Meets() && len(study.Harms(parsed.SLO, brief.Metrics)) == 0, s.floor(p, parsed, brief), nil
}

// floor returns the smallest point that is presumed to fail because p did. A setting stays at its value in p if
// less of it could help, as a smaller pool does under contention.
func (s *sizer) floor(p *point, parsed *scenario.Scenario, brief results.Brief) []int {
	db := parsed.Strategies[0].System.DB
	// Only a condition on load, errors or latency is sure to get worse on a smaller system.
	short := len(study.Harms(parsed.SLO, brief.Metrics)) > 0 || slices.ContainsFunc(brief.Unmet(), func(j results.Judgement) bool {
		return !slices.ContainsFunc(j.Figures, func(r results.Reading) bool {
			m, _ := metric.Lookup(r.Metric)
			return m.Property() != "" || r.Metric == "good_ratio" || strings.HasPrefix(r.Metric, "cache_")
		})
	})
	floor := make([]int, len(p.steps))
	for i, a := range s.axes {
		contends := a.path == "db.connections" && float64(db.Connections) > db.Knee && float64(brief.Metrics.Get("db_concurrency_peak").Mean) > db.Knee
		needsAllNodes := a.path == "cache.nodes" && len(parsed.Faults) > 0 // a cluster needs its majority, and all its slots
		keepsStaleLonger := !short && (a.path == "cache.capacity" || strings.HasSuffix(a.path, "replicas"))
		if contends || needsAllNodes || keepsStaleLonger {
			floor[i] = p.steps[i]
		}
	}
	return floor
}

func (s *sizer) describe(g *grid, p *point) results.System {
	brief := s.briefs[p]
	brief.Name = s.strategy.Name
	system := results.System{Brief: brief, Found: p.state == passed, Harms: study.Harms(s.Scenario.SLO, brief.Metrics)}
	system.Cost, _ = s.cost(p.steps, s.strategy.System)
	for i, setting := range s.settings(p.steps) {
		size := results.Size{Path: setting.Path, Value: setting.Value}
		if lower := g.below(p, i); lower != nil && system.Found {
			size.Less = s.axes[i].text(lower.steps[i])
			size.Missed, size.Harms = s.briefs[lower].Unmet(), study.Harms(s.Scenario.SLO, s.briefs[lower].Metrics)
		}
		system.Sizes = append(system.Sizes, size)
	}
	return system
}

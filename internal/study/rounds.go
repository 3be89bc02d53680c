package study

// This file performs a plan in rounds, between which its scenarios may be given more seeds.

import (
	"context"
	"maps"
	"slices"
)

// variants lists every scenario of the plan.
func (p *Plan) variants() []*variant {
	var all []*variant
	if p.written.Scenario != nil {
		all = append(all, &p.written)
	}
	for i := range p.points {
		all = append(all, &p.points[i])
	}
	for i := range p.probes {
		all = append(all, &p.probes[i].variant)
	}
	return all
}

// sharedBudgets is how many full budgets the points of a sweep and the probes have between them.
const sharedBudgets = 4

// shareBudget gives the points and probes their budgets.
func (p *Plan) shareBudget() {
	others := p.variants()[1:]
	for _, v := range others {
		v.budget = FullBudget.Over(max(1, float64(len(others))/sharedBudgets))
	}
}

// complete performs the plan's runs and those of the seeds that it adds. It returns a copy of the plan that has them all.
func (p *Plan) complete(ctx context.Context, journal Journal, perform Runtime, options Options) (*Plan, Runs, error) {
	grown := *p
	grown.runs, grown.byID, grown.points, grown.probes = slices.Clone(p.runs), maps.Clone(p.byID), slices.Clone(p.points), slices.Clone(p.probes)
	runs, open, done := Runs{}, grown.variants(), 0.0
	for len(open) > 0 {
		// Progress is measured against the most work that could still come, so that it never goes back.
		pending := float64(len(grown.runs) - len(runs))
		until := done + (1-done)*pending/max(pending+maxRunsToAdd(open), 1)
		if err := grown.perform(ctx, Shard{}, runs, journal, perform, options.stage(done, until)); err != nil {
			return nil, nil, err
		}
		var next []*variant
		for _, v := range open {
			if seeds := seedsWanted(v.Scenario, grown.resultsOf(*v, runs), v.budget); seeds > v.Runs && len(grown.runs) < MaxRuns {
				v.Scenario = withSeeds(v.Scenario, seeds)
				grown.addRuns(v)
				next = append(next, v)
			}
		}
		open, done = next, until
	}
	grown.Scenario = grown.written.Scenario
	return &grown, runs, nil
}

// maxRunsToAdd estimates how many runs the budgets leave room for.
func maxRunsToAdd(variants []*variant) (runs float64) {
	for _, v := range variants {
		requests := v.budget.Figures
		if len(v.SLO)+len(v.Expect) > 0 {
			requests = max(requests, v.budget.Verdicts)
		}
		if strategies := float64(len(v.Strategies)); v.AddsSeeds {
			runs += max(0, min(requests/(v.Requests()+setUpCost), maxSeeds*strategies)-float64(v.Runs)*strategies)
		}
	}
	return runs
}

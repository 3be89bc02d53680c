package study

import (
	"context"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/sim"
)

// Source reads a scenario with further overrides.
type Source func(...scenario.Override) (*scenario.Scenario, error)

// Briefs performs the runs of several scenarios together, and returns the metrics and verdict of each one's
// strategies. Each scenario without `runs` gets the whole budget for adding seeds.
func Briefs(ctx context.Context, scenarios []*scenario.Scenario, budget Budget, perform Runtime, options Options) ([][]results.Brief, error) {
	p := newPlan(nil)
	p.traces = nil // these runs are not saved, so their ids need not tell one version of a file from another
	for _, s := range scenarios {
		v, err := p.add(s, false)
		if err != nil {
			return nil, err
		}
		v.budget = budget
		p.points = append(p.points, v)
	}
	p, runs, err := p.complete(ctx, Journal{}, perform, options)
	if err != nil {
		return nil, err
	}
	all := make([][]results.Brief, len(scenarios))
	for i, v := range p.points {
		all[i], _ = brief(v.Scenario, p.resultsOf(v, runs))
	}
	return all, nil
}

// withoutDetail leaves out of each run what only a full report needs, so that many fit in memory.
func withoutDetail(perform Runtime) Runtime {
	return func(ctx context.Context, config sim.Config) (*measure.Result, error) {
		for i := range config.Scopes {
			config.Scopes[i].Series = false
		}
		result, err := perform(ctx, config)
		if err == nil {
			result.Incidents = measure.Incidents{}
			for i := range result.Scopes {
				result.Scopes[i].Nodes = nil
			}
		}
		return result, err
	}
}

// brief judges a result for each of Tasks(s), and also returns how the expectations fared.
func brief(s *scenario.Scenario, runs []*measure.Result) ([]results.Brief, []results.Judgement) {
	samples := samplesOf(s, runs)
	r := results.Results{Strategies: make([]results.Strategy, len(samples))}
	judge(s, samples, &r, 1)
	briefs := make([]results.Brief, len(samples))
	for i, m := range samples {
		judged := r.Strategies[i]
		briefs[i] = results.Brief{
			Name: m.Name, MeetsSLO: judged.MeetsSLO, Decided: judged.Decided, SLO: judged.SLO, Metrics: m.metrics(0),
			Warnings: warnings(s, samples[i:i+1]),
		}
	}
	return briefs, r.Expect
}

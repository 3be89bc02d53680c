package study

import (
	"context"
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/condition"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/sim"
)

// Source reads a scenario with further overrides.
type Source func(...scenario.Override) (*scenario.Scenario, error)

// Briefs performs the runs of several scenarios together, and returns how each one's strategies fared.
func Briefs(ctx context.Context, scenarios []*scenario.Scenario, perform Runtime, options Options) ([][]results.Brief, error) {
	var tasks []Task
	for _, s := range scenarios {
		tasks = append(tasks, Tasks(s)...)
	}
	runs, err := Perform(ctx, tasks, briefly(perform), options)
	if err != nil {
		return nil, err
	}
	all := make([][]results.Brief, len(scenarios))
	for i, s := range scenarios {
		count := len(s.Strategies) * s.Runs
		all[i], _ = brief(s, runs[:count])
		runs = runs[count:]
	}
	return all, nil
}

// briefly leaves out of each run what only a full report needs, so that many fit in memory.
func briefly(perform Runtime) Runtime {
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
	judge(s, samples, &r)
	briefs := make([]results.Brief, len(samples))
	for i, m := range samples {
		judged := r.Strategies[i]
		briefs[i] = results.Brief{Name: m.Name, MeetsSLO: judged.MeetsSLO, SLO: judged.SLO, Metrics: m.metrics(0), Surely: true, Possibly: true}
		for k, c := range s.SLO {
			surely, possibly := m.doubt(c, m.slo[k])
			briefs[i].Surely = briefs[i].Surely && surely && judged.SLO[k].Holds
			briefs[i].Possibly = briefs[i].Possibly && (possibly || judged.SLO[k].Holds)
		}
	}
	return briefs, r.Expect
}

// mostCorners bounds the figures of one condition that are moved independently.
const mostCorners = 8

// doubt reports whether a condition holds at every corner of its figures' intervals, and at any.
func (m sample) doubt(c scenario.Condition, scope int) (surely, possibly bool) {
	refs := c.Expr.Refs
	centres, margins := make([]condition.Value, len(refs)), make([]float64, len(refs))
	for i, ref := range refs {
		f := m.figure(ref.Metric, scope, true)
		centres[i] = f.overall()
		if margin := float64(m.estimate(scope, ref.Metric).Margin()); !ref.Fact() && !math.IsNaN(margin) {
			margins[i] = margin
		}
	}
	surely = true
	for corner := range 1 << min(len(refs), mostCorners) {
		values := slices.Clone(centres)
		for i := range values {
			shift := margins[i]
			if corner&(1<<(i%mostCorners)) == 0 {
				shift = -shift
			}
			values[i] = condition.Value{Least: max(0, values[i].Least+shift), Most: max(0, values[i].Most+shift)}
		}
		holds := c.Expr.Holds(values)
		surely, possibly = surely && holds, possibly || holds
	}
	return surely, possibly
}

package study

// This file decides how many seeds a scenario without `runs` gets. It goes by the runs' results
// alone, never by the clock or the number of cores, so the same file gives the same bytes.

import (
	"context"
	"slices"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
)

// Budget limits the seeds that are added to a scenario. It is in simulated requests, over all strategies and seeds,
// and has one limit for each reason to add seeds.
type Budget struct {
	Verdicts float64 // to decide its conditions
	Figures  float64 // to narrow the intervals of stale_ratio and error_ratio
	// UntilMissed leaves the other conditions open once a strategy clearly misses one.
	UntilMissed bool
}

// FullBudget is that of a scenario which is run by itself.
var FullBudget = Budget{Verdicts: 80e6, Figures: 20e6}

// Over returns an equal share of the budget for one of several scenarios.
func (b Budget) Over(parts float64) Budget {
	return Budget{b.Verdicts / parts, b.Figures / parts, b.UntilMissed}
}

const (
	maxSeeds = 500
	// setUpCost is what starting a run and keeping its results costs, in requests.
	setUpCost = 10_000
	// stopWiden makes the intervals that end the sampling wider than those that are reported. Testing after every round
	// gives chance several tries: without it, one true tie in five would be reported as a difference.
	stopWiden = 1.5
	// With enoughWrites, a race that hits one write in 30,000 shows in 99 studies of 100.
	enoughWrites = 150_000
	// negligible is a share of the requests below which a figure's upper bound says enough.
	negligible = 1e-4
)

// seedsWanted returns how many seeds a scenario should have, given a result for each of Tasks(s).
// It is s.Runs if no more are needed or affordable, and at most twice that.
func seedsWanted(s *scenario.Scenario, runs []*measure.Result, budget Budget) int {
	if !s.AddsSeeds {
		return s.Runs
	}
	var cost float64
	for _, run := range runs {
		// The strategy's calls include those of the warm start, and there is about one for each request.
		cost += max(float64(run.Operations), s.Requests()) + setUpCost
	}
	within := func(requests float64) int {
		return max(s.Runs, min(int(requests/cost*float64(s.Runs)), 2*s.Runs, maxSeeds))
	}
	if within(max(budget.Verdicts, budget.Figures)) == s.Runs {
		return s.Runs
	}
	samples := samplesOf(s, runs)
	r := &results.Results{Strategies: make([]results.Strategy, len(samples))}
	judge(s, samples, r, stopWiden)
	switch {
	case verdictIsOpen(s, samples, r, budget.UntilMissed):
		return within(budget.Verdicts)
	case figureIsOpen(s, samples, r):
		return within(budget.Figures)
	}
	return s.Runs
}

// verdictIsOpen reports whether more seeds could well change a condition's result.
func verdictIsOpen(s *scenario.Scenario, samples []sample, r *results.Results, untilMissed bool) bool {
	// A bound on the worst case that has held so far may only be waiting for a rare race.
	untested := func(f results.Reading) bool {
		described, _ := metric.Lookup(f.Metric)
		m := samples[slices.Index(s.StrategyNames(), f.Strategy)]
		return f.Extreme && (described.Property() != "" || m.clumped(0, f.Metric)) && m.raceCouldHide()
	}
	tooClose := func(j results.Judgement) bool { return j.Standing() == results.TooClose }
	open := func(j results.Judgement) bool {
		return tooClose(j) || j.Holds && slices.ContainsFunc(j.Figures, untested)
	}
	return slices.ContainsFunc(r.Expect, open) || slices.ContainsFunc(r.Strategies, func(strategy results.Strategy) bool {
		if strategy.Standing() == results.Missed { // no race that is yet to show could change that
			return !untilMissed && slices.ContainsFunc(strategy.SLO, tooClose)
		}
		return slices.ContainsFunc(strategy.SLO, open)
	})
}

func (m sample) raceCouldHide() bool {
	writes := m.mean(0, "writes") * float64(len(m.runs))
	return m.Caches() && writes > 0 && writes < enoughWrites
}

// figureIsOpen reports whether more seeds are needed to rank the strategies on stale reads or errors. That is so if
// an interval is wider than its figure and overlaps another strategy's. As in the report, only strategies that meet
// the SLO are ranked, if any does. In a scenario without conditions the figures are the answer, so any interval that
// wide is enough.
func figureIsOpen(s *scenario.Scenario, samples []sample, r *results.Results) bool {
	var ranked []sample
	for i, strategy := range r.Strategies {
		if strategy.Standing() == results.Met {
			ranked = append(ranked, samples[i])
		}
	}
	if ranked == nil {
		ranked = samples
	}
	for _, name := range []string{"stale_ratio", "error_ratio"} {
		all := make([]results.Estimate, len(ranked))
		for i, m := range ranked {
			all[i] = m.estimate(0, name)
		}
		for i, e := range all {
			overlaps := func(other results.Estimate) bool { return other.Low <= e.High && e.Low <= other.High }
			vague := e.High-e.Low > e.Mean && e.High > negligible && (e.Mean > 0 || name == "stale_ratio" && ranked[i].raceCouldHide())
			if vague && (len(s.SLO)+len(s.Expect) == 0 || slices.ContainsFunc(slices.Concat(all[:i], all[i+1:]), overlaps)) {
				return true
			}
		}
	}
	return false
}

// withSeeds returns the scenario with another number of seeds.
func withSeeds(s *scenario.Scenario, seeds int) *scenario.Scenario {
	changed := *s
	changed.Runs = seeds
	return &changed
}

// Sample performs the runs of one scenario, with as many seeds as it needs. It returns the scenario with
// that number as its Runs, and a result for each of its Tasks.
func Sample(ctx context.Context, s *scenario.Scenario, perform Runtime, options Options) (*scenario.Scenario, []*measure.Result, error) {
	p, err := planAsWritten(s)
	if err != nil {
		return nil, nil, err
	}
	p, runs, err := p.complete(ctx, Journal{}, perform, options)
	if err != nil {
		return nil, nil, err
	}
	return p.Scenario, p.resultsOf(p.written, runs), nil
}

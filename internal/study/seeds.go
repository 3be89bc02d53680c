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

// Budget is how many simulated requests a scenario may have cost, over all its strategies and seeds,
// when seeds are added for each of two reasons.
type Budget struct {
	Verdicts float64 // to decide its conditions
	Figures  float64 // to know its rare headline figures
	// UntilMissed leaves the other conditions open once a strategy clearly misses one.
	UntilMissed bool
}

// FullBudget is that of a scenario which is run by itself.
var FullBudget = Budget{Verdicts: 80e6, Figures: 20e6}

// Over returns the budget of one of so many scenarios that share it.
func (b Budget) Over(parts float64) Budget {
	return Budget{b.Verdicts / parts, b.Figures / parts, b.UntilMissed}
}

const (
	mostSeeds = 500
	// setUpCost is what starting a run and keeping its results costs, in requests.
	setUpCost = 10_000
	// stopWiden makes the intervals that end the sampling wider than those that are reported. Looking
	// after every round gives chance several tries, which would otherwise decide one tie in five.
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
		return max(s.Runs, min(int(requests/cost*float64(s.Runs)), 2*s.Runs, mostSeeds))
	}
	if within(max(budget.Verdicts, budget.Figures)) == s.Runs {
		return s.Runs
	}
	switch samples := samplesOf(s, runs); {
	case verdictIsOpen(s, samples, budget.UntilMissed):
		return within(budget.Verdicts)
	case slices.ContainsFunc(samples, sample.figureIsVague):
		return within(budget.Figures)
	}
	return s.Runs
}

// verdictIsOpen reports whether more seeds could well change a condition's result.
func verdictIsOpen(s *scenario.Scenario, samples []sample, untilMissed bool) bool {
	r := results.Results{Strategies: make([]results.Strategy, len(samples))}
	judge(s, samples, &r, stopWiden)
	all := r.Expect
	for _, strategy := range r.Strategies {
		if !untilMissed || strategy.Standing() != results.Missed {
			all = append(all, strategy.SLO...)
		}
	}
	// A bound on the worst case that has held so far may only be waiting for a rare race.
	untested := func(f results.Reading) bool {
		described, _ := metric.Lookup(f.Metric)
		m := samples[slices.Index(s.StrategyNames(), f.Strategy)]
		return f.Extreme && (described.Property() != "" || m.clumped(0, f.Metric)) && m.raceCouldHide()
	}
	return slices.ContainsFunc(all, func(j results.Judgement) bool {
		return j.Standing() == results.TooClose || j.Holds && slices.ContainsFunc(j.Figures, untested)
	})
}

func (m sample) raceCouldHide() bool {
	writes := m.mean(0, "writes") * float64(len(m.runs))
	return m.Caches() && writes > 0 && writes < enoughWrites
}

// figureIsVague reports whether stale reads or errors are known too roughly to quote: their interval is
// wider than the figure itself.
func (m sample) figureIsVague() bool {
	vague := func(e results.Estimate) bool { return e.High-e.Low > e.Mean && e.High > negligible }
	stale, errors := m.estimate(0, "stale_ratio"), m.estimate(0, "error_ratio")
	return vague(stale) && (stale.Mean > 0 || m.raceCouldHide()) || vague(errors) && errors.Mean > 0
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

package study

// This file finds, for each cause of harm, the smallest known change that removes it.

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/strategies"
)

// problem is one cause of harm in one strategy, with the search for its fix.
type problem struct {
	results.Advice
	strategy int
	name     string   // of the strategy
	run      int      // a run in which the harm shows
	kinds    []int    // the kinds of data that a change applies to
	changes  []change // still to be run, the smallest first

	target  string                                 // the metric that shows the harm
	scope   func(results.Strategy) results.Metrics // where it is measured
	removed func(trial results.Metrics) bool
	alone   bool // no other cause was found for its harm
}

// change is a proposed fix: some settings, such as "pattern: lease", and a scenario that has only the changed
// strategy.
type change struct {
	settings []string
	*scenario.Scenario

	proof  *results.Proof // if verify finds that it helps
	proven results.Outcome
}

// Advise gives advice to each strategy that was overloaded or has an Explanation. It takes a result for each
// of Tasks(s), and performs at most `trials` more runs.
func Advise(ctx context.Context, s *scenario.Scenario, runs []*measure.Result, r *results.Results, trials int, perform Runtime, options Options) error {
	overloaded, stale := make([][]*problem, len(s.Strategies)), make([][]*problem, len(s.Strategies))
	var work []job
	for i := range s.Strategies {
		work = append(work, func(ctx context.Context, _ func(float64)) (err error) {
			overloaded[i] = overloads(s, r, i)
			stale[i], err = staleness(ctx, s, r.Strategies[i], i)
			return err
		})
	}
	if err := runJobs(ctx, work, options.stage(0, 0.2)); err != nil {
		return err
	}
	// Trials are limited. A change that verify has proved needs one only to show its cost, so it comes last.
	problems := slices.Concat(slices.Concat(overloaded...), slices.Concat(stale...))
	queue := slices.Concat(
		slices.DeleteFunc(slices.Clone(problems), func(p *problem) bool { return p.nextIsProven() }),
		slices.DeleteFunc(slices.Clone(problems), func(p *problem) bool { return !p.nextIsProven() }))
	t := trialRunner{s: s, runs: runs, r: r, left: trials, perform: perform, done: map[string]*results.Strategy{}}
	for from := 0.2; len(queue) > 0; from = (from + 2) / 3 {
		var err error
		if queue, err = t.round(ctx, queue, options.stage(from, (from+2)/3)); err != nil {
			return err
		}
	}
	for _, p := range problems {
		r.Strategies[p.strategy].Advice = append(r.Strategies[p.strategy].Advice, p.Advice)
	}
	return nil
}

func (p *problem) nextIsProven() bool { return len(p.changes) > 0 && p.changes[0].proof != nil }

// recommend makes a change the advice.
func (p *problem) recommend(c change, outcome results.Outcome) {
	p.Outcome, p.Proof, p.Drawbacks = outcome, c.proof, nil
	var own, system, words []string
	for _, setting := range c.settings {
		name, value, _ := strings.Cut(setting, ": ")
		if name == "db" || name == "cache" {
			system = append(system, setting)
		} else {
			own = append(own, setting)
		}
		if name == "pattern" {
			name, value = value, "true"
		}
		if part, ok := strategies.Lookup(name); ok && value == "true" {
			words, p.Drawbacks = append(words, part.Summary), append(p.Drawbacks, part.Name+": "+part.Failure)
		}
	}
	if own != nil && len(p.kinds) < len(c.Data) {
		var kinds []string
		for _, kind := range p.kinds {
			kinds = append(kinds, fmt.Sprintf("%q: {%s}", c.Data[kind].Name, strings.Join(own, ", ")))
		}
		own = []string{"per_data: {" + strings.Join(kinds, ", ") + "}"}
	}
	if p.Change = strings.Join(append(own, system...), ", "); p.Harm == results.Overload {
		p.Words = strings.Join(append(words, systemWords(system)...), " ")
	}
}

// propose adds a change to try, without the settings that the strategy has already. A change that is invalid for the
// strategy, or that changes nothing, is left out.
func (p *problem) propose(s *scenario.Scenario, settings ...string) {
	specs := s.Strategies[p.strategy].Specs
	settings = slices.DeleteFunc(slices.Clone(settings), func(setting string) bool {
		return !slices.ContainsFunc(p.kinds, func(kind int) bool { return alters(setting, specs[kind]) })
	})
	if len(settings) == 0 || slices.ContainsFunc(p.changes, func(c change) bool { return slices.Equal(c.settings, settings) }) {
		return
	}
	changed, err := s.Changed(p.strategy, p.kinds, strings.Join(settings, ", "))
	if err != nil {
		return
	}
	if same, err := s.Changed(p.strategy, p.kinds, ""); err == nil && string(same.JSON()) != string(changed.JSON()) {
		p.changes = append(p.changes, change{settings: settings, Scenario: changed})
	}
}

// alters reports whether a setting could make a difference. A defence's options are only for a strategy that has it.
func alters(setting string, spec assembly.Spec) bool {
	name, value, _ := strings.Cut(setting, ": ")
	if part, ok := strategies.Lookup(name); ok && part.Role == strategies.Defence {
		return (value == "true") != slices.ContainsFunc(spec.Defences, func(u assembly.Use) bool { return u.Name == name })
	}
	return name != "pattern" || value != spec.Pattern.Name
}

func allKinds(s *scenario.Scenario) (kinds []int) {
	for kind := range s.Data {
		kinds = append(kinds, kind)
	}
	return kinds
}

package study

// This file finds, for each cause of harm, the smallest known change that removes it.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/sim"
	"github.com/cachedrill/cachedrill/strategies"
)

// problem is one cause of harm in one strategy, with the search for its fix.
type problem struct {
	results.Advice
	strategy int
	name     string   // of the strategy
	run      int      // one in which the harm shows
	kinds    []int    // of data, which a change goes to
	changes  []change // still to be run, the smallest first

	target  string                                 // the metric that shows the harm
	scope   func(results.Strategy) results.Metrics // where it is measured
	removed func(trial results.Metrics) bool
	alone   bool // no other cause was found for its harm
}

// change is settings of a strategy, such as "pattern: lease", and the scenario that has only the changed strategy.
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
	if err := spread(ctx, work, options.stage(0, 0.2)); err != nil {
		return err
	}
	// A change that verify has checked needs its run only for the cost, so it waits for the others.
	problems := slices.Concat(slices.Concat(overloaded...), slices.Concat(stale...))
	queue := slices.Concat(
		slices.DeleteFunc(slices.Clone(problems), func(p *problem) bool { return p.nextIsProven() }),
		slices.DeleteFunc(slices.Clone(problems), func(p *problem) bool { return !p.nextIsProven() }))
	t := trier{s: s, runs: runs, r: r, left: trials, perform: perform, done: map[string]*results.Strategy{}}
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

// trier runs changed strategies. Two that come out the same share their run.
type trier struct {
	s       *scenario.Scenario
	runs    []*measure.Result
	r       *results.Results
	left    int
	perform Runtime
	done    map[string]*results.Strategy // without metrics if the run was too large
}

// round runs the next change of each problem, and returns the problems that have more to try.
func (t *trier) round(ctx context.Context, problems []*problem, options Options) (open []*problem, err error) {
	var work []job
	trials := map[*problem]*results.Strategy{}
	for _, p := range problems {
		if len(p.changes) == 0 {
			continue
		}
		one := *p.changes[0].Scenario
		one.Seed, one.Runs, one.AddsSeeds, one.Strategies = Seed(t.s, p.run), 1, false, slices.Clone(one.Strategies)
		one.Strategies[0].Name = "changed"
		id := string(one.JSON())
		if t.done[id] == nil && t.left > 0 {
			t.done[id], t.left = &results.Strategy{}, t.left-1
			work = append(work, t.trial(&one, t.runs[p.strategy*t.s.Runs+p.run], t.done[id]))
		}
		trials[p] = t.done[id]
	}
	if err := spread(ctx, work, options); err != nil {
		return nil, err
	}
	for _, p := range problems {
		switch trial := trials[p]; {
		case len(p.changes) == 0:
		case trial == nil || trial.Metrics == nil:
			if p.Outcome == results.NoneHelps {
				p.recommend(p.changes[0], cmp.Or(p.changes[0].proven, results.Untried))
			}
		case !p.judge(t.r.Strategies[p.strategy], *trial, Seed(t.s, p.run)):
			p.Rejected = append(p.Rejected, strings.Join(p.changes[0].settings, ", "))
			p.changes, open = p.changes[1:], append(open, p)
		}
	}
	return open, nil
}

// trial runs a change, unless its warm start would take far longer than the whole run without it did.
func (t *trier) trial(changed *scenario.Scenario, before *measure.Result, into *results.Strategy) job {
	bounded := func(ctx context.Context, config sim.Config) (*measure.Result, error) {
		config.MostPast = 3*float64(before.Operations) + 2e6
		return t.perform(ctx, config)
	}
	return func(ctx context.Context, progress func(float64)) error {
		run, err := Task{changed, 0, 0}.perform(ctx, bounded, progress)
		if err == nil {
			*into = Summarise(changed, []*measure.Result{run}).Strategies[0]
		} else if !errors.Is(err, sim.ErrTooLarge) {
			return fmt.Errorf("trying a change for the report's advice: %w", err)
		}
		return nil
	}
}

// costs are the metrics that a change may be paid for with.
var costs = slices.Concat([]string{"db_qps_mean", "db_qps_peak", "stale_ratio", "error_ratio", "latency_p99", "write_latency_p99", "cache_bytes_peak", "local_bytes_peak"}, metric.Harms)

func (p *problem) move(name string, before, after results.Metrics) results.Move {
	return results.Move{Strategy: p.name, Metric: name, From: inRun(before, name, p.run), To: inRun(after, name, 0)}
}

// costsOf returns what got worse. A collapse that both runs have hides the rest, so it also looks at each event.
func (p *problem) costsOf(before, after results.Strategy) []results.Cost {
	all := []results.Cost{}
	for _, name := range costs {
		scopes := []results.Cost{{Move: p.move(name, before.Metrics, after.Metrics)}}
		for i := 0; (name == "latency_p99" || name == "db_qps_mean") && i < len(before.Events); i++ {
			scopes = append(scopes, results.Cost{Move: p.move(name, before.Events[i].Metrics, after.Events[i].Metrics), During: before.Events[i].Name})
		}
		if i := slices.IndexFunc(scopes, func(c results.Cost) bool { return c.To > 1.1*c.From }); i >= 0 {
			all = append(all, scopes[i])
		}
	}
	return all
}

// judge takes in the run of the next change, and reports whether the search is over.
func (p *problem) judge(before, after results.Strategy, seed uint64) bool {
	run := &results.TrialRun{Seed: seed, Target: p.move(p.target, p.scope(before), p.scope(after)), Costs: p.costsOf(before, after)}
	harmful := slices.ContainsFunc(run.Costs, func(c results.Cost) bool { return slices.Contains(metric.Harms, c.Metric) })
	c, from, to := p.changes[0], run.Target.From, run.Target.To
	switch {
	case c.proof != nil && (to > 1.5*from || p.alone && c.proven == results.Removes && to > from/2):
		return false // the scenario has something that lies beyond the bounds of verify
	case c.proof != nil && p.Run == nil:
		p.recommend(c, c.proven)
	case harmful, p.Harm != results.Overload && from < fewestCases:
		return false
	case p.removed(p.scope(after)):
		p.recommend(c, results.Removes)
	case to < from/2 && (p.Run == nil || to < p.Run.Target.To/2):
		p.recommend(c, results.Reduces)
	default:
		return false
	}
	p.Run = run
	return p.Outcome == results.Removes
}

// fewestCases is how many stale reads or lost writes a run must have had for another run to show that a change helps.
const fewestCases = 10

func inRun(metrics results.Metrics, name string, run int) results.Number {
	if runs := metrics.Get(name).Runs; run < len(runs) {
		return runs[run]
	}
	return results.Null
}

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

// propose adds a change to try, less the settings that the strategy has already. One that does not fit it is left out.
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

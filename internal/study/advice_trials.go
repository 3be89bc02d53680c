package study

// This file runs the proposed changes, and judges whether each one helped and what it cost.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/sim"
)

// trialRunner runs changed strategies. Two changes that give the same scenario share one run.
type trialRunner struct {
	s       *scenario.Scenario
	runs    []*measure.Result
	r       *results.Results
	left    int
	perform Runtime
	done    map[string]*results.Strategy // without metrics if the run was too large
}

// round runs the next change of each problem, and returns the problems that have more to try.
func (t *trialRunner) round(ctx context.Context, problems []*problem, options Options) (open []*problem, err error) {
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
	if err := runJobs(ctx, work, options); err != nil {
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
func (t *trialRunner) trial(changed *scenario.Scenario, before *measure.Result, into *results.Strategy) job {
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

// costs are the metrics that a change may make worse, which the advice then reports.
var costs = slices.Concat([]string{"db_qps_mean", "db_qps_peak", "stale_ratio", "error_ratio", "latency_p99", "write_latency_p99", "cache_bytes_peak", "local_bytes_peak"}, metric.Harms)

func (p *problem) move(name string, before, after results.Metrics) results.Move {
	return results.Move{Strategy: p.name, Metric: name, From: inRun(before, name, p.run), To: inRun(after, name, 0)}
}

// costsOf returns the metrics that got over 10% worse. An overload that both runs have dominates the figures of the
// whole run, so it also compares latency and queries during each fault or attack.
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

// judge compares the trial of the next change with the original run, and recommends the change if it helps. It
// reports whether the harm is removed, which ends the search.
func (p *problem) judge(before, after results.Strategy, seed uint64) bool {
	run := &results.TrialRun{Seed: seed, Target: p.move(p.target, p.scope(before), p.scope(after)), Costs: p.costsOf(before, after)}
	harmful := slices.ContainsFunc(run.Costs, func(c results.Cost) bool { return slices.Contains(metric.Harms, c.Metric) })
	c, from, to := p.changes[0], run.Target.From, run.Target.To
	switch {
	case c.proof != nil && (to > 1.5*from || p.alone && c.proven == results.Removes && to > from/2):
		return false // the run contradicts the proof, so the scenario has a cause that verify does not model
	case c.proof != nil && p.Run == nil:
		p.recommend(c, c.proven)
	case harmful, p.Harm != results.Overload && from < minCases:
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

// minCases is how many stale reads or lost writes a run must have had for another run to show that a change helps.
const minCases = 10

func inRun(metrics results.Metrics, name string, run int) results.Number {
	if runs := metrics.Get(name).Runs; run < len(runs) {
		return runs[run]
	}
	return results.Null
}

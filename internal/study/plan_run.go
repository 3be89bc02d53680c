package study

// This file performs a plan's runs, all of them or one shard, and turns them into results.

import (
	"context"
	"fmt"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
)

// Shard is a fixed share of a plan's runs. The zero Shard is all of them.
type Shard struct{ Index, Of int } // Index counts from 1

func (s Shard) has(run int) bool { return s.Of == 0 || run%s.Of == s.Index-1 }

// Count returns how many runs a shard has.
func (p *Plan) Count(shard Shard) (count int) {
	for i := range p.runs {
		if shard.has(i) {
			count++
		}
	}
	return count
}

// Runs holds finished runs.
type Runs map[RunID]*measure.Result

// Perform returns a shard's runs. It takes those that the journal has, and adds the others to it as they finish.
func (p *Plan) Perform(ctx context.Context, shard Shard, journal Journal, perform Runtime, options Options) (Runs, error) {
	runs := Runs{}
	if err := p.perform(ctx, shard, runs, journal, perform, options); err != nil {
		return nil, err
	}
	return runs, nil
}

// perform adds to runs those of a shard that it lacks.
func (p *Plan) perform(ctx context.Context, shard Shard, runs Runs, journal Journal, perform Runtime, options Options) error {
	finished := make([]*measure.Result, len(p.runs))
	var tasks []Task
	var work []job
	for i, run := range p.runs {
		if !shard.has(i) || runs[run.id] != nil {
			continue
		}
		if finished[i] = journal.load(run); finished[i] != nil {
			continue
		}
		runtime := perform
		if !run.whole {
			runtime = withoutDetail(perform)
		}
		tasks = append(tasks, run.Task)
		work = append(work, func(ctx context.Context, progress func(float64)) (err error) {
			if finished[i], err = run.perform(ctx, runtime, progress); err != nil {
				return err
			}
			return journal.save(run, finished[i])
		})
	}
	if err := runTaskJobs(ctx, tasks, work, options); err != nil {
		return err
	}
	for i, result := range finished {
		if result != nil {
			runs[p.runs[i].id] = result
		}
	}
	return nil
}

// Run performs the whole plan, adds seeds where a scenario leaves their number open, and concludes it.
func (p *Plan) Run(ctx context.Context, journal Journal, perform Runtime, options Options) (*results.Results, error) {
	share := float64(len(p.runs)) / float64(len(p.runs)+len(p.Scenario.Strategies)) // a replay takes about as long as a run
	if options.FiguresOnly {
		share = 1
	}
	p, runs, err := p.complete(ctx, journal, perform, options.stage(0, share))
	if err != nil {
		return nil, err
	}
	return p.Conclude(ctx, runs, perform, options.stage(share, 1))
}

// Conclude turns all of the plan's runs into results, and investigates what went wrong.
func (p *Plan) Conclude(ctx context.Context, runs Runs, perform Runtime, options Options) (*results.Results, error) {
	for _, run := range p.runs {
		if runs[run.id] == nil {
			return nil, fmt.Errorf("%s: its run is missing", run.name())
		}
	}
	own := p.resultsOf(p.written, runs)
	r := Summarise(p.Scenario, own)
	r.Sweep, r.Warnings = p.sweep(runs), append(r.Warnings, p.noEffectWarnings()...)
	if p.probed {
		r.Sensitivity = p.sensitivity(runs)
	}
	if options.FiguresOnly {
		return r, nil
	}
	if err := investigate(ctx, p.Scenario, own, r, perform, options.stage(0, 0.6)); err != nil {
		return r, err
	}
	// Advice may cost a third as many runs as the scenario took, and never more than four for each strategy.
	return r, Advise(ctx, p.Scenario, own, r, min(len(own)/3, 4*len(r.Strategies)), perform, options.stage(0.6, 1))
}

func (p *Plan) resultsOf(v variant, runs Runs) []*measure.Result {
	own := make([]*measure.Result, len(v.runs))
	for i, place := range v.runs {
		own[i] = runs[p.runs[place].id]
	}
	return own
}

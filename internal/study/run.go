package study

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/sim"
)

// Runtime performs one run, as sim.Run does.
type Runtime func(context.Context, sim.Config) (*measure.Result, error)

// Options say how a study is carried out. None of them changes a figure.
type Options struct {
	Jobs int // runs at once; one for each core unless set
	// FiguresOnly makes a Plan leave out the replays and verdicts, for when nothing would show them.
	FiguresOnly bool
	// Progress, if set, is called by one goroutine at a time with the share of the work that is done.
	Progress func(share float64)
	// LetTooLarge leaves a run that is too large for the Runtime to deal with, rather than refusing them all.
	LetTooLarge bool

	weights []float64 // of the jobs in the progress; equal unless set
}

// Task is one run of one strategy.
type Task struct {
	Scenario      *scenario.Scenario
	Strategy, Run int
}

// Tasks lists a scenario's runs in the order that Summarise takes them: by strategy, then by seed.
func Tasks(s *scenario.Scenario) []Task {
	tasks := make([]Task, 0, len(s.Strategies)*s.Runs)
	for strategy := range s.Strategies {
		for run := range s.Runs {
			tasks = append(tasks, Task{s, strategy, run})
		}
	}
	return tasks
}

// stage returns the options for the part of the work between two shares of it.
func (o Options) stage(from, to float64) Options {
	if report := o.Progress; report != nil {
		o.Progress = func(share float64) { report(from + share*(to-from)) }
	}
	return o
}

// Perform spreads tasks over the cores, and returns a result for each. The first failure stops the rest.
func Perform(ctx context.Context, tasks []Task, perform Runtime, options Options) ([]*measure.Result, error) {
	runs := make([]*measure.Result, len(tasks))
	work := make([]job, len(tasks))
	for i, task := range tasks {
		work[i] = func(ctx context.Context, progress func(float64)) (err error) {
			runs[i], err = task.perform(ctx, perform, progress)
			return err
		}
	}
	if err := runTaskJobs(ctx, tasks, work, options); err != nil {
		return nil, err
	}
	return runs, nil
}

func (t Task) name() string {
	return fmt.Sprintf("strategy %q, seed %d", t.Scenario.Strategies[t.Strategy].Name, Seed(t.Scenario, t.Run))
}

func (t Task) perform(ctx context.Context, perform Runtime, progress func(float64)) (result *measure.Result, err error) {
	defer func() {
		if problem := recover(); problem != nil { // a user's own strategy may panic
			err = fmt.Errorf("panic: %v\n%s", problem, debug.Stack())
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", t.name(), err)
		}
	}()
	config := Config(t.Scenario, t.Strategy, t.Run)
	config.Progress = progress
	return perform(ctx, config)
}

package study

// This file finds out what runs will cost before any of them is performed.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/cachedrill/cachedrill/internal/machine"
	"github.com/cachedrill/cachedrill/sim"
	"github.com/cachedrill/cachedrill/units"
)

// Costs returns the cost of each task's warm start. Its error names a strategy that is too large to simulate.
func Costs(ctx context.Context, tasks []Task, options Options) ([]sim.Cost, error) {
	// All seeds of a strategy cost about the same.
	places, costs, problems := map[Task]int{}, make([]sim.Cost, len(tasks)), make([]error, len(tasks))
	var work []job
	for i, task := range tasks {
		if task.Run = 0; places[task] > 0 {
			continue
		}
		places[task] = i + 1
		work = append(work, func(ctx context.Context, _ func(float64)) error {
			cost, err := sim.Estimate(ctx, Config(task.Scenario, task.Strategy, 0))
			switch {
			case err == nil:
				costs[i] = cost
			case !options.LetTooLarge || !errors.Is(err, sim.ErrTooLarge):
				problems[i] = fmt.Errorf("strategy %q: %w", task.Scenario.Strategies[task.Strategy].Name, err)
			}
			return nil
		})
	}
	if err := runJobs(ctx, work, Options{Jobs: options.Jobs}); err != nil {
		return nil, err
	}
	for i, task := range tasks {
		task.Run = 0
		costs[i] = costs[places[task]-1]
	}
	return costs, cmp.Or(problems...)
}

// Costs returns the cost of each strategy as it is written, once it has checked every run of the plan.
func (p *Plan) Costs(ctx context.Context) ([]sim.Cost, error) {
	tasks := make([]Task, len(p.Scenario.Strategies))
	for i := range tasks {
		tasks[i] = Task{p.Scenario, i, 0}
	}
	for _, run := range p.runs {
		tasks = append(tasks, run.Task)
	}
	costs, err := Costs(ctx, tasks, Options{})
	if err != nil {
		return nil, err
	}
	return costs[:len(p.Scenario.Strategies)], nil
}

// runTaskJobs is runJobs for jobs that each perform one task. It refuses them all if one is too large, runs no more
// at once than fit in memory, and weights the progress by each task's cost.
func runTaskJobs(ctx context.Context, tasks []Task, work []job, options Options) error {
	costs, err := Costs(ctx, tasks, options)
	if err != nil {
		return err
	}
	var largest units.Bytes
	for i, cost := range costs {
		largest = max(largest, cost.Memory+cost.Later)
		options.weights = append(options.weights, cost.Work()+tasks[i].Scenario.Requests()+setUpCost)
	}
	if largest > 0 {
		options.Jobs = min(cmp.Or(options.Jobs, runtime.GOMAXPROCS(0)), max(1, int(machine.Memory()/largest)))
	}
	return runJobs(ctx, work, options)
}

package study

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
)

// job is a piece of work for one core. It may report the share of it that is done.
type job func(ctx context.Context, progress func(share float64)) error

// runJobs does jobs on the cores. The first failure stops the rest.
func runJobs(ctx context.Context, work []job, options Options) error {
	weights := options.weights
	if weights == nil {
		weights = slices.Repeat([]float64{1}, len(work))
	}
	progress := &progress{report: options.Progress, total: floats.Sum(weights)}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(options.Jobs, runtime.GOMAXPROCS(0)))
	for i, do := range work {
		if running.Err() != nil {
			break
		}
		group.Go(func() error {
			if err := running.Err(); err != nil {
				return err
			}
			report := progress.follow(weights[i])
			err := do(running, report)
			if err == nil {
				report(1)
			}
			return err
		})
	}
	err := group.Wait()
	return cmp.Or(ctx.Err(), err)
}

// progress adds up the shares of many runs.
type progress struct {
	sync.Mutex
	report      func(float64)
	total, done float64
}

func (p *progress) follow(weight float64) func(share float64) {
	before := 0.0
	return func(share float64) {
		if p.report == nil {
			return
		}
		p.Lock()
		defer p.Unlock()
		p.done, before = p.done+weight*(share-before), share
		p.report(min(p.done/p.total, 1))
	}
}

package study

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// job is a piece of work for one core. It may report the share of it that is done.
type job func(ctx context.Context, progress func(share float64)) error

// spread does jobs on the cores. The first failure stops the rest.
func spread(ctx context.Context, work []job, options Options) error {
	progress := &progress{report: options.Progress, tasks: float64(len(work))}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(options.Jobs, runtime.GOMAXPROCS(0)))
	for _, do := range work {
		if running.Err() != nil {
			break
		}
		group.Go(func() error {
			if err := running.Err(); err != nil {
				return err
			}
			report := progress.follow()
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
	tasks, done float64
}

func (p *progress) follow() func(share float64) {
	before := 0.0
	return func(share float64) {
		if p.report == nil {
			return
		}
		p.Lock()
		defer p.Unlock()
		p.done, before = p.done+share-before, share
		p.report(p.done / p.tasks)
	}
}

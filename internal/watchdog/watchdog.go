// Package watchdog gives up on work that has stopped looking at its context. Go cannot end a
// goroutine that loops, but its caller need not wait for it.
package watchdog

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// ErrStuck says that the work was left behind, still running.
var ErrStuck = errors.New("it loops without advancing time: a handler has neither returned nor called Env")

// The work is stuck after so many looks without a sign of life. Counting looks, not time, forgives
// a process that was suspended.
const looks = 20

// pulse is a context that notices being asked for its error.
type pulse struct {
	context.Context
	beat atomic.Bool
}

func (p *pulse) Err() error {
	p.beat.Store(true)
	return p.Context.Err()
}

// Do runs work, which must call its context's Err at least once in each stretch of patience.
func Do[T any](ctx context.Context, patience time.Duration, work func(context.Context) (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	watched, done := &pulse{Context: ctx}, make(chan outcome, 1)
	go func() {
		value, err := work(watched)
		done <- outcome{value, err}
	}()
	ticker := time.NewTicker(patience / looks)
	defer ticker.Stop()
	var nothing T
	for silent := 0; silent < looks; {
		select {
		case o := <-done:
			return o.value, o.err
		case <-ticker.C:
		}
		switch {
		case watched.beat.Swap(false):
			silent = 0
		case ctx.Err() != nil:
			return nothing, ctx.Err()
		default:
			silent++
		}
	}
	return nothing, ErrStuck
}

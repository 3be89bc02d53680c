package live

import (
	"context"
	"sync"
	"time"

	"github.com/cachedrill/cachedrill/internal/live/paced"
)

// clock is a run's time, and the way back to its loop for work that other goroutines complete.
type clock struct {
	ctx    context.Context
	fail   context.CancelCauseFunc // ends the run; the first cause stands
	origin time.Time
	alarm  *alarm
	wakeup wakeup

	mutex            sync.Mutex
	completed, spare []paced.Completion
}

// wakeup wakes one waiting goroutine. If none waits, the next one to wait is woken at once.
type wakeup chan struct{}

func newWakeup() wakeup { return make(wakeup, 1) }

func (w wakeup) send() {
	select {
	case w <- struct{}{}:
	default:
	}
}

func newClock(ctx context.Context) (c *clock, err error) {
	c = &clock{origin: time.Now(), wakeup: newWakeup()}
	if c.alarm, err = newAlarm(c.wakeup); err != nil {
		return nil, err
	}
	c.ctx, c.fail = context.WithCancelCause(ctx)
	return c, nil
}

// Now implements paced.Backend.
func (c *clock) Now() time.Duration { return time.Since(c.origin) }

// set makes the clock show a time. No work may be under way.
func (c *clock) set(now time.Duration) { c.origin = time.Now().Add(-now) }

// complete hands functions to the loop, which runs them in this order.
func (c *clock) complete(all ...func()) {
	c.mutex.Lock()
	now := c.Now()
	for _, done := range all {
		c.completed = append(c.completed, paced.Completion{At: now, Done: done})
	}
	c.mutex.Unlock()
	c.wakeup.send()
}

// Wait implements paced.Backend. What it returns holds until the next call.
func (c *clock) Wait(until time.Duration) ([]paced.Completion, error) {
	for {
		if c.ctx.Err() != nil {
			return nil, context.Cause(c.ctx)
		}
		c.mutex.Lock()
		taken := c.completed
		c.completed, c.spare = c.spare[:0], taken
		c.mutex.Unlock()
		left := until - c.Now()
		if len(taken) > 0 || left <= 0 {
			return taken, nil
		}
		c.alarm.set(left)
		select {
		case <-c.wakeup:
		case <-c.ctx.Done():
		}
	}
}

func (c *clock) close() {
	c.fail(nil)
	c.alarm.close()
}

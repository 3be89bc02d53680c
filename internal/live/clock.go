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
	bell   bell

	mutex            sync.Mutex
	completed, spare []paced.Completion
}

// bell wakes one sleeper. A ring is kept until it is heard.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

func newClock(ctx context.Context) (c *clock, err error) {
	c = &clock{origin: time.Now(), bell: newBell()}
	if c.alarm, err = newAlarm(c.bell); err != nil {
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
	c.bell.ring()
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
		case <-c.bell:
		case <-c.ctx.Done():
		}
	}
}

func (c *clock) close() {
	c.fail(nil)
	c.alarm.close()
}

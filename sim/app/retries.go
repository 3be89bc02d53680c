package app

// This file decides whether and when a client tries again.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/engine"
)

const (
	maxDoublings = 10
	// savedRetries is the most that an instance's budget saves up in calm times.
	savedRetries = 10
)

// retryBudget is a token bucket: each first attempt earns a share of a retry. The zero value is full.
type retryBudget struct{ spent float64 }

// budget returns that of the instance which the attempt's route stands for, whether or not it is up.
func (t *task) budget() *retryBudget {
	instances := t.app.instances
	return &instances[uint64(t.route)*uint64(len(instances))>>32].retries
}

// earnRetries counts an attempt toward its instance's budget, if it is the first.
func (t *task) earnRetries() {
	if share := t.app.config.RetryBudget; share != nil && t.attempt == 0 {
		b := t.budget()
		b.spent = max(0, b.spent-float64(*share))
	}
}

// takeRetry reports whether a failed attempt is followed by another, and charges the budget for it.
func (t *task) takeRetry() bool {
	config := &t.app.config
	// An insert before 0s is tried until it succeeds, or the table would have lost rows for as long as
	// writes have been failing.
	if t.op == rows.Insert && t.now < 0 {
		return int(t.attempt) < max(config.Retries, maxDoublings)
	}
	if int(t.attempt) >= config.Retries {
		return false
	}
	if config.RetryBudget != nil {
		b := t.budget()
		if b.spent+1 > savedRetries {
			return false
		}
		b.spent++
	}
	return true
}

// backingOff is a client that waits to try again. A long outage has millions, so each keeps far less than a task.
type backingOff struct {
	request
	key            rows.Key
	order          engine.Order
	rand           random.Source
	since, wroteAt time.Duration
	wrote          bool
}

// retriers are the clients that are backing off.
type retriers struct {
	flat.Pool[backingOff]
	bySecond map[time.Duration]int // how many there are, by the second before their `since`
}

func secondBefore(at time.Duration) time.Duration { return at.Truncate(time.Second) - time.Second }

// oldest returns an instant before the `since` of them all.
func (r *retriers) oldest() time.Duration {
	oldest := never
	for second := range r.bySecond {
		oldest = min(oldest, second)
	}
	return oldest
}

// retry tries again after a wait that doubles each time, and is spread by half either way.
func (t *task) retry() {
	next := t.successor()
	next.attempt++
	if t.batch != nil {
		next.batch = &batch{keys: t.batch.keys, shares: t.batch.shares}
	}
	backoff := float64(t.app.config.Backoff) * float64(int64(1)<<min(t.attempt, maxDoublings)) * (0.5 + t.rand.Float())
	a := next.app
	id := a.retriers.Take()
	*a.retriers.At(id) = backingOff{next.request, next.message.Key, next.order, next.rand, next.since, t.Caller.WroteAt, t.Caller.Wrote}
	a.retriers.bySecond[secondBefore(next.since)]++
	a.engine.Schedule(t.now+time.Duration(min(backoff, float64(never/2))), next.order, a.events.backoffEnds, id, 0)
	next.release()
}

func (a *App) endBackoff(id, _ uint32) {
	client, second := a.retriers.At(id), secondBefore(a.retriers.At(id).since)
	t := a.newTask(client.key, client.order, client.rand)
	t.request, t.since = client.request, client.since
	t.Caller.Began, t.Caller.WroteAt, t.Caller.Wrote = client.arrived, client.wroteAt, client.wrote
	if a.retriers.bySecond[second]--; a.retriers.bySecond[second] == 0 {
		delete(a.retriers.bySecond, second)
	}
	a.retriers.Give(id)
	t.startRequest()
}

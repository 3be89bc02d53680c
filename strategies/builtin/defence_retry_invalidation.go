package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var retryInvalidationPart = Part{
	Name: "retry_invalidation", Role: Defence,
	Summary:   "A write's failed cache command is tried again in the background, then handed to the queue until the cache is back.",
	Guarantee: "The invalidation lands soon after the cache answers again.",
	Failure:   "Reads are stale until it does, retries in memory die with their instance, and a late fill is no failed command.",
	New:       func() Options { return &retryInvalidation{} },
}

type retryInvalidation struct {
	Attempts int           `yaml:"attempts" default:"3" min:"0" max:"20" doc:"further tries from the instance's memory"`
	Backoff  time.Duration `yaml:"backoff" default:"100ms" above:"0s" max:"1h" doc:"before the first of them; it doubles with each"`
	Queue    bool          `yaml:"queue" default:"true" doc:"after those, the queue tries until it succeeds"`
}

func (d *retryInvalidation) Check() error {
	if d.Attempts == 0 && !d.Queue {
		return units.Blame("attempts", "with no attempts and no queue, nothing is tried again")
	}
	return nil
}

func (d *retryInvalidation) Build(b *Builder) {
	b.Needs(Invalidates)
	delays := make([]time.Duration, d.Attempts)
	for i := range delays {
		delays[i] = min(d.Backoff<<i, units.Never)
	}
	retryChanges(b, delays, d.Queue)
}

// retryChanges tries a failed change again after each delay, and then through the queue if asked.
// A plain set is retried as a delete, because by then it might undo a later write.
func retryChanges(b *Builder, delays []time.Duration, queue bool) {
	s := b.Steps
	b.ProvidesAlone(Retries)
	delays = delays[:b.RetryCount(len(delays), queue)]
	deliver := func(env Env, m Message) error {
		change := Fill{Verb: Delete, Key: m.Key}
		if m.Value.Version != 0 {
			change = Fill{Verb: SetIfNewer, Key: m.Key, Value: m.Value, TTL: s.Options().TTL}
		}
		_, err := s.Deliver(env, change)
		return err
	}
	queued := b.Job("queued invalidation", deliver)
	var again Job
	pending := Shared[pendingRetries](b)
	schedule := func(env Env, m Message) {
		if m.Count < int64(len(delays)) {
			pending.count(env, m.Key, 1)
			env.Spawn(again, m, delays[m.Count])
		} else if queue {
			_ = env.Publish(queued, m, 0) // with the queue down too, nothing is left to try
		}
	}
	again = b.Job("retry invalidation", func(env Env, m Message) error {
		pending.count(env, m.Key, -1)
		err := deliver(env, m)
		if m.Count++; err != nil {
			schedule(env, m)
		}
		return err
	})
	b.WrapChange(LayerRetry, func(next FillStep) FillStep {
		return func(env Env, change Fill) (bool, error) {
			done, err := next(env, change)
			if Is(err, ErrCache) || Is(err, ErrTimeout) {
				m := keyMessage(change.Key)
				if change.Verb == SetIfNewer {
					m.Value = change.Value
				}
				schedule(env, m)
			}
			return done, err
		}
	})
}

// pendingRetries counts each key's retries that wait in an instance's memory, if a part has asked for that.
type pendingRetries struct{ table StoreID }

func (p *pendingRetries) count(env Env, key Key, change int64) {
	if p.table != 0 {
		env.Table(p.table).Add(key, change)
	}
}

// retryAtShutdown makes an instance that stops in good order try its pending deletes once more.
func retryAtShutdown(b *Builder) {
	const batch = 100
	pending := b.Table("pending retries")
	Shared[pendingRetries](b).table = pending
	last := b.Job("last retry", func(env Env, m Message) error {
		_, err := b.Steps.Deliver(env, Fill{Verb: Delete, Key: m.Key})
		return err
	})
	var drain Job
	drain = b.Job("drain retries", func(env Env, m Message) error {
		items, next, done := env.Table(pending).List(m.Count, batch)
		for _, item := range items {
			env.Spawn(last, keyMessage(item.Key), 0)
		}
		if !done {
			env.Spawn(drain, Message{Count: next}, 0)
		}
		return nil
	})
	b.OnShutdown(drain)
}

package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

// walkTop returns a function that starts visiting the most popular keys, at an even rate whatever
// each visit takes. A new walk ends the one before it.
func walkTop(b *Builder, name string, top units.Count, rate units.Rate, visit func(Env, Key) error) func(Env) {
	const rankBits = 32 // a message's Count holds the rank in its low bits, and the walk's id in its high bits
	count, pause := min(int64(top), b.Keys), pauseAt(rate)
	b.HoldRows(count)
	b.Provides(RefreshesOnTimer)
	latest := b.Store(StoreSpec{Name: name, Shared: true})
	var step Job
	step = b.Job(name, func(env Env, m Message) error {
		walk, _ := env.Table(latest).Get(0)
		rank := m.Count & (1<<rankBits - 1)
		if m.Count-rank != walk.Number || rank >= count {
			return nil
		}
		env.Spawn(step, Message{Count: m.Count + 1}, pause)
		return visit(env, b.Popular(uint64(rank)))
	})
	return func(env Env) {
		walk := int64(env.Token()) << rankBits
		env.Table(latest).Set(0, Value{Number: walk})
		env.Spawn(step, Message{Count: walk}, 0)
	}
}

// pauseAt returns the time between events at a rate.
func pauseAt(rate units.Rate) time.Duration {
	return time.Duration(max(1, min(float64(time.Second)/float64(rate), float64(units.Never))))
}

// reload replaces whatever is cached for a key.
func reload(s *Steps) func(Env, Key) error {
	return func(env Env, key Key) error {
		_, err := s.Load(env, Load{Key: key, Refresh: true})
		return err
	}
}

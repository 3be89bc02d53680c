package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

// cacheLock is a lock that is an entry of the shared cache, and so can expire or be lost.
type cacheLock struct {
	steps     *Steps
	ttl, poll time.Duration
}

func (l cacheLock) try(env Env, lock Key) (bool, error) {
	holder := Value{Number: int64(env.Token())}
	reply, err := l.steps.Command(env, Command{Verb: SetIfAbsent, Token: env.Token(), Key: lock, Value: holder, TTL: l.ttl})
	return reply.Done, err
}

// release frees the lock, unless another handler holds it by now. If the command fails, the lock expires by itself.
func (l cacheLock) release(env Env, lock Key) {
	_, _ = l.steps.Command(env, Command{Verb: Unlock, Key: lock, Token: env.Token()})
}

// around returns a load that runs locked under the row's lock, or unlocked if the cache fails.
// Whoever does not get the lock polls for it and for the value.
func (l cacheLock) around(locked, unlocked LoadStep) LoadStep {
	s := l.steps
	return func(env Env, load Load) (Value, error) {
		var value Value
		var held, found bool
		err := env.Poll(l.poll, func() (done bool, err error) {
			if held, err = l.try(env, load.Key.Lock()); err != nil {
				return false, err
			}
			value, found, err = lookAgain(s, env, load)
			return held || found, err
		})
		switch {
		case err == nil && !found:
			value, err = locked(env, load)
		case err != nil && s.ReadError(err) == nil:
			value, err = unlocked(env, load)
		}
		if held {
			l.release(env, load.Key.Lock())
		}
		return value, err
	}
}

// semaphore limits how many of an instance's handlers work on one key at once. The others wait, first come first
// served.
type semaphore struct {
	table   StoreID
	permits int64
}

func (g semaphore) enter(env Env, key Key, timeout time.Duration) error {
	inside := env.Table(g.table)
	if inside.Add(key, 1) <= g.permits {
		return nil
	}
	inside.Add(key, -1)
	if timeout == 0 {
		return ErrWaited
	}
	_, err := inside.Await(key, timeout)
	return err
}

// leave hands the place to whoever has waited longest.
func (g semaphore) leave(env Env, key Key) {
	if inside := env.Table(g.table); !inside.WakeOne(key) {
		inside.Add(key, -1)
	}
}

// withPermit acquires the semaphore, however long that takes, runs work and releases it.
func (g semaphore) withPermit(env Env, key Key, work func() error) error {
	if err := g.enter(env, key, units.Never); err != nil {
		return err
	}
	err := work()
	g.leave(env, key)
	return err
}

// bucket spreads keys evenly over count buckets.
func bucket(key Key, count int) Key {
	return Key((uint64(key) * 0x9e3779b97f4a7c15 >> 32) * uint64(count) >> 32)
}

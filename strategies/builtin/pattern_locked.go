package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
)

var lockedPart = Part{
	Name: "locked", Role: Pattern,
	Summary:   "A write locks the key, changes the database, deletes the entry and unlocks; fills take the same lock.",
	Guarantee: "No stale read while every lock outlives its holder's work and every delete arrives.",
	Failure:   "A lock that expires or is lost lets a late fill through, and a hot key's writes and misses wait for each other.",
	New:       func() Options { return &locked{} },
}

type locked struct {
	Common
	LockTTL time.Duration `yaml:"lock_ttl" default:"3s" above:"0s" doc:"when a lock frees itself"`
	Poll    time.Duration `yaml:"poll" default:"10ms" above:"0s" doc:"between tries for a lock that is taken"`
	Wait    time.Duration `yaml:"wait" default:"5s" above:"0s" doc:"how long a write tries for the lock before it fails"`
}

func (p *locked) Build(b *Builder) {
	s := b.Steps
	b.Provides(Invalidates, Guards, LocksLoads)
	lock := cacheLock{s, p.LockTTL, p.Poll}
	s.Load = lock.around(s.LoadWith(Set), queryUnguarded(s))
	s.Write = func(env Env, w Write) error {
		err := env.Poll(p.Poll, func() (bool, error) {
			held, err := lock.try(env, w.Key.Lock())
			if !held && err == nil && env.Now()-env.Caller().Began > p.Wait {
				return false, ErrWaited
			}
			return held, err
		})
		if Is(err, ErrCache) && p.OnInvalidateError != "fail" {
			return writeThenInvalidate(s)(env, w)
		}
		if err != nil {
			return err
		}
		err = writeThenInvalidate(s)(env, w)
		lock.release(env, w.Key.Lock())
		return err
	}
}

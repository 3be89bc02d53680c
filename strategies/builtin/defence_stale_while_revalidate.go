package builtin

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
)

var staleWhileRevalidatePart = Part{
	Name: "stale_while_revalidate", Role: Defence,
	Summary:   "An expired entry is still served while one background job, under a lock in the cache, reloads it.",
	Guarantee: "An expiry costs one query and makes no reader wait, even when the database is down.",
	Failure:   "The ttl no longer bounds staleness, and a deleted or evicted key stampedes as before.",
	New:       func() Options { return &staleWhileRevalidate{} },
}

type staleWhileRevalidate struct {
	Window  time.Duration `yaml:"window" default:"5m" above:"0s" never:"ok" short:"scalar" doc:"how long after its ttl an entry may be served"`
	LockTTL time.Duration `yaml:"lock_ttl" default:"3s" above:"0s" doc:"when a reload's lock frees itself"`
}

func (d *staleWhileRevalidate) Build(b *Builder) {
	s := b.Steps
	b.Needs(Fills, Expires)
	lock, pending := cacheLock{steps: s, ttl: d.LockTTL}, b.Table("revalidations")
	revalidate := func(env Env, load Load) error {
		key := load.Key.In(rows.LockSpace, 1) // the row's own lock is for the load
		if held, err := lock.try(env, key); !held {
			return err
		}
		_, reloaded, err := lookAgain(s, env, load)
		if !reloaded && err == nil {
			_, err = s.Load(env, load)
		}
		lock.release(env, key)
		return err
	}
	job := b.Job("revalidate", func(env Env, m Message) error {
		err := revalidate(env, loadOf(m))
		env.Table(pending).Delete(m.Key)
		return err
	})
	expiry := sharedExpiry(b)
	expiry.grace = d.Window
	expiry.later = func(env Env, load Load) {
		if env.Table(pending).Claim(load.Key) {
			env.Spawn(job, messageOf(load), 0)
		}
	}
}

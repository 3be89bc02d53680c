package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
)

var serialQueuePart = Part{
	Name: "serial-queue", Role: Pattern,
	Summary:   "A key's requests go to one instance, where its writes (delete, then database) and its reloads pass through one queue; duplicate reloads merge.",
	Guarantee: "No fill overlaps a write of its key, so no read is stale while the key keeps its instance and every delete arrives.",
	Failure:   "A queue does one thing at a time: a hot key's writes hold up every key that shares it, and readers who tire of waiting all query.",
	New:       func() Options { return &serialQueue{} },
}

type serialQueue struct {
	Common
	Wait   time.Duration `yaml:"wait" default:"200ms" above:"0s" never:"ok" doc:"how long a reader waits for the reload before it queries"`
	Queues int           `yaml:"queues" default:"64" min:"1" max:"1000000" doc:"in each instance; a key's hash picks one"`
}

func (p *serialQueue) Build(b *Builder) {
	b.RefusePages("a write goes to one instance, and its pages' queues are on many")
	s := b.Steps
	b.Provides(Invalidates, Guards, SharesLoads)
	b.RouteReads()
	b.RouteWrites()
	queues, pending := semaphore{b.Table("queues"), 1}, b.Table("reloads")
	reload := b.Job("reload", func(env Env, m Message) error {
		return queues.withPermit(env, bucket(m.Key, p.Queues), func() error {
			_, err := leadFlight(env.Table(pending), m.Key, func() (Value, error) { return s.QueryAndOffer(env, Set, loadOf(m)) })
			return err
		})
	})
	s.Load = func(env Env, load Load) (Value, error) {
		if env.Table(pending).Claim(load.Key) {
			env.Spawn(reload, messageOf(load), 0)
		}
		value, err := env.Table(pending).Await(load.Key, p.Wait)
		if Is(err, ErrWaited) {
			return queryUnguarded(s)(env, load)
		}
		return value, err
	}
	s.Write = func(env Env, w Write) error {
		return queues.withPermit(env, bucket(w.Key, p.Queues), func() error { return invalidateThenWrite(s)(env, w) })
	}
	b.Excludes(RefreshesOnTimer, "a timer's reload would run on another instance, outside the key's queue")
}

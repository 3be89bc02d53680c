package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
)

var mutexPart = Part{
	Name: "mutex", Role: Defence,
	Summary:   "One load per key over all instances, by a lock in the cache; the holder looks again first, and the others poll.",
	Guarantee: "A missing key costs one query, if that takes less than lock_ttl.",
	Failure:   "Every other reader waits, a load slower than the lock lets more loaders in, and a holder that dies blocks the key until its lock expires.",
	New:       func() Options { return &mutex{} },
}

type mutex struct {
	LockTTL time.Duration `yaml:"lock_ttl" default:"3s" above:"0s" doc:"when a lock frees itself"`
	Poll    time.Duration `yaml:"poll" default:"50ms" above:"0s" doc:"between a waiting reader's tries"`
}

func (d *mutex) Build(b *Builder) {
	b.Needs(Fills)
	b.ProvidesAlone(LocksLoads)
	lock := cacheLock{b.Steps, d.LockTTL, d.Poll}
	b.WrapLoad(LayerMutex, func(next LoadStep) LoadStep { return lock.around(next, next) })
}

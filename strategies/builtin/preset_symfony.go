package builtin

import (
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var symfonyPart = Part{
	Name: "symfony", Role: Preset,
	Summary:   "Symfony's cache contracts, with a delete after the commit: XFetch in the foreground, and each load under one of 25 locks per host.",
	Guarantee: "One query per key and host at a time, and never more than 25 from one host.",
	Failure:   "Unrelated keys, of any kind of data, wait for each other's locks, so an empty cache or a slow database holds up every miss. An early refresh that fails fails its read. Nothing guards the fill.",
	New:       func() Options { return &symfony{} },
	Defaults:  map[string]string{"ttl": "never"},
}

type symfony struct {
	Common
	Beta  float64 `yaml:"beta" default:"1" min:"0" max:"1000" doc:"of XFetch; 0 turns it off"`
	Locks int     `yaml:"locks" default:"25" min:"0" max:"1000000" doc:"per host, which is an instance here; 0 turns them off"`
}

func (p *symfony) Build(b *Builder) {
	s := b.Steps
	cacheAside{}.Build(b)
	cacheAbsence(b, p.TTL)
	if p.Beta > 0 && isFinite(p.TTL) {
		(&earlyRefresh{Beta: p.Beta}).Build(b)
		sharedExpiry(b).fails = true
	}
	if p.Locks == 0 {
		return
	}
	locks := b.Store(StoreSpec{Name: "symfony locks", AllKinds: true}) // they are files of the host, whichever pool takes them
	b.WrapLoad(LayerFlight+1, func(next LoadStep) LoadStep {
		return func(env Env, load Load) (value Value, err error) {
			table, lock := env.Table(locks), bucket(load.Key, p.Locks)
			var held bool
			err = env.Poll(0, func() (found bool, err error) {
				if held = table.Claim(lock); held {
					return true, nil
				}
				if _, err = table.Await(lock, units.Never); err != nil {
					return false, err
				}
				// After the wait, an early refresh is content even with the entry that it was to replace.
				value, found, err = lookAgain(s, env, Load{Key: load.Key, Refresh: load.Refresh && load.Expiry == 0})
				return found, err
			})
			if held {
				value, err = next(env, load)
				table.Delete(lock)
				table.WakeAll(lock, Value{}, nil)
			}
			return value, err
		}
	})
}

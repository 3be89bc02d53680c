package builtin

import (
	"cmp"
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
)

var railsPart = Part{
	Name: "rails", Role: Preset,
	Summary:   "Rails.cache.fetch, with a delete after the commit. With race_condition_ttl, the reader that finds an entry just expired extends it and reloads.",
	Guarantee: "With race_condition_ttl, an expiry costs only the queries that start within one cache round trip.",
	Failure:   "A deleted or evicted key stampedes as before, nothing guards the fill, and the extension can put back a value that a write has deleted.",
	New:       func() Options { return &rails{} },
	Defaults:  map[string]string{"ttl": "never"},
}

type rails struct {
	Common
	RaceConditionTTL time.Duration `yaml:"race_condition_ttl" default:"0s" doc:"how long after its expiry an entry is extended, and by how much; cut to whole seconds, so under 1s it does nothing"`
	SkipNil          bool          `yaml:"skip_nil" default:"false" doc:"absence is not cached"`
}

func (p *rails) Build(b *Builder) {
	s := b.Steps
	cacheAside{}.Build(b)
	if !p.SkipNil {
		cacheAbsence(b, p.TTL)
	}
	race := p.RaceConditionTTL.Truncate(time.Second)
	if race == 0 {
		return
	}
	if !isFinite(p.TTL) {
		b.Refuse("race_condition_ttl acts when an entry expires, so it needs a ttl")
	}
	b.Provides(AgesEntries, ShapesEntries)
	stampExpiry(b, &race)
	b.WatchRead(LayerRefresh, func(next ReadStep) ReadStep {
		return func(env Env, key Key) (Value, error) {
			value, err := next(env, key)
			if err != nil || value.Fresh == 0 {
				return value, err
			}
			now := env.Now()
			if now < value.Fresh {
				return value, nil
			}
			if now-value.Fresh <= race {
				value.Fresh = cmp.Or(now+race, 1)
				_, err = s.Command(env, Command{Verb: Set, Key: key, Value: value, TTL: 2 * race})
			}
			if err = s.ReadError(err); err != nil {
				return Value{}, err
			}
			return s.Load(env, Load{Key: key, Refresh: true})
		}
	})
}

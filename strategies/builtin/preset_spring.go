package builtin

import (
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var springPart = Part{
	Name: "spring", Role: Preset,
	Summary:   "Spring's @Cacheable and @CacheEvict on Spring Data Redis: get, load and put, with the evict sent in the background from inside the caller's transaction.",
	Guarantee: "With immediate_writes, a write whose evict fails is rolled back, unless transaction_aware.",
	Failure:   "A read between the evict and the commit brings the old row back, and with no ttl it stays. A cache outage fails every read, and loses the evicts of the writes.",
	New:       func() Options { return &spring{} },
	Defaults:  map[string]string{"ttl": "never", "on_cache_error": "fail", "on_invalidate_error": "fail"},
}

type spring struct {
	Common
	OuterTransaction bool `yaml:"outer_transaction" default:"true" doc:"the evicting method runs inside a transaction that commits after it"`
	TransactionAware bool `yaml:"transaction_aware" default:"false" doc:"the evict waits for that commit"`
	BeforeInvocation bool `yaml:"before_invocation" default:"false" doc:"the evict comes before the method, whatever the transaction"`
	ImmediateWrites  bool `yaml:"immediate_writes" default:"false" doc:"an evict is waited for, and it or a put can fail its request, as with Jedis. With Lettuce both drop their errors"`
	CacheNulls       bool `yaml:"cache_nulls" default:"true" doc:"absence is cached"`
	Sync             bool `yaml:"sync" default:"false" doc:"as in the library, it takes no lock with the default Redis writer"`
}

func (p *spring) Check() error {
	if p.TransactionAware && p.BeforeInvocation {
		return units.Blame("transaction_aware", "has no effect with before_invocation, which evicts at once")
	}
	return nil
}

func (p *spring) Build(b *Builder) {
	switch {
	case p.BeforeInvocation:
		deleteFirst{}.Build(b)
	case p.OuterTransaction && !p.TransactionAware:
		deleteInTransaction{}.Build(b)
	default:
		cacheAside{}.Build(b)
	}
	if p.CacheNulls {
		cacheAbsence(b, p.TTL)
	}
	if p.ImmediateWrites {
		return
	}
	if !p.Sync { // with sync, the put is part of the get
		b.Steps.Fill = IgnoreCacheErrors(b.Steps.DefaultFill)
	}
	if !p.BeforeInvocation { // that uses evictIfPresent, which always waits
		evictInBackground(b)
	}
}

func evictInBackground(b *Builder) {
	var change FillStep
	evict := b.Job("background evict", func(env Env, m Message) error {
		_, err := change(env, Fill{Verb: Delete, Key: m.Key})
		return err
	})
	b.WrapChange(LayerErrorPolicy+1, func(next FillStep) FillStep {
		change = next
		return func(env Env, fill Fill) (bool, error) {
			if fill.Verb != Delete {
				return next(env, fill)
			}
			env.Spawn(evict, keyMessage(fill.Key), 0)
			return true, nil
		}
	})
}

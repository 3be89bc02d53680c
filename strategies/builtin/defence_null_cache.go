package builtin

import (
	"cmp"
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var nullCachePart = Part{
	Name: "null_cache", Role: Defence,
	Summary:   "Caches the answer \"not found\".",
	Guarantee: "A key that does not exist costs one query per ttl.",
	Failure:   "It does nothing against keys that never repeat, whose entries then push out real ones, and it hides a new row unless the insert invalidates.",
	New:       func() Options { return &nullCache{} },
}

type nullCache struct {
	TTL      time.Duration   `yaml:"ttl" default:"1m" above:"0s" never:"ok" short:"scalar" doc:"how long absence is cached"`
	OnError  bool            `yaml:"on_error" default:"false" doc:"a failed query is cached too, and its key's reads fail for as long"`
	Separate *units.Capacity `yaml:"separate" doc:"keeps these entries in a cache of their own, of this capacity"`
}

// absence tells the local tiers how long "not found" is cached: 0 without null_cache.
type absence struct{ ttl time.Duration }

func (d *nullCache) Build(b *Builder) {
	b.Needs(Fills)
	b.ProvidesAlone(CachesAbsence)
	Shared[absence](b).ttl = d.TTL
	if d.OnError {
		cacheErrors(b)
	}
	if d.Separate != nil {
		d.keepApart(b)
		return
	}
	b.WrapFill(LayerNullCache, func(next FillStep) FillStep {
		return func(env Env, fill Fill) (bool, error) {
			if !isRow(fill.Value) {
				fill.TTL = d.TTL
			}
			return next(env, fill)
		}
	})
}

// cacheAbsence is null_cache for a preset.
func cacheAbsence(b *Builder, ttl time.Duration) { (&nullCache{TTL: ttl}).Build(b) }

func cacheErrors(b *Builder) {
	b.OfferErrors()
	b.WatchRead(LayerCachedError, func(next ReadStep) ReadStep {
		return func(env Env, key Key) (Value, error) {
			value, err := next(env, key)
			if value.Has(rows.Failed) {
				return Value{}, ErrDB
			}
			return value, err
		}
	})
}

// keepApart asks a second server after each miss, and tells it of each write.
func (d *nullCache) keepApart(b *Builder) {
	s := b.Steps
	b.Excludes(Guards, "the guard cannot reach into a separate cache")
	b.Excludes(Buffers, "a buffered delete must replace the row's own entry")
	absent := b.Store(StoreSpec{Name: "absent keys", Kind: Server, Capacity: *d.Separate, TTL: d.TTL})
	b.WrapLoad(LayerAbsent, func(next LoadStep) LoadStep {
		return func(env Env, load Load) (Value, error) {
			if !load.Refresh {
				reply, err := env.Store(absent).Do(Command{Verb: Get, Key: load.Key})
				if err = s.ReadError(err); reply.Found || err != nil {
					return reply.Value, err
				}
			}
			return next(env, load)
		}
	})
	b.WrapFill(LayerNullCache, func(next FillStep) FillStep {
		return func(env Env, fill Fill) (bool, error) {
			if isRow(fill.Value) {
				return next(env, fill)
			}
			_, err := env.Store(absent).Do(Command{Verb: Set, Key: fill.Key, Value: fill.Value, TTL: d.TTL})
			return false, err
		}
	})
	b.WrapChange(LayerPatch, func(next FillStep) FillStep {
		return func(env Env, change Fill) (bool, error) {
			_, dropErr := env.Store(absent).Do(Command{Verb: Delete, Key: change.Key})
			done, err := next(env, change)
			return done, cmp.Or(err, dropErr)
		}
	})
}

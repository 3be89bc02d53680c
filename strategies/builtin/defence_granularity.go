package builtin

import (
	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
)

var granularityPart = Part{
	Name: "granularity", Role: Defence,
	Summary:   "One entry holds a block of neighbouring rows, which one query loads.",
	Guarantee: "One miss brings in the row's neighbours too.",
	Failure:   "Cold rows take memory beside hot ones. A write to any row drops the whole block or, when it patches, can be undone by a late fill.",
	New:       func() Options { return &granularity{} },
}

type granularity struct {
	Rows    int    `yaml:"rows" default:"10" min:"2" max:"4095" short:"scalar" doc:"in one entry"`
	OnWrite string `yaml:"on_write" default:"delete" choices:"delete,patch" doc:"a write drops the block, or changes its row in place"`
}

func (d *granularity) Build(b *Builder) {
	s, jitter := b.Steps, Shared[ttlJitter](b)
	b.Needs(Fills, HoldsRows)
	splitEntries(b)
	b.Excludes(ShapesEntries, "a block has one entry for all its rows")
	b.Excludes(CachesAbsence, "a block already tells which of its rows are absent")
	b.Excludes(Buffers, "reloading a block would hide its buffered writes")
	if d.OnWrite == "patch" {
		b.Needs(PassesRows)
	}
	b.WrapCommand(LayerBlock, func(next CommandStep) CommandStep {
		return func(env Env, c Command) (Reply, error) {
			if c.Key.Space() == rows.RowSpace {
				c.Key = c.Key.In(rows.BlockSpace, d.Rows)
				if c.Verb == Exists {
					c.Verb = Get // a block has no cheaper way to ask
				}
			}
			return next(env, c)
		}
	})
	b.WrapChange(LayerPatch, func(next FillStep) FillStep {
		return func(env Env, change Fill) (bool, error) {
			if d.OnWrite == "patch" && change.Value.Version != 0 {
				return next(env, Fill{Verb: SetIfPresent, Key: change.Key, Value: change.Value, TTL: s.Options().TTL})
			}
			return next(env, Fill{Verb: Delete, Key: change.Key})
		}
	})
	// Going through Query applies its breaker and limits. BlockSpace tells the wrapper below to load the block.
	b.WrapLoad(LayerBlockLoad, func(LoadStep) LoadStep {
		return func(env Env, load Load) (Value, error) { return s.Query(env, load.Key.In(rows.BlockSpace, d.Rows)) }
	})
	b.WrapQuery(LayerStatement, func(next ReadStep) ReadStep {
		return func(env Env, key Key) (Value, error) {
			if key.Space() == rows.BlockSpace {
				return d.loadBlock(env, s, jitter, key)
			}
			return next(env, key)
		}
	})
}

func (d *granularity) loadBlock(env Env, s *Steps, jitter *ttlJitter, key Key) (Value, error) {
	place := Key(key.ID() % uint64(d.Rows))
	items := make([]Item, d.Rows)
	for i := range items {
		items[i].Key = key.Row() - place + Key(i)
	}
	items, err := env.DB().ReadMany(items)
	if err != nil {
		return Value{}, err
	}
	ttl := s.Options().TTL
	if jitter.vary != nil {
		ttl = jitter.vary(env, ttl)
	}
	return items[place].Value, s.ReadError(env.Cache().SetBlock(key, items, ttl))
}

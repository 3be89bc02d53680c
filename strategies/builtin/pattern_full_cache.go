package builtin

import (
	"slices"

	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var fullCachePart = Part{
	Name: "full-cache", Role: Pattern,
	Summary:   "Every row is loaded before the start and kept up from the change log; reads never query.",
	Guarantee: "No read reaches the database, whatever the traffic.",
	Failure:   "An entry that is evicted or flushed reads as \"not found\" until its row is next written.",
	New:       func() Options { return &fullCache{} },
	Defaults:  map[string]string{"ttl": "never"},
	OwnTTL:    true,
}

type fullCache struct {
	Common
	OnMiss string      `yaml:"on_miss" default:"absent" choices:"absent,error" doc:"the answer for a row that is not cached"`
	Only   units.Ratio `yaml:"only" default:"100%" above:"0" doc:"the share of the starting rows that is held, the most popular first"`
}

// firstLoadBatch is the size of the queries that run before the start, at no cost.
const firstLoadBatch = 1000

func (p *fullCache) Build(b *Builder) {
	count := max(1, uint64(float64(b.Keys)*float64(p.Only)+0.5))
	b.HoldRows(b.Keys) // the first load reads them all, whatever it keeps
	held := everyRow
	if p.Only < 1 {
		held = func(key Key) bool { return key.ID() >= uint64(b.Keys) || b.Rank(key) < count }
		b.Steps.Fill = func(env Env, fill Fill) (bool, error) {
			if !held(fill.Key) {
				return false, nil // a preloaded start offers every row
			}
			return b.Steps.DefaultFill(env, fill)
		}
	}
	neverQuery(b, p.OnMiss, held)
	setOnChange(b, held)
	send := pipeline(b)
	b.BeforeRun(OneInstance, loadAll(b, "first load", firstLoadBatch, func(env Env, found batch) {
		send(env, Set, slices.DeleteFunc(found.items, func(item Item) bool { return !held(item.Key) }))
	}))
}

// neverQuery sets the steps of a pattern that answers from the cache alone.
func neverQuery(b *Builder, onMiss string, held func(Key) bool) {
	s := b.Steps
	b.Lacks(Queries, Fills)
	b.OnlyCommit()
	s.Load = refreshOr(s, held, func(Env, Key) (Value, error) {
		if onMiss == "error" {
			return Value{}, ErrRefused
		}
		return Missing(), nil
	})
}

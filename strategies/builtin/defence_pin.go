package builtin

import (
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var pinPart = Part{
	Name: "pin", Role: Defence,
	Summary:   "The most popular keys never expire.",
	Guarantee: "No expiry sets off a stampede on those keys.",
	Failure:   "A stale entry of such a key stays until its next write, and eviction or a flush still removes it.",
	New:       func() Options { return &pin{} },
}

type pin struct {
	Top units.Count `yaml:"top" default:"100" min:"1" short:"scalar" doc:"how many keys"`
}

func (d *pin) Build(b *Builder) {
	b.Needs(Expires)
	b.Provides(ShapesEntries)
	if isFinite(b.Options().Idle) {
		b.Refuse("idle would expire the pinned keys too")
	}
	b.WrapFill(LayerTTL+1, func(next FillStep) FillStep {
		return func(env Env, fill Fill) (bool, error) {
			if isRow(fill.Value) && fill.Key.ID() < uint64(b.Keys) && b.Rank(fill.Key) < uint64(d.Top) {
				fill.TTL = units.Never
			}
			return next(env, fill)
		}
	})
}

package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
)

var holdOffPart = Part{
	Name: "hold_off", Role: Defence,
	Summary:   "A delete leaves a tombstone, and the cache refuses to store the row while that lasts. MediaWiki's WANObjectCache does this.",
	Guarantee: "No old row is cached again by a slow read or from a replica, if those are less than `for` behind.",
	Failure:   "Every read of the row is a query meanwhile, and gets whatever the replica has. A longer lag, or an evicted tombstone, lets the old row back in.",
	New:       func() Options { return &holdOff{} },
}

type holdOff struct {
	For time.Duration `yaml:"for" default:"11s" above:"0s" max:"24h" short:"scalar" doc:"how long a tombstone lasts"`
}

func (d *holdOff) Build(b *Builder) {
	b.Needs(Fills)
	b.Excludes(UsesTags, "a write renews a tag, and deletes no page")
	b.Excludes(SplitsEntries, "one tombstone would not cover all of a row's entries")
	b.Excludes(Buffers, "the cache must be able to take each write")
	b.Excludes(Outdates, "only a delete leaves a tombstone")
	needInvalidation(b)
	b.WatchCommand(LayerHoldOff, func(next CommandStep) CommandStep {
		return func(env Env, c Command) (Reply, error) {
			if c.Verb == Delete && c.Key.HoldsRow() {
				c.Verb, c.TTL = HoldOff, d.For
			}
			return next(env, c)
		}
	})
}

package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var bigTTLPart = Part{
	Name: "big_ttl", Role: Defence,
	Summary:   "Large values get a longer ttl.",
	Guarantee: "The rows that cost most to load and send are reloaded less often.",
	Failure:   "They hold their memory longer, and a stale one stays longer.",
	New:       func() Options { return &bigTTL{} },
}

type bigTTL struct {
	Threshold units.Bytes    `yaml:"threshold" default:"100KiB" doc:"values above this size are large"`
	TTL       *time.Duration `yaml:"ttl" above:"0s" never:"ok" doc:"of large values; ten times the pattern's unless given"`
}

func (d *bigTTL) LargeAbove() units.Bytes { return d.Threshold }

func (d *bigTTL) Build(b *Builder) {
	b.Needs(Expires)
	b.Provides(ShapesEntries)
	ttl := valueOr(d.TTL, 10*min(b.Options().TTL, units.Never/10))
	b.WrapFill(LayerTTL, func(next FillStep) FillStep {
		return func(env Env, fill Fill) (bool, error) {
			if isRow(fill.Value) && fill.Value.Size() > int64(d.Threshold) {
				fill.TTL = ttl
			}
			return next(env, fill)
		}
	})
}

package builtin

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var badKeyFilterPart = Part{
	Name: "bad_key_filter", Role: Defence,
	Summary:   "Each instance notes the keys that it found absent in a Bloom filter, turns them away, and empties it now and then.",
	Guarantee: "An unknown key that repeats costs one query per instance and reset, in a fixed amount of memory.",
	Failure:   "Its false positives are real rows, more of them as it fills, and a row inserted after it was noted is \"not found\" until the reset.",
	New:       func() Options { return &badKeyFilter{} },
}

type badKeyFilter struct {
	Reset      time.Duration `yaml:"reset" default:"1m" min:"10ms" never:"ok" doc:"how often it is emptied"`
	Keys       units.Count   `yaml:"keys" default:"1M" min:"1" max:"50M" doc:"how many it is sized for"`
	BitsPerKey float64       `yaml:"bits_per_key" default:"10" min:"1" max:"64" doc:"for each of those"`
}

func (d *badKeyFilter) Build(b *Builder) {
	b.Needs(Queries)
	bad := b.Store(bloomFilter("bad keys", d.Keys, d.BitsPerKey))
	filterMisses(b, func(env Env, key Key) (bool, error) { return env.Table(bad).Has(key), nil })
	b.WrapLoad(LayerFilter+1, func(next LoadStep) LoadStep {
		return func(env Env, load Load) (Value, error) {
			value, err := next(env, load)
			if err == nil && value.Absent() && value.Source() != rows.FromFilter {
				env.Table(bad).Set(load.Key, Value{})
			}
			return value, err
		}
	})
	if isFinite(d.Reset) {
		b.Every(d.Reset, EachInstance, b.Job("reset filter", func(env Env, _ Message) error {
			env.Table(bad).Clear()
			return nil
		}))
	}
}

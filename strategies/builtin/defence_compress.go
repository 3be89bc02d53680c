package builtin

import (
	"math"
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var compressPart = Part{
	Name: "compress", Role: Defence,
	Summary:   "Large values are compressed for the shared cache.",
	Guarantee: "They take that much less of its memory and its links.",
	Failure:   "Every fill and every hit of such a value waits for the CPU, which on a fast link takes longer than the bytes saved.",
	New:       func() Options { return &compress{} },
}

type compress struct {
	Threshold units.Bytes     `yaml:"threshold" default:"16KiB" short:"scalar" doc:"values above this size are compressed"`
	Ratio     units.Ratio     `yaml:"ratio" default:"30%" min:"0.001" doc:"the compressed size over the original"`
	Pack      units.Bandwidth `yaml:"pack" default:"300MB/s" doc:"original bytes that a request compresses"`
	Unpack    units.Bandwidth `yaml:"unpack" default:"1GB/s" doc:"original bytes that a request restores"`
}

func (d *compress) LargeAbove() units.Bytes { return d.Threshold }

func (d *compress) Build(b *Builder) {
	b.Needs(Caches)
	b.Provides(ShapesEntries)
	work := func(env Env, size int64, speed units.Bandwidth) error {
		return env.Sleep(time.Duration(float64(size) / float64(speed) * float64(time.Second)))
	}
	b.WrapFill(LayerCompress, func(next FillStep) FillStep {
		return func(env Env, fill Fill) (bool, error) {
			if size := fill.Value.Size(); size > int64(d.Threshold) && fill.TTL != 0 {
				if err := work(env, size, d.Pack); err != nil {
					return false, err
				}
				fill.Value = fill.Value.WithSize(int64(math.Ceil(float64(size) * float64(d.Ratio)))).With(rows.Packed)
			}
			return next(env, fill)
		}
	})
	b.WatchCommand(LayerUnpack, func(next CommandStep) CommandStep {
		return func(env Env, c Command) (Reply, error) {
			reply, err := next(env, c)
			if err != nil || !c.Verb.Reads() || c.Verb == Exists || !reply.Value.Has(rows.Packed) {
				return reply, err
			}
			size := int64(float64(reply.Value.Size()) / float64(d.Ratio))
			reply.Value = reply.Value.WithSize(size).Without(rows.Packed)
			return reply, work(env, size, d.Unpack)
		}
	})
}

package builtin

import (
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var shedPart = Part{
	Name: "shed", Role: Defence,
	Summary:   "An instance that holds too many requests refuses new ones, first those of streams with priority: low.",
	Guarantee: "Low-priority traffic cannot build a queue in front of the rest.",
	Failure:   "It refuses reads that would have been cheap hits too, and with no low-priority stream it acts only at its last limit.",
	New:       func() Options { return &shed{} },
}

type shed struct {
	LowAbove units.Count `yaml:"low_above" default:"50" min:"1" short:"scalar" doc:"requests in one instance above which low-priority ones are refused"`
	AllAbove units.Count `yaml:"all_above" default:"1000" min:"1" unlimited:"ok" doc:"requests in one instance above which all are refused"`
}

func (d *shed) Check() error {
	if d.AllAbove < d.LowAbove {
		return units.Blame("all_above", "cannot be below low_above, which is %d", d.LowAbove)
	}
	return nil
}

func (d *shed) refuses(env Env) bool {
	limit := d.AllAbove
	if env.Caller().Low {
		limit = d.LowAbove
	}
	return units.Count(env.InFlight()) > limit
}

func (d *shed) Build(b *Builder) {
	b.WrapRead(LayerShed, func(next ReadStep) ReadStep {
		return func(env Env, key Key) (Value, error) {
			if d.refuses(env) {
				return Value{}, ErrRefused
			}
			return next(env, key)
		}
	})
	b.WrapWrite(LayerShed, func(next WriteStep) WriteStep {
		return func(env Env, w Write) error {
			if d.refuses(env) {
				return ErrRefused
			}
			return next(env, w)
		}
	})
}

package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var fallbackPart = Part{
	Name: "fallback", Role: Defence,
	Summary:   "A read that fails is answered with the instance's last known value of the row, or with a default.",
	Guarantee: "Errors turn into degraded reads.",
	Failure:   "The answers are old or made up, and a client that has already timed out gets none: a slow store needs a breaker or limit too.",
	New:       func() Options { return &fallback{} },
}

type fallback struct {
	Serve    string          `yaml:"serve" default:"stale" choices:"stale,default,stale-or-default" short:"scalar" doc:"with stale alone, a row that the instance has not seen still fails"`
	Capacity *units.Capacity `yaml:"capacity" doc:"of each instance's last known values; 10k unless given"`
	TTL      *time.Duration  `yaml:"ttl" above:"0s" never:"ok" doc:"how long one is kept after its last read; never unless given"`
}

func (d *fallback) Check() error {
	if d.Serve == "default" && (d.Capacity != nil || d.TTL != nil) {
		return units.Blame("serve", "default keeps no values, so it takes no capacity or ttl")
	}
	return nil
}

func (d *fallback) Build(b *Builder) {
	if d.Serve != "stale" {
		b.WatchRead(LayerFallback, func(next ReadStep) ReadStep {
			return func(env Env, key Key) (Value, error) {
				value, err := next(env, key)
				if err != nil && !Is(err, ErrTimeout) {
					return Default(), nil
				}
				return value, err
			}
		})
	}
	if d.Serve != "default" {
		d.keepLastKnown(b)
	}
}

func (d *fallback) keepLastKnown(b *Builder) {
	capacity, ttl := valueOr(d.Capacity, units.Capacity{Entries: 10_000}), valueOr(d.TTL, units.Never)
	known := b.Store(StoreSpec{Name: "last known", Kind: Keeper, Capacity: capacity})
	b.WrapRead(LayerFallback+1, func(next ReadStep) ReadStep {
		return func(env Env, key Key) (Value, error) {
			value, err := next(env, key)
			switch {
			case err == nil && isAnswer(value) && value.Absent():
				env.Table(known).Delete(key)
			case err == nil && isAnswer(value):
				if last, found := env.Table(known).Get(key); !found || last.Version != value.Version || isFinite(ttl) {
					env.Table(known).SetFor(key, value, ttl)
				}
			case err != nil && !Is(err, ErrTimeout):
				if last, found := env.Table(known).Get(key); found {
					return last, nil
				}
			}
			return value, err
		}
	})
}

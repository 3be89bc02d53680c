package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var jitterPart = Part{
	Name: "jitter", Role: Defence,
	Summary:   "Varies each entry's ttl by chance.",
	Guarantee: "Entries filled together do not expire together.",
	Failure:   "It does nothing for a flush, a crash or one hot key, and the longest ttl bounds staleness.",
	New:       func() Options { return &jitter{} },
}

type jitter struct {
	Share *units.Ratio    `yaml:"share" short:"scalar" above:"0" doc:"of the ttl, either way; 20% unless add is given"`
	Add   []time.Duration `yaml:"add" short:"list" doc:"instead, a range to add to the ttl: [1m, 5m]"`
}

const defaultJitter units.Ratio = 0.2

func (d *jitter) Check() error {
	switch {
	case d.Add == nil:
		return nil
	case d.Share != nil:
		return units.Blame("add", "give a share or a range to add, not both")
	case len(d.Add) != 2 || d.Add[0] > d.Add[1]:
		return units.Blame("add", "expected the least and the most to add, such as [1m, 5m]")
	}
	return nil
}

// ttlJitter offers the jitter to a part that stores entries without Steps.Fill. Without jitter, vary is nil.
type ttlJitter struct {
	vary func(Env, time.Duration) time.Duration
}

func (d *jitter) Build(b *Builder) {
	b.Needs(Expires)
	share := valueOr(d.Share, defaultJitter)
	shared := Shared[ttlJitter](b)
	shared.vary = func(env Env, ttl time.Duration) time.Duration {
		if d.Add != nil {
			return ttl + d.Add[0] + time.Duration(env.Chance()*float64(d.Add[1]-d.Add[0]))
		}
		return jittered(env, ttl, share)
	}
	varyTTL(b, shared.vary)
}

func jittered(env Env, ttl time.Duration, share units.Ratio) time.Duration {
	return max(1, time.Duration(float64(ttl)*(1+float64(share)*(2*env.Chance()-1))))
}

// varyTTL changes the ttl of each fill that has one.
func varyTTL(b *Builder, vary func(Env, time.Duration) time.Duration) {
	b.WrapFill(LayerJitter, func(next FillStep) FillStep {
		return func(env Env, fill Fill) (bool, error) {
			if isFinite(fill.TTL) {
				fill.TTL = vary(env, fill.TTL)
			}
			return next(env, fill)
		}
	})
}

package strategies

import (
	"time"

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

func (d *jitter) Build(b *Builder) {
	b.Needs(Expires)
	share := defaultJitter
	if d.Share != nil {
		share = *d.Share
	}
	b.WrapFill(LayerJitter, func(next FillStep) FillStep {
		return func(env Env, fill Fill) (bool, error) {
			switch {
			case fill.TTL == 0 || fill.TTL >= units.Never:
			case d.Add != nil:
				fill.TTL += d.Add[0] + time.Duration(env.Chance()*float64(d.Add[1]-d.Add[0]))
			default:
				fill.TTL = max(1, time.Duration(float64(fill.TTL)*(1+float64(share)*(2*env.Chance()-1))))
			}
			return next(env, fill)
		}
	})
}

package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var rateLimitPart = Part{
	Name: "rate_limit", Role: Defence,
	Summary:   "Caps the queries per second that reads may send, with a token bucket in each instance.",
	Guarantee: "However many reads miss, the database gets no more than the rate and the bursts.",
	Failure:   "Reads over the limit fail, real ones and an attacker's alike, and it does not notice a database that has slowed.",
	New:       func() Options { return &rateLimit{} },
}

type rateLimit struct {
	Rate   units.Rate    `yaml:"rate" default:"5k/s" min:"0.01" short:"scalar" doc:"of all instances together; each has an equal share"`
	Burst  int           `yaml:"burst" default:"20" min:"1" max:"10000" doc:"queries that an idle instance may send at once"`
	Wait   time.Duration `yaml:"wait" default:"0s" doc:"how long a query may wait for its turn"`
	Writes bool          `yaml:"writes" default:"false" doc:"writes share the limit"`
}

func (d *rateLimit) Build(b *Builder) {
	pause := pauseAt(d.Rate / units.Rate(b.Instances))
	ahead := time.Duration(min(float64(d.Burst-1)*float64(pause), float64(units.Never)))
	bucket := b.Table("rate limit")
	admit(b, LayerRateLimit, d.Writes, func(env Env) error {
		now := env.Now()
		turn := now // when this query would go if all were evenly spaced
		if due, found := env.Table(bucket).Get(0); found {
			turn = max(now, due.Fresh)
		}
		wait := turn - ahead - now
		if wait > d.Wait {
			return ErrRefused
		}
		env.Table(bucket).Set(0, Value{Fresh: turn + pause})
		if wait > 0 {
			return env.Sleep(wait)
		}
		return nil
	}, func(Env) {})
}

package builtin

import . "github.com/cachedrill/cachedrill/strategies"

var earlyRefreshPart = Part{
	Name: "early_refresh", Role: Defence,
	Summary:   "A reader reloads an entry early, by a chance that grows as its expiry nears and with the time its load took (XFetch).",
	Guarantee: "A hot key's expiry costs about e^(1/beta) queries, whatever its rate, and no reader waits for another.",
	Failure:   "It does nothing for an entry that is deleted, evicted or set by a write, nor when a load is much slower than the last.",
	New:       func() Options { return &earlyRefresh{} },
}

type earlyRefresh struct {
	Beta float64 `yaml:"beta" default:"1" above:"0" max:"1000" short:"scalar" doc:"more reloads earlier, with fewer duplicates"`
}

func (d *earlyRefresh) Build(b *Builder) {
	b.Needs(Fills, Expires)
	sharedExpiry(b).beta = d.Beta
	b.WrapQuery(LayerStopwatch, func(next ReadStep) ReadStep {
		return func(env Env, key Key) (Value, error) {
			began := env.Now()
			value, err := next(env, key)
			return value.WithLoadTime(max(0, env.Now()-began)), err
		}
	})
}

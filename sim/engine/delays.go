package engine

import (
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/units"
)

// Draw returns a time from a distribution, or none while everything is instant.
func (e *Engine) Draw(times *random.Sampler, source *random.Source) time.Duration {
	if e.Instant {
		return 0
	}
	return time.Duration(times.Draw(source))
}

// Lag is how far a channel that keeps its order is behind. It is drawn once a second, so it is what a
// dashboard would show however much the channel carries.
type Lag struct {
	engine  *Engine
	sampler random.Sampler
	seed    uint64
	last    time.Duration
}

// NewLag returns a lag with a distribution.
func (e *Engine) NewLag(delay units.Distribution[time.Duration], source random.Source) Lag {
	return Lag{engine: e, sampler: random.NewSampler(delay), seed: source.Uint64(), last: -units.Never}
}

// Due returns when something that is sent now arrives. Extra is what faults add, or nil.
func (l *Lag) Due(extra *faults.Extra) time.Duration {
	var delay time.Duration
	now := l.engine.Now
	if !l.engine.Instant {
		second := uint64((now + units.Never - units.Never%time.Second) / time.Second)
		delay = time.Duration(l.sampler.For(random.Mix(l.seed + second)))
	}
	if extra != nil {
		delay = extra.Stretch(delay)
	}
	l.last = max(l.last, now+delay)
	return l.last
}

package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var refreshAheadPart = Part{
	Name: "refresh_ahead", Role: Defence,
	Summary:   "A timer reloads the most popular keys before they expire.",
	Guarantee: "Those keys do not expire while the timer runs.",
	Failure:   "It queries whether or not anyone reads, knows nothing of a key that turns hot, and its fills race writes like any other.",
	New:       func() Options { return &refreshAhead{} },
}

type refreshAhead struct {
	Top   units.Count    `yaml:"top" default:"100" min:"1" short:"scalar" doc:"how many keys"`
	Every *time.Duration `yaml:"every" min:"10ms" doc:"between rounds; half the ttl unless given"`
	Rate  units.Rate     `yaml:"rate" default:"1k/s" above:"0" doc:"of the queries within a round"`
}

func (d *refreshAhead) Build(b *Builder) {
	b.Needs(Fills, Expires)
	b.Provides(Reloads)
	every := valueOr(d.Every, b.Options().TTL/2)
	if round := float64(min(int64(d.Top), b.Keys)) / float64(d.Rate); round > every.Seconds() {
		b.Refuse("a round takes %.3gs at this rate, but one starts every %v; raise rate or lower top", round, every)
	}
	start := walkTop(b, "refresh ahead", d.Top, d.Rate, reload(b.Steps))
	b.Every(every, OneInstance, b.Job("start refresh", func(env Env, _ Message) error {
		start(env)
		return nil
	}))
}

package builtin

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
)

var bypassAfterWritePart = Part{
	Name: "bypass_after_write", Role: Defence,
	Summary:   "For a while after its write, a client reads the primary database.",
	Guarantee: "Within the window a client sees its own write.",
	Failure:   "Everyone else is as stale as before, and so is the writer once the window ends. Each such read is a query on the primary.",
	New:       func() Options { return &bypassAfterWrite{} },
}

type bypassAfterWrite struct {
	Window time.Duration `yaml:"window" default:"2s" above:"0s" short:"scalar" doc:"from the write's acknowledgement"`
}

func (d *bypassAfterWrite) Build(b *Builder) {
	s := b.Steps
	b.Excludes(Buffers, "the database is the one place that lacks the write")
	b.WrapRead(LayerBypass, func(next ReadStep) ReadStep {
		return func(env Env, key Key) (Value, error) {
			if caller := env.Caller(); caller.Wrote && caller.Began-caller.WroteAt < d.Window {
				// Going through Query applies its breaker and limits. NoteSpace tells the wrapper below to use the primary.
				return s.Query(env, key.In(rows.NoteSpace, 0))
			}
			return next(env, key)
		}
	})
	b.WrapQuery(LayerStatement, func(next ReadStep) ReadStep {
		return func(env Env, key Key) (Value, error) {
			if key.Space() == rows.NoteSpace {
				return env.DB().ReadPrimary(key.Row())
			}
			return next(env, key)
		}
	})
}

// This is the cachedrill command with one more defence in it:
//
//	go run ./examples/own-defence run examples/own-defence/scenario.yaml
package main

import (
	"time"

	"github.com/cachedrill/cachedrill"
	"github.com/cachedrill/cachedrill/rows"
	s "github.com/cachedrill/cachedrill/strategies"
)

type briefAfterWrite struct {
	Window time.Duration `yaml:"window" default:"2s" above:"0s" doc:"how long a row counts as just written"`
	TTL    time.Duration `yaml:"ttl" default:"1s" above:"0s" doc:"of an entry filled within the window"`
}

func (d *briefAfterWrite) Build(b *s.Builder) {
	b.Needs(s.Fills, s.Invalidates)
	b.WrapChange(s.LayerLocalDrop, func(next s.FillStep) s.FillStep {
		return func(env s.Env, change s.Fill) (bool, error) {
			_, _ = b.Steps.Command(env, s.Command{Verb: s.Set, Key: change.Key.In(rows.NoteSpace, 1), TTL: d.Window})
			return next(env, change)
		}
	})
	b.WrapFill(s.LayerTTL, func(next s.FillStep) s.FillStep {
		return func(env s.Env, fill s.Fill) (bool, error) {
			if note, _ := b.Steps.Command(env, s.Command{Verb: s.Exists, Key: fill.Key.In(rows.NoteSpace, 1)}); note.Found {
				fill.TTL = min(fill.TTL, d.TTL)
			}
			return next(env, fill)
		}
	})
}

func init() {
	s.Register(s.Part{
		Name: "brief_after_write", Role: s.Defence,
		Summary:   "A write leaves a note in the cache, and a fill that finds it gets a short ttl.",
		Guarantee: "A fill that was overtaken during its query is stale for the short ttl only.",
		Failure:   "A write can still slip between the look at the note and the fill.",
		New:       func() s.Options { return &briefAfterWrite{} },
	})
}

func main() { cachedrill.Main() }

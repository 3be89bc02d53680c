package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
)

var doubleDeletePart = Part{
	Name: "double-delete", Role: Pattern,
	Summary:   "A write deletes the entry, changes the database, and deletes the entry again after a delay.",
	Guarantee: "A refill that races the write lasts no longer than the delay, if it lands within it.",
	Failure:   "Reads are stale until the second delete, and a fill slower than the delay stays until it expires.",
	New:       func() Options { return &doubleDelete{} },
}

type doubleDelete struct {
	Common
	Delay time.Duration `yaml:"delay" default:"500ms" doc:"from the acknowledgement to the second delete"`
	First string        `yaml:"first" default:"before" choices:"before,after" doc:"whether the first delete comes before or after the database"`
	Timer string        `yaml:"timer" default:"memory" choices:"memory,queue" doc:"where the second delete waits; memory dies with its instance"`
}

func (p *doubleDelete) Build(b *Builder) {
	s := b.Steps
	b.Provides(Invalidates)
	write := invalidateThenWrite(s)
	if p.First == "after" {
		write = writeThenInvalidate(s)
	}
	again := b.Job("second delete", func(env Env, m Message) error {
		if p.Timer == "memory" {
			return s.Invalidate(env, m.Key)
		}
		_, err := s.Deliver(env, Fill{Verb: Delete, Key: m.Key}) // the queue tries again
		return err
	})
	s.Write = func(env Env, w Write) error {
		if err := write(env, w); err != nil {
			return err
		}
		message := keyMessage(w.Key)
		if p.Timer == "memory" {
			env.Spawn(again, message, p.Delay)
			return nil
		}
		if err := env.Publish(again, message, p.Delay); p.OnInvalidateError == "fail" {
			return err
		}
		return nil
	}
}

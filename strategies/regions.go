package strategies

// This file carries out the option `remote`. Each region runs its own copy of a strategy against its own cache,
// so a lock or a lease means nothing in another. All that crosses is the news that a key has changed.

import (
	"cmp"

	"github.com/cachedrill/cachedrill/internal/assembly/declared"
	"github.com/cachedrill/cachedrill/internal/history"
)

// TellsRegions reports whether a handler must itself tell the other regions of what it changes.
func (b *Builder) TellsRegions() bool { return b.Regions > 1 && b.plan.Remote == "direct" }

// reachRegions sets up how other regions learn of a write. It runs after the pattern's Build and before the
// defences', so that they see the traits that it adds.
func (b *Builder) reachRegions() {
	s := b.Steps
	b.plan.Remote = cmp.Or(s.options.Remote, "direct")
	if b.Regions > 1 && b.Has(Buffers) {
		b.Refuse("it does not work in several regions: each would keep its own writes to a row, and none would know which came last")
	}
	if !b.Has(Caches) {
		return
	}
	deliver := func(env Env, key Key) error {
		_, err := s.Deliver(env, Fill{Verb: Delete, Key: key})
		return err
	}
	switch {
	case b.TellsRegions():
		remote := b.Job("remote delete", func(env Env, m Message) error { return deliver(env, m.Key) })
		b.WrapChange(layerRemote, func(next FillStep) FillStep {
			return func(env Env, change Fill) (bool, error) {
				if !env.Caller().Remote {
					env.TellRegions(remote, Message{Write: Write{Key: change.Key}})
				}
				return next(env, change)
			}
		})
	case b.plan.Remote != "replicated" || b.Has(Follows): // a consumer of the change log waits for the replica instead
	case !b.Has(Fills):
		b.Refuse("remote: replicated deletes entries, and no read of this pattern would store them again")
	case s.Find != nil && s.tagFor == nil: // each read asks the replica for the version
	default:
		b.Provides(Follows)
		b.trigger(declared.Trigger{On: declared.OnReplicated, Job: b.Job(history.ReplicatedDelete, func(env Env, m Message) error {
			if s.tagFor != nil {
				return deliver(env, s.tagFor(m.Key))
			}
			return deliver(env, m.Key)
		})})
	}
}

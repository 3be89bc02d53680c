package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
)

var cdcInvalidatePart = Part{
	Name: "cdc-invalidate", Role: Pattern,
	Summary:   "A write changes the database; a consumer of the change log deletes the entry.",
	Guarantee: "No delete is lost, whoever wrote the row: the consumer tries until the cache answers.",
	Failure:   "Reads are stale for as long as the log lags, and a fill slower than the log stays until it expires.",
	New:       func() Options { return &cdcInvalidate{} },
}

type cdcInvalidate struct{ Common }

func (cdcInvalidate) Build(b *Builder) {
	b.Provides(PassesRows)
	b.OnlyCommit()
	deleteOnChange(b, 0)
}

func deleteOnChange(b *Builder, delay time.Duration) {
	s := b.Steps
	b.Provides(Follows)
	b.OnChange(delay, b.Job("change log", func(env Env, m Message) error {
		_, err := s.Deliver(env, Fill{Verb: Delete, Key: m.Key, Value: m.Value})
		return err
	}))
}

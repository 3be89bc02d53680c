package builtin

import . "github.com/cachedrill/cachedrill/strategies"

var writeThroughPart = Part{
	Name: "write-through", Role: Pattern,
	Summary:   "A write sets the entry if the row is cached, then changes the database.",
	Guarantee: "A cached row stays a hit through its writes.",
	Failure:   "A reader that misses during a write to an uncached row fills in the old row; a failed write leaves a dirty value.",
	New:       func() Options { return &writeThrough{} },
}

type writeThrough struct {
	Common
	Allocate bool `yaml:"allocate" default:"false" doc:"cache the write even if the row was not cached"`
}

func (p *writeThrough) Build(b *Builder) {
	b.RefusePages(storesBeforeCommit)
	b.Provides(Invalidates, PassesRows)
	b.Steps.Write = updateThenWrite(b.Steps, writeVerb(p.Allocate))
}

func writeVerb(allocate bool) Verb {
	if allocate {
		return Set
	}
	return SetIfPresent
}

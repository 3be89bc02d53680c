package builtin

import (
	. "github.com/cachedrill/cachedrill/strategies"
)

var batchMissesPart = Part{
	Name: "batch_misses", Role: Defence,
	Summary:   "The keys of one batch that miss are read with one query, and not with one each.",
	Guarantee: "A batch costs the database one query, and db.per_row for each further row.",
	Failure:   "Every miss waits for the batch's slowest lookup. A key that waits for a lock or another reader still queries by itself.",
	New:       func() Options { return &batchMisses{} },
}

type batchMisses struct{}

func (batchMisses) Build(b *Builder) {
	b.Needs(Queries, HoldsRows, ReadsBatches)
	b.ShareQueries()
}

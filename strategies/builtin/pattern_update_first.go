package builtin

import . "github.com/cachedrill/cachedrill/strategies"

var updateFirstPart = Part{
	Name: "update-first", Role: Pattern,
	Summary:   "A write sets the entry, then changes the database.",
	Guarantee: "Readers see a write before it is acknowledged.",
	Failure:   "A failed write leaves a value that never existed, and two writers can reach the cache and the database in different orders.",
	New:       func() Options { return &updateFirst{} },
}

type updateFirst struct{ Common }

func (updateFirst) Build(b *Builder) {
	b.RefusePages(storesBeforeCommit)
	b.Provides(Invalidates, PassesRows)
	b.Steps.Write = updateThenWrite(b.Steps, Set)
}

// storesBeforeCommit is why a pattern that uses updateThenWrite refuses pages.
const storesBeforeCommit = "it stores the new value before the commit, and a page can only be built after it"

func updateThenWrite(s *Steps, verb Verb) WriteStep {
	return func(env Env, w Write) error {
		if _, err := s.Update(env, verb, w.Key, w.Value); err != nil {
			return err
		}
		return writeDatabaseOnly(s)(env, w)
	}
}

package builtin

import . "github.com/cachedrill/cachedrill/strategies"

var deleteInTransactionPart = Part{
	Name: "delete-in-transaction", Role: Pattern,
	Summary:   "A write deletes the entry after its statement but before its commit, as an evict annotation inside a transaction does.",
	Guarantee: "With on_invalidate_error: fail, a write whose delete failed is rolled back.",
	Failure:   "A reader between the delete and the commit brings the old row back until it expires.",
	New:       func() Options { return &deleteInTransaction{} },
}

type deleteInTransaction struct{ Common }

func (deleteInTransaction) Build(b *Builder) {
	b.Provides(Invalidates)
	b.Steps.Commit = invalidateBeforeCommit(b.Steps)
	b.Steps.Write = writeDatabaseOnly(b.Steps)
}

func invalidateBeforeCommit(s *Steps) CommitStep {
	return func(env Env, w Write) (Value, error) {
		if err := env.DB().Begin(w); err != nil {
			return Value{}, err
		}
		if err := s.Invalidate(env, w.Key); err != nil {
			env.DB().Rollback()
			return Value{}, err
		}
		return env.DB().Commit()
	}
}

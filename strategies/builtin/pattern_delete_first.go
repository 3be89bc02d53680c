package builtin

import . "github.com/cachedrill/cachedrill/strategies"

var deleteFirstPart = Part{
	Name: "delete-first", Role: Pattern,
	Summary:   "A write deletes the entry, then changes the database.",
	Guarantee: "With on_invalidate_error: fail, a write whose delete failed is not tried.",
	Failure:   "Any reader between the delete and the commit brings the old row back until it expires.",
	New:       func() Options { return &deleteFirst{} },
}

type deleteFirst struct{ Common }

func (deleteFirst) Build(b *Builder) {
	b.Provides(Invalidates)
	b.Steps.Write = invalidateThenWrite(b.Steps)
}

func invalidateThenWrite(s *Steps) WriteStep {
	return func(env Env, w Write) error {
		if err := s.Invalidate(env, w.Key); err != nil {
			return err
		}
		return writeDatabaseOnly(s)(env, w)
	}
}

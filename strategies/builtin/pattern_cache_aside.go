package builtin

import . "github.com/cachedrill/cachedrill/strategies"

var cacheAsidePart = Part{
	Name: "cache-aside", Aliases: []string{"read-through"}, Role: Pattern,
	Summary:   "A write changes the database, then deletes the entry.",
	Guarantee: "An entry cached before the write is gone when the write is acknowledged.",
	Failure:   "A reader that loaded the old row fills it in after the delete, and it stays until it expires.",
	New:       func() Options { return &cacheAside{} },
}

type cacheAside struct{ Common }

func (cacheAside) Build(b *Builder) {
	b.Provides(Invalidates, PassesRows)
	b.Steps.Write = writeThenInvalidate(b.Steps)
}

func writeThenInvalidate(s *Steps) WriteStep {
	return func(env Env, w Write) error {
		row, err := s.Commit(env, w)
		if err != nil {
			return err
		}
		_, err = s.Change(env, Fill{Verb: Delete, Key: w.Key, Value: row})
		return err
	}
}

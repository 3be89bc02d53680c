package builtin

import . "github.com/cachedrill/cachedrill/strategies"

var updateAfterPart = Part{
	Name: "update-after", Role: Pattern,
	Summary:   "A write changes the database, then sets the entry.",
	Guarantee: "A written row is a hit at once.",
	Failure:   "A late fill, or the slower of two writers, overwrites the newer value until it expires.",
	New:       func() Options { return &updateAfter{} },
}

type updateAfter struct{ Common }

func (updateAfter) Build(b *Builder) {
	b.Provides(Invalidates, PassesRows)
	b.Steps.Write = writeThenUpdate(b.Steps, Set)
}

func writeThenUpdate(s *Steps, verb Verb) WriteStep {
	return func(env Env, w Write) error {
		value, err := s.Commit(env, w)
		if err != nil {
			return err
		}
		_, err = s.Update(env, verb, w.Key, value)
		return err
	}
}

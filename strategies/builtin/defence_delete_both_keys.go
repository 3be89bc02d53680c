package builtin

import (
	"cmp"

	. "github.com/cachedrill/cachedrill/strategies"
)

var deleteBothKeysPart = Part{
	Name: "delete_both_keys", Role: Defence,
	Summary:   "For a deploy with new_keys: in the old code and the new, a write also deletes the key that the other uses.",
	Guarantee: "While both run, a write reaches the entries of both.",
	Failure:   "The old code must know the new keys, which takes a deploy beforehand. Each write costs a second round trip, and a delete leaves no version to refuse a late fill.",
	New:       func() Options { return &deleteBothKeys{} },
}

type deleteBothKeys struct{}

func (deleteBothKeys) Build(b *Builder) {
	s := b.Steps
	needInvalidation(b)
	b.Excludes(SplitsEntries, "it knows one entry for each row")
	b.WrapChange(LayerBothKeys, func(next FillStep) FillStep {
		return func(env Env, change Fill) (bool, error) {
			done, err := next(env, change)
			_, otherErr := s.Command(env, Command{Verb: Delete, Key: change.Key.Renamed()})
			if Is(otherErr, ErrParked) {
				return false, otherErr
			}
			return done, cmp.Or(err, otherErr)
		}
	})
}

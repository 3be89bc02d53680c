package builtin

import (
	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
)

// updateOrTombstone is Update, except that a deleted row leaves a tombstone, which keeps its older values out.
func updateOrTombstone(s *Steps, env Env, verb Verb, key Key, value Value) (bool, error) {
	return s.Change(env, Fill{Verb: verb, Key: key, Value: value, TTL: s.Options().TTL})
}

// queryUnguarded returns the load for when the lock or lease could not be taken. Its value is not cached anywhere.
func queryUnguarded(s *Steps) LoadStep {
	return func(env Env, load Load) (Value, error) {
		value, err := s.Query(env, load.Key)
		return value.With(rows.Uncacheable), err
	}
}

// lookAgain checks the cache again, in case another handler has loaded the row meanwhile.
func lookAgain(s *Steps, env Env, load Load) (Value, bool, error) {
	value, found, err := s.Lookup(env, load.Key)
	return value, found && load.SatisfiedBy(value), err
}

// needInvalidation refuses a strategy in which a write never reaches the cache, neither from the writer nor from the
// change log. The check comes last, because a defence that is built later may add the change log's consumer.
func needInvalidation(b *Builder) {
	b.Finally(func() {
		if !b.Has(Follows) {
			b.Needs(Invalidates)
		}
	})
}

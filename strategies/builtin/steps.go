package builtin

import (
	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
)

// supersede is Update, except that a deleted row leaves a tombstone, which keeps its older values out.
func supersede(s *Steps, env Env, verb Verb, key Key, value Value) (bool, error) {
	return s.Change(env, Fill{Verb: verb, Key: key, Value: value, TTL: s.Options().TTL})
}

// queryUnguarded reads a row whose guard could not be had, so that nothing may keep it.
func queryUnguarded(s *Steps) LoadStep {
	return func(env Env, load Load) (Value, error) {
		value, err := s.Query(env, load.Key)
		return value.With(rows.Uncacheable), err
	}
}

// lookAgain asks whether another's load has made this one needless.
func lookAgain(s *Steps, env Env, load Load) (Value, bool, error) {
	value, found, err := s.Lookup(env, load.Key)
	return value, found && load.SatisfiedBy(value), err
}

package builtin

// This file has the admission control that rate_limit, bulkhead and breaker share.

import . "github.com/cachedrill/cachedrill/strategies"

// admit calls enter before each query, and leave after it. An error from enter refuses the query. If writes is true,
// commits go through the same limit.
func admit(b *Builder, layer Layer, writes bool, enter func(Env) error, leave func(Env)) {
	if b.Search != nil {
		enter, leave = refuseByChance, func(Env) {}
	}
	b.WrapQuery(layer, func(next ReadStep) ReadStep { return admitted(enter, next, leave) })
	if writes {
		b.WrapCommit(layer, func(next CommitStep) CommitStep { return admitted(enter, next, leave) })
	} else {
		b.Needs(Queries)
	}
}

func admitted[In any](enter func(Env) error, next func(Env, In) (Value, error), leave func(Env)) func(Env, In) (Value, error) {
	return func(env Env, in In) (Value, error) {
		if err := enter(env); err != nil {
			return Value{}, err
		}
		value, err := next(env, in)
		leave(env)
		return value, err
	}
}

// refuseByChance replaces a limit in a Search, whose few clients would never reach it. Other traffic could, so any
// query may be refused.
func refuseByChance(env Env) error {
	if env.Chance() >= 0.5 {
		return ErrRefused
	}
	return nil
}

package strategies

import "github.com/cachedrill/cachedrill/rows"

// QueryAndOffer is the heart of a load: it reads the row, and fills the cache under a guard.
func (s *Steps) QueryAndOffer(env Env, guard Verb, load Load) (Value, error) {
	return s.queryAndOffer(env, guard, env.Token(), load)
}

// Offer fills the cache with a row that was just read, under a guard: Set for none. A value that
// the guard refused comes back Uncacheable.
func (s *Steps) Offer(env Env, guard Verb, key Key, value Value) (Value, error) {
	return s.offer(env, guard, env.Token(), key, value)
}

func (s *Steps) queryAndOffer(env Env, guard Verb, token uint32, load Load) (Value, error) {
	value, err := s.Query(env, load.Key)
	if err != nil {
		if s.cachesErrors && !load.Refresh && is(err, ErrDB) {
			_, _ = s.Fill(env, s.guarded(guard, token, load.Key, Value{}.With(rows.Failed)))
		}
		return value, err
	}
	if load.Refresh && value.Absent() {
		return value, s.ReadError(s.retire(env, s.guarded(guard, token, load.Key, value)))
	}
	return s.offer(env, guard, token, load.Key, value)
}

func (s *Steps) guarded(guard Verb, token uint32, key Key, value Value) Fill {
	return Fill{Verb: guard, Token: token, Key: key, Value: value, TTL: s.ttlFor(value)}
}

func (s *Steps) offer(env Env, guard Verb, token uint32, key Key, value Value) (Value, error) {
	var stored bool
	var err error
	if s.wrappedFills {
		stored, err = s.Fill(env, Fill{Verb: guard, Token: token, Key: key, Value: value, TTL: s.ttlFor(value)})
	} else {
		stored, err = s.store(env, guard, key, value, s.ttlFor(value), token)
	}
	if !stored && guard != Set {
		value = value.With(rows.Uncacheable)
	}
	return value, s.ReadError(err)
}

// retire takes a row that a refresh found absent out of the cache.
func (s *Steps) retire(env Env, fill Fill) error {
	if fill.Verb == SetIfNotOlder {
		fill.TTL = s.options.TTL // a delete could take a later version with it
	}
	_, err := s.change(env, fill)
	return err
}

// queryUnguarded reads a row whose guard could not be had, so that nothing may keep it.
func (s *Steps) queryUnguarded(env Env, load Load) (Value, error) {
	value, err := s.Query(env, load.Key)
	return value.With(rows.Uncacheable), err
}

// lookAgain asks whether another's load has made this one needless.
func (s *Steps) lookAgain(env Env, load Load) (Value, bool, error) {
	value, found, err := s.Lookup(env, load.Key)
	return value, found && load.SatisfiedBy(value), err
}

// isRow reports whether a value is a row's content, and not its absence or a cached error.
func isRow(value Value) bool { return !value.Has(rows.Absent | rows.Failed) }

// isAnswer reports whether a store gave the value, so that it may be kept as the row's.
func isAnswer(value Value) bool {
	return value.Source() != rows.FromNowhere && value.Source() < rows.FromFilter
}

// loadWith returns the plain load under a guard.
func (s *Steps) loadWith(guard Verb) LoadStep {
	return func(env Env, load Load) (Value, error) { return s.queryAndOffer(env, guard, env.Token(), load) }
}

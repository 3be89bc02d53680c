package strategies

import "github.com/cachedrill/cachedrill/rows"

// QueryAndOffer reads the row from the database and fills the cache with it. The guard is the verb of the fill,
// such as SetWithLease.
func (s *Steps) QueryAndOffer(env Env, guard Verb, load Load) (Value, error) {
	return s.QueryAndOfferAs(env, guard, env.Token(), load)
}

// Offer fills the cache with a row that was just read. The guard is the verb of the fill: Set is unconditional. If
// the guard refuses the value, it is returned flagged rows.Uncacheable.
func (s *Steps) Offer(env Env, guard Verb, key Key, value Value) (Value, error) {
	return s.offer(env, guard, env.Token(), key, value)
}

// QueryAndOfferAs is QueryAndOffer under a lease that another handler took, with that handler's token.
func (s *Steps) QueryAndOfferAs(env Env, guard Verb, token uint32, load Load) (Value, error) {
	value, err := s.Query(env, load.Key)
	if err != nil {
		if s.offersErrors && !load.Refresh && Is(err, ErrDB) {
			_, _ = s.Fill(env, s.guarded(guard, token, load.Key, Value{}.With(rows.Failed)))
		}
		return value, err
	}
	if load.Refresh && value.Absent() {
		return value, s.ReadError(s.dropAbsent(env, s.guarded(guard, token, load.Key, value)))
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

// dropAbsent takes a row that a refresh found absent out of the cache.
func (s *Steps) dropAbsent(env Env, fill Fill) error {
	if fill.Verb == SetIfNotOlder {
		fill.TTL = s.options.TTL // a delete could take a later version with it
	}
	_, err := s.DefaultChange(env, fill)
	return err
}

// LoadWith returns the default Load, with another guard on its fill.
func (s *Steps) LoadWith(guard Verb) LoadStep {
	return func(env Env, load Load) (Value, error) { return s.QueryAndOfferAs(env, guard, env.Token(), load) }
}

package builtin

import . "github.com/cachedrill/cachedrill/strategies"

var versionedPart = Part{
	Name: "versioned", Role: Pattern,
	Summary:   "A write changes the database, then sets the entry if its version is newer; fills do the same, and a deleted row leaves a tombstone.",
	Guarantee: "No stale read while every set arrives and the newer entry stays in the cache.",
	Failure:   "Once the newer entry is evicted, expired or flushed, a late fill has nothing to lose against.",
	New:       func() Options { return &versioned{} },
}

type versioned struct{ Common }

func (versioned) Build(b *Builder) {
	s := b.Steps
	b.Provides(Invalidates, Guards)
	s.Load = func(env Env, load Load) (Value, error) {
		if load.Refresh {
			return s.QueryAndOffer(env, SetIfNotOlder, load)
		}
		return s.QueryAndOffer(env, SetIfNewer, load)
	}
	s.Write = func(env Env, w Write) error {
		row, err := s.Commit(env, w)
		if err != nil {
			return err
		}
		_, err = updateOrTombstone(s, env, SetIfNewer, w.Key, row)
		return err
	}
}

package builtin

import . "github.com/cachedrill/cachedrill/strategies"

var noCachePart = Part{
	Name: "no-cache", Role: Pattern,
	Summary:   "Reads and writes go to the database: the baseline. With local, a cache in each instance and no shared one.",
	Guarantee: "Never stale, unless a replica lags.",
	Failure:   "The database takes every read.",
	New:       func() Options { return &noCache{} },
}

type noCache struct{ Common }

func (noCache) Build(b *Builder) {
	s := b.Steps
	b.Lacks(Caches, Fills, Expires)
	s.Read = func(env Env, key Key) (Value, error) { return s.Load(env, Load{Key: key}) }
	s.Load = func(env Env, load Load) (Value, error) { return s.Query(env, load.Key) }
	b.OnlyCommit()
}

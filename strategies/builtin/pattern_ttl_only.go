package builtin

import . "github.com/cachedrill/cachedrill/strategies"

var ttlOnlyPart = Part{
	Name: "ttl-only", Role: Pattern,
	Summary:   "A write changes the database only; expiry alone brings freshness.",
	Guarantee: "No copy is served much longer than one ttl after a write.",
	Failure:   "Every write to a cached row leaves it stale until the entry expires.",
	New:       func() Options { return &ttlOnly{} },
}

type ttlOnly struct{ Common }

func (ttlOnly) Build(b *Builder) { b.OnlyCommit() }

func writeDatabaseOnly(s *Steps) WriteStep {
	return func(env Env, w Write) error {
		_, err := s.Commit(env, w)
		return err
	}
}

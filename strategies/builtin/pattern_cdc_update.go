package builtin

import . "github.com/cachedrill/cachedrill/strategies"

var cdcUpdatePart = Part{
	Name: "cdc-update", Role: Pattern,
	Summary:   "A write changes the database; a consumer of the change log sets the entry. A miss queries, and fills only if told to.",
	Guarantee: "While the consumer alone sets entries, each ends up as the database has it.",
	Failure:   "Reads are stale for as long as the log lags. A row that nobody writes is never cached, and with fill_on_miss a late fill stays until it expires.",
	New:       func() Options { return &cdcUpdate{} },
}

type cdcUpdate struct {
	Common
	FillOnMiss bool `yaml:"fill_on_miss" default:"false" doc:"a read that misses fills the cache too"`
}

func (p *cdcUpdate) Build(b *Builder) {
	s := b.Steps
	b.Provides(PassesRows)
	b.OnlyCommit()
	setOnChange(b, everyRow)
	if !p.FillOnMiss {
		b.Lacks(Fills)
		s.Load = refreshOr(s, everyRow, func(env Env, key Key) (Value, error) { return s.Query(env, key) })
	}
}

func everyRow(Key) bool { return true }

func setOnChange(b *Builder, held func(Key) bool) {
	s := b.Steps
	b.Provides(Follows)
	b.OnChange(0, b.Job("change log", func(env Env, m Message) error {
		if !held(m.Key) {
			return nil
		}
		_, err := s.Deliver(env, s.NewFill(Set, m.Key, m.Value))
		return err
	}))
}

// refreshOr returns the load of a pattern whose reads never fill the cache. A refresh, as by reconcile or prewarm,
// still fills it, but never overwrites a newer version.
func refreshOr(s *Steps, held func(Key) bool, miss ReadStep) LoadStep {
	return func(env Env, load Load) (Value, error) {
		if load.Refresh && held(load.Key) {
			return s.QueryAndOffer(env, SetIfNotOlder, load)
		}
		return miss(env, load.Key)
	}
}

package builtin

import (
	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var reconcilePart = Part{
	Name: "reconcile", Role: Defence,
	Summary:   "A sample of reads is compared with the database in the background, and a wrong or missing entry is reloaded.",
	Guarantee: "A bad entry is served about 1/sample times, whatever made it bad.",
	Failure:   "That share of all hits becomes queries, and a row that is seldom read stays wrong for long.",
	New:       func() Options { return &reconcile{} },
}

type reconcile struct {
	Sample units.Ratio `yaml:"sample" default:"1%" above:"0" short:"scalar" doc:"of the reads that the shared cache answered, or should have"`
}

func (d *reconcile) Build(b *Builder) {
	s := b.Steps
	b.Needs(Caches)
	b.Provides(Reloads)
	b.Excludes(Buffers, "the cache is meant to be ahead of the database")
	compare := b.Job("compare", func(env Env, m Message) error {
		row, err := s.Query(env, m.Key)
		served := m.Value
		if err != nil || served.Absent() == row.Absent() && (row.Absent() || served.Version.Committed() && served.Version >= row.Version) {
			return err
		}
		return reload(s)(env, m.Key)
	})
	fills := b.Has(Fills)
	b.WrapRead(LayerReconcile, func(next ReadStep) ReadStep {
		return func(env Env, key Key) (Value, error) {
			value, err := next(env, key)
			cached := err == nil && value.Source() == rows.FromCache
			missing := !fills && (err == nil && missedCache(value.Source()) || Is(err, ErrRefused))
			if (cached || missing) && env.Chance() < float64(d.Sample) {
				m := Message{Write: Write{Key: key, Value: value}}
				if missing {
					m.Value = Missing()
				}
				env.Spawn(compare, m, 0)
			}
			return value, err
		}
	})
}

// missedCache reports whether an answer was made after the shared cache had none.
func missedCache(source rows.Source) bool {
	return source == rows.FromOther || source == rows.FromDB || source == rows.FromMiss
}

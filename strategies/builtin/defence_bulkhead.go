package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
)

var bulkheadPart = Part{
	Name: "bulkhead", Role: Defence,
	Summary:   "Caps the queries that each instance's reads have under way at once.",
	Guarantee: "The database's queue stays short however slow it gets, so the queries that enter finish in time.",
	Failure:   "Reads that find it full fail, and a query whose client has timed out gives up its place while the database still works on it.",
	New:       func() Options { return &bulkhead{} },
}

type bulkhead struct {
	Limit  int           `yaml:"limit" default:"16" min:"1" short:"scalar" doc:"queries at once, in each instance"`
	Wait   time.Duration `yaml:"wait" default:"50ms" never:"ok" doc:"how long a query may wait for a place"`
	Writes bool          `yaml:"writes" default:"false" doc:"writes share the limit"`
}

func (d *bulkhead) Build(b *Builder) {
	places := semaphore{b.Table("bulkhead"), int64(d.Limit)}
	enter := func(env Env) error {
		err := places.enter(env, 0, d.Wait)
		if Is(err, ErrWaited) {
			return ErrRefused
		}
		return err
	}
	admit(b, LayerBulkhead, d.Writes, enter, func(env Env) { places.leave(env, 0) })
}

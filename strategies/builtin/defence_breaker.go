package builtin

import (
	"slices"
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var breakerPart = Part{
	Name: "breaker", Role: Defence,
	Summary:   "Each instance stops calling the database or the cache while too many calls fail or are slow, and probes until they pass again.",
	Guarantee: "A store in trouble gets time to drain, and callers fail at once instead of waiting for it.",
	Failure:   "While open it fails calls that would have passed. On the cache it is one for all nodes, sends every read to the database and drops invalidations.",
	New:       func() Options { return &breaker{} },
}

type breaker struct {
	On       []string      `yaml:"on" default:"db" choices:"db,cache" short:"scalar" doc:"what it guards; each gets its own"`
	Errors   units.Ratio   `yaml:"errors" default:"50%" above:"0" doc:"it opens at this share of failed or slow calls"`
	Slow     time.Duration `yaml:"slow" default:"500ms" above:"0s" never:"ok" doc:"a call that takes longer counts as failed"`
	MinCalls int           `yaml:"min_calls" default:"20" min:"1" doc:"it never opens on fewer calls"`
	Window   time.Duration `yaml:"window" default:"2s" above:"0s" doc:"the counts start again this often"`
	OpenFor  time.Duration `yaml:"open_for" default:"5s" above:"0s" doc:"how long it waits before a probe"`
	Probes   int           `yaml:"probes" default:"3" min:"1" doc:"it closes after this many pass in a row"`
}

func (d *breaker) Check() error {
	if len(d.On) == 0 {
		return units.Blame("on", "expected db, cache or both")
	}
	return nil
}

func (d *breaker) Build(b *Builder) {
	switch {
	case !slices.Contains(d.On, "db"):
	case b.Search != nil && b.Search.SlowCalls:
		admit(b, LayerBreaker, true, refuseByChance, func(Env) {})
	default:
		c := &circuit{d, b.Table("database breaker"), ErrDB, ErrRefused}
		b.WrapQuery(LayerBreaker, func(next ReadStep) ReadStep { return through(c, next) })
		b.WrapCommit(LayerBreaker, func(next CommitStep) CommitStep { return through(c, next) })
	}
	if slices.Contains(d.On, "cache") {
		b.Needs(Caches)
		c := &circuit{d, b.Table("cache breaker"), ErrCache, ErrCache}
		b.WrapCommand(LayerCacheBreaker, func(next CommandStep) CommandStep {
			guarded := through(c, next)
			return func(env Env, command Command) (Reply, error) {
				if command.Verb.Releases() {
					return next(env, command)
				}
				return guarded(env, command)
			}
		})
	}
}

// circuit is one breaker of one run.
type circuit struct {
	*breaker
	table            StoreID
	failure, refusal Error
}

// The keys of circuit.table.
const (
	circuitCounts Key = iota // calls in this window, with the failed ones above failedShift
	circuitOpen              // Fresh is when the next probe may go, Number how many have passed
)

const failedShift = 32

// through wraps a step in the circuit breaker.
func through[In, Out any](c *circuit, next func(Env, In) (Out, error)) func(Env, In) (Out, error) {
	return func(env Env, in In) (out Out, err error) {
		table, began := env.Table(c.table), env.Now()
		open, probing := table.Get(circuitOpen)
		if probing && began < open.Fresh {
			return out, c.refusal
		}
		if probing {
			table.Set(circuitOpen, Value{Fresh: began + c.OpenFor, Number: open.Number})
		}
		out, err = next(env, in)
		if Is(err, ErrRefused) || Is(err, ErrParked) {
			return out, err // an inner limit refused, or the answer has not arrived: neither says anything about the store
		}
		now := env.Now()
		failed := Is(err, c.failure) || now-began > c.Slow || Is(err, ErrTimeout) && c.failure == ErrDB
		if probing {
			c.probed(table, now, open.Number+1, failed)
		} else {
			c.count(table, now, failed)
		}
		return out, err
	}
}

func (c *circuit) count(table Table, now time.Duration, failed bool) {
	if !failed {
		table.AddFor(circuitCounts, 1, c.Window)
		return
	}
	counts := table.AddFor(circuitCounts, 1+1<<failedShift, c.Window)
	calls, failures := counts&(1<<failedShift-1), counts>>failedShift
	if calls >= int64(c.MinCalls) && float64(failures) >= float64(c.Errors)*float64(calls) {
		if _, open := table.Get(circuitOpen); !open {
			table.Set(circuitOpen, Value{Fresh: now + c.OpenFor})
		}
	}
}

func (c *circuit) probed(table Table, now time.Duration, passed int64, failed bool) {
	switch {
	case failed:
		table.Set(circuitOpen, Value{Fresh: now + c.OpenFor})
	case passed < int64(c.Probes):
		table.Set(circuitOpen, Value{Fresh: now, Number: passed})
	default:
		table.Clear()
	}
}

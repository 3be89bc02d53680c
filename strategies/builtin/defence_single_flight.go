package builtin

import (
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var singleFlightPart = Part{
	Name: "single_flight", Role: Defence,
	Summary:   "One load per key and instance; the other readers share its answer or its error.",
	Guarantee: "A missing key costs at most one query per instance at a time.",
	Failure:   "A reader can join a load that began before a write, and unless detached all fail when the first caller times out.",
	New:       func() Options { return &singleFlight{} },
}

type singleFlight struct {
	Detach bool `yaml:"detach" default:"false" doc:"the load outlives its first caller"`
}

func (d *singleFlight) Build(b *Builder) {
	b.Needs(Queries)
	b.ProvidesAlone(SharesLoads)
	flights := b.Table("flights")
	var load LoadStep
	detached := b.Job("load", func(env Env, m Message) error {
		_, err := leadFlight(env.Table(flights), m.Key, func() (Value, error) {
			return load(env, loadOf(m))
		})
		return err
	})
	b.WrapLoad(LayerFlight, func(next LoadStep) LoadStep {
		load = next
		return func(env Env, l Load) (Value, error) {
			table := env.Table(flights)
			if !d.Detach {
				return shareFlight(table, l.Key, func() (Value, error) { return next(env, l) })
			}
			if table.Claim(l.Key) {
				env.Spawn(detached, messageOf(l), 0)
			}
			return table.Await(l.Key, units.Never)
		}
	})
}

// shareReads is single flight around the cache lookup as well as the load, as some libraries have it.
func shareReads(b *Builder) {
	b.Provides(SharesLoads)
	flights := b.Table("flights")
	b.WrapRead(LayerReadFlight, func(next ReadStep) ReadStep {
		return func(env Env, key Key) (Value, error) {
			return shareFlight(env.Table(flights), key, func() (Value, error) { return next(env, key) })
		}
	})
}

// shareFlight runs work, unless another handler of the instance already does for this key.
func shareFlight(flights Table, key Key, work func() (Value, error)) (Value, error) {
	if flights.Claim(key) {
		return leadFlight(flights, key, work)
	}
	return flights.Await(key, units.Never)
}

// leadFlight runs work for a key that the caller has claimed, and hands the result to all who wait for it.
func leadFlight(flights Table, key Key, work func() (Value, error)) (Value, error) {
	value, err := work()
	flights.Delete(key)
	flights.WakeAll(key, value, err)
	return value, err
}

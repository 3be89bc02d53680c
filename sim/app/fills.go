package app

// This file stores the entries that a drawn history's plain misses have left, without running their handlers.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache"
	"github.com/cachedrill/cachedrill/sim/store"
)

// Fill is a read that missed, loaded a row that has never been written, and stored it in the shared cache.
type Fill struct {
	Key         rows.Key
	At, Expires time.Duration
	Fresh       time.Duration // the value's logical expiry, or 0
}

// StoreFills stores the entries of past fills. To the eviction policy they are used now.
func (a *App) StoreFills(fills []Fill) {
	p := &a.prefetcher
	var nodes [windowSize]*cache.Node
	var answer calls.Answer
	command := calls.Command{Verb: calls.Set}
	for ; len(fills) > 0; fills = fills[min(len(fills), windowSize):] {
		some := fills[:min(len(fills), windowSize)]
		for i := range some {
			nodes[i] = a.cache.Home(some[i].Key)
			p.keys[i], p.stores[i] = uint64(some[i].Key), &nodes[i].Store
		}
		p.loaded += store.PrefetchCells(p.stores[:], p.keys[:len(some)]) + a.oracle.Prefetch(p.keys[:len(some)])
		for i := range some {
			f := &some[i]
			command.Key, command.Value, command.TTL = f.Key, a.config.Population.Row(f.Key).From(rows.FromDB), f.Expires-a.engine.Now
			if command.Value.Fresh = f.Fresh; a.tap.Watches(f.Key) {
				a.storeObserved(nodes[i], &command, f.At)
			} else {
				nodes[i].Do(&command, &answer)
			}
		}
		a.Operations += int64(len(some))
	}
}

// storeObserved stores a fill's entry, and tells the steps that its handler would have taken at an instant.
func (a *App) storeObserved(n *cache.Node, set *calls.Command, at time.Duration) {
	observe, hash := a.tap.Observe, random.Mix(uint64(set.Key))
	reader := history.Actor{ID: max(uint32(hash), 1), Role: history.Reader, Instance: int(hash >> 32 % uint64(len(a.instances))), Region: a.stores.RegionName}
	step := history.Step{At: at, Arrived: at, What: history.Called, Actor: reader, Key: set.Key, Kind: calls.KindCommand, Verb: calls.Get, Place: n.Name, Shared: true}
	observe(step)

	query := step
	query.Kind, query.Place, query.Shared = calls.KindRead, a.db.Primary().Name, false
	query.Answer.Value, query.Answer.Found = set.Value, true
	observe(query)

	a.tap.Observe = func(change history.Step) {
		if change.Key == set.Key {
			change.At = at
		}
		observe(change)
	}
	step.Verb, step.Value = calls.Set, set.Value
	n.Do(set, &step.Answer)
	a.tap.Observe = observe
	if observe(step); a.tap.Watch != nil {
		observe(history.Step{At: at, What: history.Ended, Actor: reader, Key: set.Key})
	}
}

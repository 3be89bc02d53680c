package app

// This file stores the entries that a drawn history's plain misses have left, without running their handlers.

import (
	"slices"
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
// It takes one node at a time, since that node's memory then stays near the processor.
func (a *App) StoreFills(fills []Fill) {
	if a.fillsByNode == nil {
		a.fillsByNode = make([][]Fill, len(a.cache.Servers))
	}
	for _, f := range fills {
		own := &a.fillsByNode[a.cache.Home(f.Key).ID]
		*own = append(*own, f)
	}
	for id, own := range a.fillsByNode {
		for some := range slices.Chunk(own, windowSize) {
			a.storeAt(a.cache.Servers[id], some)
		}
		a.fillsByNode[id] = own[:0]
	}
	a.Operations += int64(len(fills))
}

func (a *App) storeAt(n *cache.Node, fills []Fill) {
	p := &a.prefetcher
	for i := range fills {
		p.keys[i], p.stores[i] = uint64(fills[i].Key), &n.Store
	}
	p.loaded += store.PrefetchCells(p.stores[:], p.keys[:len(fills)]) + a.oracle.Prefetch(p.keys[:len(fills)])
	var answer calls.Answer
	command := calls.Command{Verb: calls.Set}
	for i := range fills {
		f := &fills[i]
		command.Key, command.Value, command.TTL = f.Key, a.config.Population.Row(f.Key).From(rows.FromDB), f.Expires-a.engine.Now
		if command.Value.Fresh = f.Fresh; a.tap.Watches(f.Key) {
			a.storeObserved(n, &command, f.At)
		} else {
			n.Do(&command, &answer)
		}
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

package paced

// This file puts real caches behind the local tiers.

import (
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/app"
	"github.com/cachedrill/cachedrill/sim/store"
	"github.com/cachedrill/cachedrill/strategies"
)

// realTier is a real cache, and the table that is its shadow.
type realTier struct {
	Tier
	shadow *store.Store
}

// attachTiers fills a real cache from each local tier, now and whenever an instance opens another.
func attachTiers(backend Backend, service *app.App) {
	service.Opened = func(tb *app.Table) {
		if tb.Spec.Kind != strategies.Tier {
			return
		}
		tier, attached := tb.Backend.(realTier)
		if !attached {
			tier = realTier{backend.NewTier(tb.Spec.Capacity), &tb.Store}
		}
		tb.Backend, tb.Changed = tier, func(key rows.Key) { tier.put(key, tb.Cell(tb.Slot(key))) }
		tb.Unlimit()
		tb.Each(func(_ uint32, e *store.Entry) { tb.Changed(e.Key) })
	}
	for _, tb := range service.Tables {
		service.Opened(tb)
	}
}

func detachTiers(service *app.App) {
	service.Opened = nil
	for _, tb := range service.Tables {
		tb.Backend, tb.Changed = nil, nil
	}
}

// Do carries out a command.
func (t realTier) Do(command *calls.Command, answer *calls.Answer) {
	refuseBlocks(command.Key)
	reply := Reply{Cell: t.Get(command.Key)}
	reply.Answer = reply.Cell.Apply(command, t.shadow.Engine.Now)
	follow(t.shadow, command.Key, &reply)
	if answer.Value, answer.Found, answer.Done = reply.Value.From(t.shadow.Source), reply.Found, reply.Done; reply.Done {
		t.put(command.Key, reply.Cell)
	}
}

func (t realTier) put(key rows.Key, cell calls.Cell) {
	for _, evicted := range t.Put(key, cell, t.shadow.Weigh(cell.Value.Size(), cell.Expires)) {
		follow(t.shadow, evicted, &Reply{})
	}
}

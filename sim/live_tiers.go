package sim

// This file puts real caches behind the local tiers.

import (
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

func (l *live) attachTiers() {
	for _, tb := range l.w.tables {
		l.attachTier(tb)
	}
}

// attachTier puts a real cache behind a table, if that is a local tier.
func (l *live) attachTier(tb *table) {
	if tb.spec.Kind != strategies.Tier {
		return
	}
	s := &tb.store
	if l.tiers[s] == nil {
		l.tiers[s] = l.NewTier(tb.spec.Capacity)
	}
	s.unlimit()
	s.each(func(slot uint32, e *entry) { l.putInTier(s, e.key, s.cell(slot)) })
}

// useTier carries out a command on a local tier.
func (l *live) useTier(s *store, command *calls.Command, answer *calls.Answer) {
	refuseBlocks(command.Key)
	reply := Reply{Cell: l.tiers[s].Get(command.Key)}
	reply.Answer = reply.Cell.Apply(command, l.w.now)
	s.follow(command.Key, &reply)
	if answer.Value, answer.Found, answer.Done = reply.Value.From(s.source), reply.Found, reply.Done; reply.Done {
		l.putInTier(s, command.Key, reply.Cell)
	}
}

func (l *live) putInTier(s *store, key rows.Key, cell calls.Cell) {
	for _, evicted := range l.tiers[s].Put(key, cell, s.weight(s.bytesOf(cell.Value.Size(), cell.Expires))) {
		s.follow(evicted, &Reply{})
	}
}

// unlimit leaves eviction to the real store.
func (s *store) unlimit() { s.policy, s.lru = nil, nil }

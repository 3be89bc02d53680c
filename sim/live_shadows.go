package sim

// This file keeps the simulated stores and the real ones equal: a shadow follows what its server
// confirms, and the server is told what faults and evictions do to the shadow.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
)

const (
	paidAtOnce = 32
	payEvery   = 2 * time.Millisecond
	// expirySlack covers the difference between a server's clock and ours.
	expirySlack = 250 * time.Millisecond
)

// command carries out a command, and makes the shadow follow what the server then holds.
func (l *live) command(at place, command calls.Command, done func(calls.Answer)) {
	l.pay(at)
	l.Command(at.node.id, command, awaited(l, func(reply Reply) {
		n := at.node
		if slot := n.find(at.key); slot != 0 && reply.Found && command.Verb.Reads() {
			n.touch(slot, n.entries.At(slot))
		}
		if n.follow(at.key, &reply) {
			l.vanished++
		}
		if reply.Err != 0 {
			l.takeBack(at)
		}
		l.pay(at) // of a fault that struck meanwhile
		done(reply.Answer)
	}))
}

// follow makes a shadow hold what its real store does, and reports whether that has lost an entry.
func (s *store) follow(key rows.Key, reply *Reply) (vanished bool) {
	slot := s.find(key)
	switch {
	case !reply.Cell.Empty():
		if reply.Done {
			s.keep(key, slot, &reply.Cell, &reply.Answer)
		}
	case slot != 0:
		vanished = !reply.Done && s.entries.At(slot).expires > s.w.now+expirySlack
		s.delete(slot, "deleted")
	}
	return vanished
}

// takeBack undoes a command that the server carried out and cache.capacity has no room for.
func (l *live) takeBack(at place) {
	n := at.node
	if old := n.cell(n.find(at.key)); old.Filled {
		l.owe(n, calls.Command{Verb: calls.Set, Key: at.key, Value: old.Value, TTL: old.Expires - l.w.now})
		return
	}
	n.follow(at.key, &Reply{})
	n.struck(at.key)
}

// struck repeats on the real store what a fault or an eviction has just done to an entry of its shadow.
func (s *store) struck(key rows.Key) {
	l := s.w.live
	if l == nil {
		return
	}
	cell := s.cell(s.index.Get(uint64(key)))
	switch {
	case l.tiers[s] != nil:
		l.putInTier(s, key, cell)
	case s.node == nil:
	case cell.Filled:
		l.owe(s.node, calls.Command{Verb: Age, Key: key, Value: cell.Value})
	default:
		l.owe(s.node, calls.Command{Verb: calls.Delete, Key: key})
	}
}

func (l *live) owe(n *node, command calls.Command) {
	at := place{n, command.Key}
	l.owed[at] = command
	if l.turns = append(l.turns, at); len(l.turns) == 1 {
		l.w.at(l.w.now+payEvery, l.paySome)
	}
}

func (l *live) paySome() {
	if l.w.live == nil {
		return
	}
	count := min(len(l.turns), paidAtOnce)
	for _, at := range l.turns[:count] {
		l.pay(at)
	}
	if l.turns = l.turns[count:]; len(l.turns) > 0 {
		l.w.at(l.w.now+payEvery, l.paySome)
	}
}

func (l *live) pay(at place) {
	if command, owed := l.owed[at]; owed {
		delete(l.owed, at)
		l.command(at, command, func(calls.Answer) {})
	}
}

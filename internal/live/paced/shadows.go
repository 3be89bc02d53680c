package paced

// This file keeps the simulated stores and the real ones equal: a shadow follows what its server
// confirms, and the server is told what faults and evictions do to the shadow.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache"
	"github.com/cachedrill/cachedrill/sim/store"
)

const (
	flushedAtOnce = 32
	flushEvery    = 2 * time.Millisecond
	// expirySlack covers the difference between a server's clock and ours.
	expirySlack = 250 * time.Millisecond
)

// command carries out a command, and makes the shadow follow what the server then holds.
func (c *realCache) command(at place, command calls.Command, done func(calls.Answer)) {
	c.flush(at)
	c.Command(at.node.ID, command, awaited(c.link, func(reply Reply) {
		n := at.node
		if slot := n.Find(at.key); slot != 0 && reply.Found && command.Verb.Reads() {
			n.Touch(slot, n.At(slot))
		}
		if follow(&n.Store, at.key, &reply) {
			c.vanished++
		}
		if reply.Err != 0 {
			c.undo(at)
		}
		c.flush(at) // of a fault that came meanwhile
		done(reply.Answer)
	}))
}

// follow makes a shadow hold what its real store does, and reports whether that has lost an entry.
func follow(s *store.Store, key rows.Key, reply *Reply) (vanished bool) {
	slot := s.Find(key)
	switch {
	case !reply.Cell.Empty():
		if reply.Done {
			s.Keep(key, slot, &reply.Cell, &reply.Answer)
		}
	case slot != 0:
		vanished = !reply.Done && s.At(slot).Expires > s.Engine.Now+expirySlack
		s.Delete(slot, history.Deleted)
	}
	return vanished
}

// undo reverts a command that the server carried out and cache.capacity has no room for.
func (c *realCache) undo(at place) {
	n := at.node
	if old := n.Cell(n.Find(at.key)); old.Filled {
		c.postpone(n, calls.Command{Verb: calls.Set, Key: at.key, Value: old.Value, TTL: old.Expires - c.engine.Now})
		return
	}
	follow(&n.Store, at.key, &Reply{})
	c.repeat(n, at.key)
}

// repeat does on the server what a fault or an eviction has just done to an entry of its shadow.
func (c *realCache) repeat(n *cache.Node, key rows.Key) {
	if cell := n.Cell(n.Slot(key)); cell.Filled {
		c.postpone(n, calls.Command{Verb: Age, Key: key, Value: cell.Value})
	} else {
		c.postpone(n, calls.Command{Verb: calls.Delete, Key: key})
	}
}

func (c *realCache) postpone(n *cache.Node, command calls.Command) {
	at := place{n, command.Key}
	c.unsent[at] = command
	if c.queue = append(c.queue, at); len(c.queue) == 1 {
		c.engine.At(c.engine.Now+flushEvery, c.flushSome)
	}
}

func (c *realCache) flushSome() {
	count := min(len(c.queue), flushedAtOnce)
	for _, at := range c.queue[:count] {
		c.flush(at)
	}
	if c.queue = c.queue[count:]; len(c.queue) > 0 {
		c.engine.At(c.engine.Now+flushEvery, c.flushSome)
	}
}

// flush sends the command that was postponed for a key, if there is one.
func (c *realCache) flush(at place) {
	if command, found := c.unsent[at]; found {
		delete(c.unsent, at)
		c.command(at, command, func(calls.Answer) {})
	}
}

package cache

// This file is the connections between the instances and a node: the pool that commands wait for, and the
// new connections that take the place of those that timeouts closed.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/sim/engine/events"
	"github.com/cachedrill/cachedrill/units"
)

// pool is one instance's connections to one node.
type pool struct {
	id      uint32
	busy    int64
	waiting flat.Queue[waiter]

	// These are kept only while the node is reconnecting, which spares a healthy node the work.
	idle, closed events.Instants // from when each connection is so
	since        time.Duration   // the node's reconnectsFrom that they belong to
}

type waiter struct {
	*Exchange
	serial uint32
}

// reconnectSpan is how long after its last timeout a node's closed connections are still missed.
const reconnectSpan = time.Second

func (n *Node) poolOf(x *Exchange) *pool {
	c, instance := n.cluster, x.Instance
	p := n.pools[instance]
	if p == nil {
		p = &pool{id: uint32(len(c.pools))}
		n.pools[instance], c.pools = p, append(c.pools, p)
	}
	if p.since != n.reconnectsFrom {
		p.idle, p.closed, p.since = events.Instants{}, events.Instants{}, n.reconnectsFrom
	}
	return p
}

// Acquire gives a sent exchange a connection. If there is none it reports false, and tells the sender when there is.
func (c *Cluster) Acquire(x *Exchange) bool {
	return c.Config.Pool >= units.Unlimited || c.acquire(x)
}

func (c *Cluster) acquire(x *Exchange) bool {
	n := x.Node
	if n == nil && len(x.Call.Items) > 0 {
		n = c.NodeFor(x, x.Call.Items[0].Key)
	}
	if n == nil || c.engine.Instant {
		return true
	}
	p := n.poolOf(x)
	if p.waiting.Len() == 0 && c.take(p, x) {
		return true
	}
	p.waiting.Push(waiter{x, x.Serial})
	return false
}

// take reports whether an exchange may go. One that rides with another uses that one's connection.
func (c *Cluster) take(p *pool, x *Exchange) bool {
	if !x.Riding && p.busy < int64(c.Config.Pool) {
		p.busy++
		x.held = p
	}
	return x.Riding || x.held != nil
}

// Release returns an exchange's connection to its pool at an instant, if it holds one.
func (c *Cluster) Release(x *Exchange, at time.Duration) {
	if x.held != nil {
		c.engine.Schedule(max(at, c.engine.Now), c.engine.NextOrder(), c.connectionReturns, x.held.id, 0)
		x.held = nil
	}
}

func (c *Cluster) returnConnection(id, _ uint32) {
	p := c.pools[id]
	for p.busy--; p.waiting.Len() > 0; p.waiting.Pop() {
		if next := p.waiting.Front(); next.Serial == next.serial {
			if !c.take(p, next.Exchange) {
				return
			}
			next.SentAt = c.engine.Now
			next.Sender.Connected()
		}
	}
}

func (n *Node) reconnecting() bool { return n.Engine.Now < n.reconnectsUntil }

// noteConnection records when an exchange's connection is idle again, or is closed because the answer is late.
func (n *Node) noteConnection(x *Exchange, back time.Duration) {
	if x.Trip/2 > n.cluster.Config.Timeout {
		n.opens(x) // it used a connection too, although it never reached the node in time
	}
	if deadline := x.SentAt + n.cluster.Config.Timeout; back > deadline && n.cluster.Config.Pooled {
		if !n.reconnecting() {
			n.reconnectsFrom = n.Engine.Now
		}
		n.reconnectsUntil = max(n.reconnectsUntil, deadline+reconnectSpan)
		n.poolOf(x).closed.Add(deadline)
	} else if n.reconnecting() {
		n.poolOf(x).idle.Add(back)
	}
}

// opens returns how many connections an exchange has to open to the node: 1 or 0. A pooled one does if its
// instance has lost a connection and has none idle.
func (n *Node) opens(x *Exchange) int64 {
	switch {
	case x.Riding:
		return 0
	case !n.cluster.Config.Pooled:
		return 1
	case !n.reconnecting() || x.Unheard:
		return 0
	}
	switch p := n.poolOf(x); {
	case p.idle.First() <= x.SentAt:
		p.idle.DropFirst()
	case p.closed.First() <= x.SentAt:
		p.closed.DropFirst()
		return 1
	}
	return 0
}

// serve is Work for commands that may have opened a connection first.
func (n *Node) serve(commands, opened, bytes int64) time.Duration {
	c := n.cluster
	n.ops += commands
	done := n.Engine.Now
	if !c.free {
		done = n.queue(time.Duration(commands)*c.Config.OpTime+time.Duration(opened)*c.connectCPU, bytes)
	}
	if opened > 0 && c.Config.Pooled { // otherwise the round trip has it
		done += c.Config.ConnectTime
	}
	return done
}

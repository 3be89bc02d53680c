package cache

// This file keeps a node's replicas in step with it.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/store"
)

type replicated struct {
	store.Image
	sent, due time.Duration
}

// AfterChange implements store.Owner. It sends a primary's entry to its replicas.
func (n *Node) AfterChange(key rows.Key) {
	g, c := n.group, n.cluster
	if n != g.primary || len(g.members) == 1 {
		return
	}
	im := n.Image(key)
	for _, replica := range g.members {
		if replica != n && !replica.down {
			due := replica.lag.Due(nil)
			replica.incoming.Push(replicated{im, c.engine.Now, due})
			c.replicating++
			c.engine.Schedule(due, c.engine.NextOrder(), c.replicaApplies, replica.ID, 0)
		}
	}
}

func (n *Node) applyReplicated() {
	n.cluster.replicating--
	for n.incoming.Len() > 0 && n.incoming.Front().due <= n.Engine.Now {
		if change := n.incoming.Pop(); !n.down {
			n.Restore(&change.Image)
		}
	}
}

// Busy reports whether a change is still on its way to a replica.
func (c *Cluster) Busy() bool { return c.replicating > 0 }

// OldestInFlight returns when the oldest of those changes left its primary, or never.
func (c *Cluster) OldestInFlight() time.Duration {
	oldest := never
	for _, n := range c.Servers {
		if n.incoming.Len() > 0 {
			oldest = min(oldest, n.incoming.Front().sent)
		}
	}
	return oldest
}

func (g *group) dropReplication() {
	for _, n := range g.members {
		n.incoming = flat.Queue[replicated]{}
	}
}

func (g *group) resyncReplicas() {
	g.dropReplication()
	for _, n := range g.members {
		if n != g.primary && !n.down {
			n.resync()
		}
	}
}

// resync makes a replica a copy of its primary.
func (n *Node) resync() {
	n.incoming = flat.Queue[replicated]{}
	n.CopyFrom(&n.group.primary.Store, "dropped in a resync")
}

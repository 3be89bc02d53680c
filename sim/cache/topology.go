package cache

import "github.com/cachedrill/cachedrill/sim/store"

// This file handles nodes that go, come back, are replaced or are added.

func (n *Node) conditionsChanged() {
	c := &n.conditions
	crashed := c.Crashed.On()
	down := crashed || c.Partitioned.On()
	wasDown, wasCrashed := n.down, n.crashed
	n.down, n.crashed = down, crashed
	n.noteTrouble()
	if crashed && !wasCrashed {
		n.crash()
	}
	switch {
	case down && !wasDown:
		n.downSince = n.Engine.Now
		n.leaveCluster()
	case wasDown && !down:
		if n.rejoin(); wasCrashed && n == n.group.primary {
			n.servesAt = n.Engine.Now + startDelay
			n.cluster.reviewAt(n.servesAt)
		}
	default:
		return
	}
	n.cluster.reviewGroup(n.group)
	n.cluster.reviewCluster()
}

func (n *Node) noteTrouble() {
	c := &n.conditions
	n.troubled = n.down || n.clusterDown || c.Slow.On() || c.LostGets.On() || c.LostSets.On() || c.LostDeletes.On()
}

func (n *Node) crash() {
	n.DropBacklog()
	n.Servable = false
	n.Review()
	n.recoverSaved()
	if n == n.group.primary {
		n.group.dropReplication()
	}
}

func (n *Node) leaveCluster() {
	e, c, g := n.Engine, n.cluster, n.group
	if n != g.primary {
		return
	}
	review := func() {
		c.reviewGroup(g)
		c.reviewCluster()
	}
	c.reviewAt(e.Now + c.nodeTimeout())
	if c.Config.WhenDown != "miss" && !n.crashed {
		e.At(e.Now+c.Config.Timeout, review)
	}
	if len(g.members) > 1 && c.Config.Failover < never {
		e.At(e.Now+c.Config.Failover, review)
	}
}

func (n *Node) rejoin() {
	c, g := n.cluster, n.group
	n.readyAt = n.Engine.Now + c.Config.ConnectTime
	n.health = health{}
	n.flushOnRejoin()
	switch {
	case n == g.primary:
		// As in Redis, replicas follow a primary that is back, even one that is back empty.
		g.resyncReplicas()
	case !g.primary.down:
		n.resync()
	}
}

func (n *Node) flushOnRejoin() {
	if !n.cluster.Config.FlushOnRejoin {
		return
	}
	n.Clear("flushed on rejoining")
	n.save()
	if n == n.group.primary {
		n.group.resyncReplicas()
	}
}

// failsOver reports whether a replica is due to take over, and may.
func (c *Cluster) failsOver(g *group) bool {
	p := g.primary
	return len(g.members) > 1 && p.down && c.engine.Now-p.downSince >= c.Config.Failover && c.mayElect()
}

// reviewGroup promotes a replica if it is time to, and decides whether clients route around the group.
func (c *Cluster) reviewGroup(g *group) {
	now := c.engine.Now
	if c.failsOver(g) {
		g.promote()
	}
	// A refusal is noticed at once, and silence after a timeout.
	p := g.primary
	bypassed := c.Config.WhenDown != "miss" && (p.health.ejected || p.clusterDown || p.down && (p.crashed || now-p.downSince >= c.Config.Timeout))
	changed := bypassed != g.bypassed
	g.bypassed = bypassed
	for _, n := range g.members {
		n.Servable = !n.down && !n.clusterDown && (n == p || c.Config.ReadFrom != "primary")
	}
	if changed {
		c.reviewAll()
		return
	}
	for _, n := range g.members {
		n.Review()
	}
}

func (c *Cluster) reviewAll() {
	c.bypassed = 0
	for _, g := range c.groups[:c.size] {
		if g.bypassed {
			c.bypassed++
		}
	}
	for _, n := range c.Servers {
		n.Review()
	}
}

func (g *group) promote() {
	for _, n := range g.members {
		if !n.down {
			old := g.primary
			old.ChargeTo(&store.Usage{})
			n.ChargeTo(&n.cluster.primaries)
			g.primary, n.health, g.failedUntil = n, health{}, -never
			g.resyncReplicas()
			return
		}
	}
}

func (c *Cluster) resize() {
	size := c.resized.Or(c.Config.Nodes)
	if size == c.size {
		return
	}
	before := c.groups[:c.size]
	c.size, c.shards = size, c.shards.Resized(size)
	c.reviewAll()
	for _, g := range before {
		if c.Config.Sharding == "slots" {
			c.migrate(g)
		}
		if g.index >= size {
			g.dropReplication()
			for _, n := range g.members {
				n.Clear("its node was taken away")
				n.save()
			}
		}
	}
	c.reviewCluster()
}

// migrate moves entries along with their slots, as Redis Cluster does.
func (c *Cluster) migrate(from *group) {
	source := from.primary
	source.Each(func(slot uint32, e *store.Entry) {
		if to := c.groups[c.owner(e.Key)]; to != from {
			im := source.Image(e.Key)
			source.Delete(slot, "moved with its slot")
			if !source.down && !to.primary.down {
				to.primary.Restore(&im)
				to.primary.AfterChange(im.Key)
			}
		}
	})
}

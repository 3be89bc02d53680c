package sim

// This file handles nodes that go, come back, are replaced or are added.

func (n *node) idle() {
	for i := range n.threads {
		n.threads[i] = -never
	}
	n.linkFree, n.cpuBusy, n.linkBusy = -never, 0, 0
}

func (n *node) conditionsChanged() {
	c := &n.conditions
	crashed := c.Crashed.On()
	down := crashed || c.Partitioned.On()
	n.troubled = down || c.Slow.On() || c.LostGets.On() || c.LostSets.On() || c.LostDeletes.On()
	wasDown, wasCrashed := n.down, n.crashed
	n.down, n.crashed = down, crashed
	if crashed && !wasCrashed {
		n.crash()
	}
	switch {
	case down && !wasDown:
		n.downSince = n.w.now
		n.leaveCluster()
	case wasDown && !down:
		n.rejoin()
	default:
		return
	}
	n.w.cache.reviewGroup(n.group)
}

func (n *node) crash() {
	n.idle()
	n.servable = false
	n.review()
	n.recoverSaved()
	if n == n.group.primary {
		n.group.dropReplication()
	}
}

func (n *node) leaveCluster() {
	w, c, g := n.w, &n.w.cache, n.group
	if n != g.primary {
		return
	}
	review := func() { c.reviewGroup(g) }
	if c.WhenDown != "miss" && !n.crashed {
		w.at(w.now+c.timeout, review)
	}
	if len(g.members) > 1 && c.Failover < never {
		w.at(w.now+c.Failover, review)
	}
}

func (n *node) rejoin() {
	c, g := &n.w.cache, n.group
	n.readyAt = n.w.now + c.ConnectTime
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

func (n *node) flushOnRejoin() {
	if !n.w.cache.FlushOnRejoin {
		return
	}
	n.clear("flushed on rejoining")
	n.save()
	if n == n.group.primary {
		n.group.resyncReplicas()
	}
}

// reviewGroup promotes a replica if it is time to, and decides whether clients route around the group.
func (c *cluster) reviewGroup(g *group) {
	now := c.w.now
	if p := g.primary; p.down && now-p.downSince >= c.Failover {
		g.promote()
	}
	// A refusal is noticed at once, and silence after a timeout.
	p := g.primary
	bypassed := c.WhenDown != "miss" && (p.health.ejected || p.down && (p.crashed || now-p.downSince >= c.timeout))
	changed := bypassed != g.bypassed
	g.bypassed = bypassed
	for _, n := range g.members {
		n.servable = !n.down && (n == p || c.ReadFrom != "primary")
	}
	if changed {
		c.reviewAll()
		return
	}
	for _, n := range g.members {
		n.review()
	}
}

func (c *cluster) reviewAll() {
	c.bypassed = 0
	for _, g := range c.groups[:c.size] {
		if g.bypassed {
			c.bypassed++
		}
	}
	for _, n := range c.nodes {
		n.review()
	}
}

func (g *group) promote() {
	for _, n := range g.members {
		if !n.down {
			old := g.primary
			old.chargeTo(&usage{})
			n.chargeTo(&n.w.cache.primaries)
			g.primary, n.health = n, health{}
			g.resyncReplicas()
			return
		}
	}
}

func (n *node) chargeTo(u *usage) {
	n.usage.add(-int64(n.entries.Len()), -n.bytes)
	n.usage = u
	u.add(int64(n.entries.Len()), n.bytes)
}

func (c *cluster) resize() {
	size := c.w.conditions.CacheSize.Or(c.Nodes)
	if size == c.size {
		return
	}
	before := c.groups[:c.size]
	c.size, c.shards = size, c.shards.Resized(size)
	c.reviewAll()
	for _, g := range before {
		if c.Sharding == "slots" {
			c.migrate(g)
		}
		if g.index >= size {
			g.dropReplication()
			for _, n := range g.members {
				n.clear("its node was taken away")
				n.save()
			}
		}
	}
}

// migrate moves entries along with their slots, as Redis Cluster does.
func (c *cluster) migrate(from *group) {
	source := from.primary
	source.each(func(slot uint32, e *entry) {
		if to := c.groups[c.owner(e.key)]; to != from {
			im := source.image(e.key)
			source.delete(slot, "moved with its slot")
			if !source.down && !to.primary.down {
				to.primary.restore(&im)
				to.primary.afterChange(im.key)
			}
		}
	})
}

package cache

// This file is when the nodes of a Redis Cluster that are up answer CLUSTERDOWN, and when they may elect a
// replica. The rules and times are those of Redis's cluster.c.

import "time"

const (
	startDelay = 2 * time.Second // for which a restarted primary refuses commands
	// A primary that is back still counts as failed until so many node timeouts after it was marked.
	failedTimeouts = 2
	// Primaries that regain their majority wait one node timeout, within these bounds.
	shortestRejoin, longestRejoin = 500 * time.Millisecond, 5 * time.Second
)

// quorum is what a Redis Cluster knows of its primaries.
type quorum struct {
	minority bool // half of them or more have been gone for the node timeout
	rejoinAt time.Duration
}

// clustered reports whether the nodes are a Redis Cluster now. A single node is a plain server.
func (c *Cluster) clustered() bool { return c.size > 1 && c.Config.FormsCluster() }

// nodeTimeout is never longer than a failover, which begins with it.
func (c *Cluster) nodeTimeout() time.Duration {
	if c.Config.Replicas > 0 {
		return min(c.Config.NodeTimeout, c.Config.Failover)
	}
	return c.Config.NodeTimeout
}

// mayElect reports whether a replica would get the votes to take over.
func (c *Cluster) mayElect() bool {
	if !c.clustered() {
		return true
	}
	voters := 0
	for _, g := range c.groups[:c.size] {
		if !g.primary.down {
			voters++
		}
	}
	return voters > c.size/2 && !c.quorum.minority && c.engine.Now >= c.quorum.rejoinAt
}

// reviewAt has the cluster look at itself again at an instant, if that is still to come.
func (c *Cluster) reviewAt(instant time.Duration) {
	if c.Config.FormsCluster() && len(c.groups) > 1 && instant > c.engine.Now && instant < never && instant != c.lastReview {
		c.lastReview = instant
		c.engine.At(instant, c.reviewCluster)
	}
}

// reviewCluster holds the elections that are due, and decides which nodes refuse commands.
func (c *Cluster) reviewCluster() {
	if !c.Config.FormsCluster() {
		return
	}
	now := c.engine.Now
	for _, g := range c.groups[:c.size] {
		if c.failsOver(g) {
			c.reviewGroup(g)
		}
	}
	failed := c.countFailed()
	for _, g := range c.groups {
		changed := false
		for _, n := range g.members {
			others := failed
			if n == g.primary && now < g.failedUntil {
				others-- // no node takes itself for failed
			}
			refuses := c.clustered() && (c.quorum.minority || now < c.quorum.rejoinAt || now < n.servesAt || c.Config.FullCoverage && others > 0)
			changed = changed || refuses != n.clusterDown
			n.clusterDown = refuses
			n.noteTrouble()
		}
		if changed {
			c.reviewGroup(g)
		}
	}
}

// countFailed marks the primaries that have been gone for the node timeout, and returns how many are marked.
func (c *Cluster) countFailed() (failed int) {
	now, timeout, gone := c.engine.Now, c.nodeTimeout(), 0
	groups := c.groups[:c.size]
	isGone := func(g *group) bool { return g.primary.down && now-g.primary.downSince >= timeout }
	for _, g := range groups {
		if isGone(g) {
			gone++
		}
	}
	minority := c.clustered() && c.size-gone <= c.size/2
	if c.quorum.minority && !minority {
		c.quorum.rejoinAt = now + min(max(timeout, shortestRejoin), longestRejoin)
		c.reviewAt(c.quorum.rejoinAt)
	}
	c.quorum.minority = minority
	for _, g := range groups {
		switch {
		case isGone(g) && !minority && now >= c.quorum.rejoinAt && g.failedUntil < never: // it takes a majority to mark one
			g.failedAt, g.failedUntil = now, never
		case !g.primary.down && g.failedUntil == never:
			g.failedUntil = g.failedAt + failedTimeouts*timeout
			c.reviewAt(g.failedUntil)
		}
		if now < g.failedUntil {
			failed++
		}
	}
	return failed
}

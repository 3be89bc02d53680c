package cache

// This file is how clients with `rehash` or `gutter` come to pass by a node that is up and keeps
// timing out, and how they find that it is well again.

import "time"

const (
	timeoutsToEject = 3 // in a row
	probeEvery      = time.Second
	longestCheck    = 100 * time.Millisecond
)

// health is what clients know of a node's answers.
type health struct {
	timeouts int // in a row
	ejected  bool
	changes  bool          // the node is about to be ejected, or taken back
	changeAt time.Duration // when clients learn of the timeout or the answer that decides it
	probeAt  time.Duration
}

// noteOutcome records whether a node answers a command by the command's deadline.
func (n *Node) noteOutcome(late bool, deadline time.Duration) {
	h := &n.health
	switch {
	case !late:
		h.timeouts = 0
	case n.cluster.Config.WhenDown == "miss" || n.down || h.ejected || h.changes:
	case h.timeouts+1 < timeoutsToEject:
		h.timeouts++
	default:
		*h = health{changes: true, changeAt: deadline}
	}
}

// CheckHealthUntil acts on the outcomes several times in each timeout, until an instant. It cannot be done as they happen,
// because a window of arrivals is routed ahead of time.
func (c *Cluster) CheckHealthUntil(end time.Duration) {
	e := c.engine
	if c.Config.WhenDown == "miss" || e.Now > end {
		return
	}
	for _, g := range c.groups[:c.size] {
		switch n, h := g.primary, &g.primary.health; {
		case n.down:
		case h.changes && e.Now >= h.changeAt:
			if h.ejected {
				n.flushOnRejoin()
			}
			*h = health{ejected: !h.ejected, probeAt: e.Now + probeEvery}
			c.reviewGroup(g)
		case h.ejected && !h.changes && e.Now >= h.probeAt:
			n.probe()
		}
	}
	e.At(e.Now+min(max(c.Config.Timeout/4, 10*time.Millisecond), longestCheck), func() { c.CheckHealthUntil(end) })
}

// probe sends an ejected node one command. If that is answered in time, the node is taken back.
func (n *Node) probe() {
	e, c, h := n.Engine, n.cluster, &n.health
	h.probeAt = e.Now + probeEvery
	if n.overwhelmed() {
		return
	}
	trip := n.RoundTrip(e.Now, &c.probeRand) + c.Backend.OwnTrip(n)
	if back := n.Work(1, 0) + trip; back <= e.Now+c.Config.Timeout {
		h.changes, h.changeAt = true, back
	}
}

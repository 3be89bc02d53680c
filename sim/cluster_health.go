package sim

// This file is how clients with `rehash` or `gutter` come to pass by a node that is up and keeps
// timing out, and how they find that it is well again.

import "time"

const (
	timeoutsToEject = 3 // in a row
	probeEvery      = time.Second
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
func (n *node) noteOutcome(late bool, deadline time.Duration) {
	h := &n.health
	switch {
	case !late:
		h.timeouts = 0
	case n.w.cache.WhenDown == "miss" || n.down || h.ejected || h.changes:
	case h.timeouts+1 < timeoutsToEject:
		h.timeouts++
	default:
		*h = health{changes: true, changeAt: deadline}
	}
}

// checkHealth acts on the outcomes several times in each timeout. It cannot be done as they happen,
// because a window of arrivals is routed ahead of time.
func (c *cluster) checkHealth() {
	w := c.w
	if c.WhenDown == "miss" || w.now > w.Duration+faultyDrain {
		return
	}
	for _, g := range c.groups[:c.size] {
		switch n, h := g.primary, &g.primary.health; {
		case n.down:
		case h.changes && w.now >= h.changeAt:
			if h.ejected {
				n.flushOnRejoin()
			}
			*h = health{ejected: !h.ejected, probeAt: w.now + probeEvery}
			c.reviewGroup(g)
		case h.ejected && !h.changes && w.now >= h.probeAt:
			n.probe()
		}
	}
	w.at(w.now+min(max(c.timeout/4, 10*time.Millisecond), sweepEvery), c.checkHealth)
}

// probe sends an ejected node one command. If that is answered in time, the node is taken back.
func (n *node) probe() {
	w, h := n.w, &n.health
	h.probeAt = w.now + probeEvery
	if n.overwhelmed() {
		return
	}
	trip := n.roundTrip(w.now, &w.cache.probeRand)
	if w.live != nil && w.live.ownCacheTime {
		trip += n.conditions.Slow.Stretch(w.live.lastTrip)
	}
	if back := n.work(1, 0) + trip; back <= w.now+w.cache.timeout {
		h.changes, h.changeAt = true, back
	}
}

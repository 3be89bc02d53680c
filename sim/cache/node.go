package cache

import (
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/sim/store"
	"github.com/cachedrill/cachedrill/units"
)

// Node is one cache server.
type Node struct {
	store.Store
	cluster  *Cluster
	latency  *random.Sampler
	troubled bool // some fault is on it
	health   health

	threads           []time.Duration // when each is free
	linkFree          time.Duration
	ops               int64
	cpuBusy, linkBusy time.Duration // not yet reported

	tripMark uint64 // the shared round trip that `shared` belongs to
	shared   sharedTrip

	ID         uint32
	Label      string // in the results
	LongestTTL time.Duration
	group      *group // nil for a strategy's own server
	rack       int

	down, crashed bool
	downSince     time.Duration
	readyAt       time.Duration // when connections to it are open again
	conditions    faults.NodeConditions
	clusterDown   bool          // it is up, and refuses every command
	servesAt      time.Duration // after a restart in a Redis Cluster

	pools                           map[int]*pool // by instance
	reconnectsFrom, reconnectsUntil time.Duration // the span in which timeouts have left connections closed

	lag      engine.Lag
	incoming flat.Queue[replicated]
	saved    *saved
}

func (c *Cluster) newNode(name, label string, capacity units.Capacity, usage *store.Usage) *Node {
	n := &Node{
		Store: store.New(c.stores, name, usage), cluster: c, ID: uint32(len(c.Servers)), Label: c.stores.Named(label), latency: c.trips,
		threads: make([]time.Duration, c.Config.Threads), LongestTTL: never, readyAt: -never,
		servesAt: -never, pools: map[int]*pool{}, reconnectsUntil: -never,
	}
	n.Owner, n.Tracking, n.Source, n.Servable = n, store.Tracked, rows.FromCache, true
	n.Redis, n.Overhead = c.Config.Overhead.Redis, int64(c.Config.Overhead.Fixed)
	if c.Config.Memcached() && capacity.Entries == 0 { // a strategy may size its own server in entries
		n.UseSlabs(capacity.Bytes, c.Config.SlabAutomove, c.Config.Start == "cold")
	} else {
		n.Limit(capacity, c.Config.Eviction)
	}
	n.DropBacklog()
	changed, conditions := n.conditionsChanged, &n.conditions
	conditions.Crashed.Changed, conditions.Partitioned.Changed, conditions.Slow.Changed = changed, changed, changed
	conditions.LostGets.Changed, conditions.LostSets.Changed, conditions.LostDeletes.Changed = changed, changed, changed
	c.Servers = append(c.Servers, n)
	return n
}

// Shared reports whether the node is part of the scenario's cache, and not a strategy's own server.
func (n *Node) Shared() bool { return n.group != nil }

// IsPrimary implements store.Owner.
func (n *Node) IsPrimary() bool { return n.group != nil && n == n.group.primary }

// Serves implements store.Owner.
func (n *Node) Serves(key rows.Key) bool {
	return !n.cluster.mobile || n.group == nil || n.cluster.Primary(key).group == n.group
}

// backlogLimit is how much longer than the timeout a command may have to wait before its
// connection counts as closed, and the command is dropped.
const backlogLimit = time.Second

func (n *Node) overwhelmed() bool {
	return n.linkFree > n.Engine.Now+n.cluster.Config.Timeout+backlogLimit
}

// Healthy reports whether the node is Quick, and has had no timeout lately.
func (n *Node) Healthy() bool {
	return n.Quick() && n.health.timeouts == 0 && !n.reconnecting()
}

// RoundTrip draws the time to the node and back, for a command that leaves at an instant.
func (n *Node) RoundTrip(from time.Duration, source *random.Source) time.Duration {
	if n.Engine.Instant {
		return 0
	}
	trip := time.Duration(n.latency.Draw(source))
	if n.troubled {
		trip = n.conditions.Slow.Stretch(trip)
	}
	return trip + max(n.cluster.connectEach, n.readyAt-from)
}

// Work queues commands and their bytes behind what the node has to do, and returns when they are done.
// Their effect is applied on arrival: the queue keeps that order, so no later command can tell.
func (n *Node) Work(commands, bytes int64) time.Duration {
	n.ops += commands
	if n.cluster.free {
		return n.Engine.Now
	}
	return n.queue(time.Duration(commands)*n.cluster.opTime, bytes)
}

func (n *Node) queue(cpu time.Duration, bytes int64) time.Duration {
	now, c := n.Engine.Now, n.cluster
	if n.Engine.Instant {
		return now
	}
	link := time.Duration(float64(bytes) * c.byteTime)
	if n.troubled {
		cpu, link = n.conditions.Slow.Stretch(cpu), n.conditions.Slow.Stretch(link)
	}
	n.cpuBusy += cpu
	n.linkBusy += link
	// The threads stay sorted by when they are free.
	done, i := max(n.threads[0], now)+cpu, 1
	for ; i < len(n.threads) && n.threads[i] < done; i++ {
		n.threads[i-1] = n.threads[i]
	}
	n.threads[i-1] = done
	n.linkFree = max(n.linkFree, done) + link
	return n.linkFree
}

// DropBacklog forgets the work that is queued.
func (n *Node) DropBacklog() {
	for i := range n.threads {
		n.threads[i] = -never
	}
	n.linkFree, n.cpuBusy, n.linkBusy = -never, 0, 0
}

// Conditions implements faults.Node.
func (n *Node) Conditions() *faults.NodeConditions { return &n.conditions }

// Drop implements faults.Node.
func (n *Node) Drop(share float64) int {
	return n.Disturb(share, func(slot uint32) bool {
		n.Delete(slot, "flushed")
		return true
	})
}

// Expire implements faults.Node.
func (n *Node) Expire(share float64) int {
	// Locks were not stored together with the rows, and do not expire with them.
	return n.Disturb(share, func(slot uint32) bool { return n.At(slot).Key.Space() != rows.LockSpace && n.ExpireNow(slot) })
}

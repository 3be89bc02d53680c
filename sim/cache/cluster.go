// Package cache is the cache servers: the scenario's nodes with their replicas, the gutter, and the
// servers that a strategy declares for itself.
package cache

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache/shard"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/sim/store"
	"github.com/cachedrill/cachedrill/units"
)

const never = units.Never

// Cluster is every cache server, and how clients find the one for a key.
type Cluster struct {
	Config scenario.Cache
	// Backend carries out the commands. It is the simulated nodes unless real ones are put in their place.
	Backend Backend
	Servers []*Node // all of them

	engine *engine.Engine
	stores *store.Common
	only   *Node // the one node, if there can never be another
	trips  *random.Sampler

	opTime      time.Duration // with its connection, if each command opens one
	connectCPU  time.Duration
	connectEach time.Duration // that every command spends on a connection
	byteTime    float64       // nanoseconds
	free        bool          // nodes are infinitely fast
	sharing     bool          // commands travel together
	prefetcher  prefetcher
	pipelined   bool // and each is a command of its own
	tripMark    uint64
	involved    []*Node
	slotMarks   []uint64 // by slot of a Redis Cluster: the last shared round trip that had a command for it

	pools             []*pool
	connectionReturns engine.Kind

	groups     []*group // as many as it ever has
	gutter     *group
	size       int
	resized    *faults.Latest
	shards     shard.Map
	bypassed   int  // groups that clients route around
	mobile     bool // a key's node can change
	quorum     quorum
	lastReview time.Duration // of the quorum, that was put in the calendar

	primaries, others store.Usage
	probeRand         random.Source
	replicaApplies    engine.Kind
	replicating       int // changes on their way to replicas
}

// group is a primary and its replicas.
type group struct {
	index    int
	members  []*Node
	primary  *Node
	bypassed bool

	failedAt, failedUntil time.Duration // when a Redis Cluster counts its primary as failed
}

// gutterShare is the gutter's part of the cluster's capacity.
const gutterShare = 10

// New builds the scenario's cache, for data with so many rows of each kind. Faults change its size through resized.
func New(stores *store.Common, config scenario.Cache, keys []uint64, all []faults.Fault, resized *faults.Latest) *Cluster {
	most := faults.MostNodes(config.Nodes, all)
	c := &Cluster{
		Config: config, engine: stores.Engine, stores: stores, trips: new(random.NewSampler(config.Latency)),
		opTime: config.OpTime, byteTime: float64(time.Second) / float64(config.Bandwidth),
		size: config.Nodes, resized: resized, shards: shard.New(config.Sharding, config.Nodes, most, keys),
		mobile: config.WhenDown != "miss" || faults.Resizes(all), probeRand: stores.Engine.Source("%s", stores.Named("probes")),
	}
	c.Backend = simulated{c}
	c.replicaApplies = c.engine.Register(func(id, _ uint32) { c.Servers[id].applyReplicated() })
	c.connectionReturns = c.engine.Register(c.returnConnection)
	c.connectCPU, c.quorum.rejoinAt, c.lastReview = config.ConnectionCost(), -never, -never
	if !config.Pooled {
		c.connectEach, c.opTime = config.ConnectTime, c.opTime+c.connectCPU
	}
	if config.FormsCluster() && most > 1 {
		c.slotMarks = make([]uint64, shard.Slots)
	}
	c.free = c.opTime == 0 && c.connectCPU == 0 && c.byteTime == 0
	for index := range most {
		c.groups = append(c.groups, c.newGroup(index))
	}
	if config.WhenDown == "gutter" {
		n := c.newNode("gutter", "gutter", divide(config.Capacity, max(gutterShare, config.Nodes), 0), &c.others)
		c.gutter = &group{members: []*Node{n}, primary: n}
		n.group, n.LongestTTL = c.gutter, config.GutterTTL
	}
	for _, n := range c.Servers {
		n.Idles = slices.ContainsFunc(stores.Rules, func(r store.Rules) bool { return r.Idle < never })
	}
	if !c.mobile && len(c.groups) == 1 && config.Replicas == 0 {
		c.only = c.Servers[0]
	}
	resized.Changed = c.resize
	return c
}

// divide returns one of several parts of a capacity.
func divide(whole units.Capacity, parts, index int) units.Capacity {
	part := func(amount int64) int64 {
		return max(min(amount, 1), (amount+int64(parts-1-index%parts))/int64(parts))
	}
	return units.Capacity{Entries: units.Count(part(int64(whole.Entries))), Bytes: units.Bytes(part(int64(whole.Bytes)))}
}

func (c *Cluster) newGroup(index int) *group {
	g := &group{index: index, failedUntil: -never}
	for member := range c.Config.Replicas + 1 {
		label, usage := strconv.Itoa(index), &c.primaries
		if member > 0 {
			label, usage = label+fmt.Sprintf(" replica %d", member), &store.Usage{}
		}
		name := "cache " + label
		if c.Config.Nodes == 1 && label == "0" {
			name = "cache"
		}
		n := c.newNode(name, label, divide(c.Config.Capacity, c.Config.Nodes, index), usage)
		n.group, n.rack, n.Mirrored = g, (index+member)%c.Config.Racks, c.Config.Replicas > 0
		n.Servable = member == 0 || c.Config.ReadFrom != "primary"
		n.lag = c.engine.NewLag(c.Config.ReplicationLag, c.engine.Source("replication %s", n.Label))
		if !c.mobile && !c.engine.Reference {
			n.Tracking = store.TrackedLazily
		}
		g.members = append(g.members, n)
	}
	g.primary = g.members[0]
	return g
}

// AddServer adds a strategy's own server. Without a latency it has the shared cache's.
func (c *Cluster) AddServer(name string, capacity units.Capacity, latency *scenario.Latency) *Node {
	n := c.newNode(name, name, capacity, &c.others)
	if latency != nil {
		n.latency = new(random.NewSampler(*latency))
	}
	return n
}

// Reserve sizes the nodes' tables once for so many entries in all, which is faster and smaller than growing them.
func (c *Cluster) Reserve(entries float64) {
	for _, g := range c.groups[:c.size] {
		var span flat.Span
		if len(c.stores.Rules) == 1 {
			span = shard.Span(c.shards, g.index)
		}
		for _, n := range g.members {
			n.Reserve(int(entries)/c.size+1, span)
		}
	}
}

// Only returns the one node that every key goes to, or nil if there are or may be several.
func (c *Cluster) Only() *Node { return c.only }

// Home returns the primary that a key belongs on while all nodes are up.
func (c *Cluster) Home(key rows.Key) *Node { return c.groups[c.owner(key)].primary }

// owner returns the index of a key's group while all are up. A row's copies and chunks follow it
// round the nodes, so that they never crowd on one.
func (c *Cluster) owner(key rows.Key) int {
	switch key.Space() {
	case rows.RowSpace:
		return c.shards.Owner(key)
	case rows.CopySpace, rows.ChunkSpace:
		return (c.shards.Owner(key.Row()) + key.Part()) % c.size
	default:
		return c.shards.Owner(store.EntryKey(key))
	}
}

// groupOf returns where clients send a key now.
func (c *Cluster) groupOf(key rows.Key) *group {
	g := c.groups[c.owner(key)]
	if !g.bypassed {
		return g
	}
	g.primary.conditions.Crashed.Applies() // a detour is the crash's effect, though no command meets it
	return c.detour(g, key)
}

// Primary returns the node that would take a change of a key now, for a caller that sends none.
func (c *Cluster) Primary(key rows.Key) *Node { return c.detour(c.groups[c.owner(key)], key).primary }

// detour returns the group that takes a key of another.
func (c *Cluster) detour(g *group, key rows.Key) *group {
	switch {
	case !g.bypassed:
		return g
	case c.gutter != nil:
		return c.gutter
	case c.bypassed == c.size:
		return g
	default:
		return c.groups[shard.Fallback(c.shards, store.EntryKey(key), c.size, func(i int) bool { return !c.groups[i].bypassed })]
	}
}

// Detours reports whether a read may go elsewhere than to its key's Home.
func (c *Cluster) Detours() bool { return c.bypassed > 0 || c.Config.Replicas > 0 }

// Undisturbed reports whether clients pass by no node, and never wait for a connection.
func (c *Cluster) Undisturbed() bool { return c.bypassed == 0 && c.Config.Pool >= units.Unlimited }

// Route returns the node that a command on a key goes to now. Only a plain read may go to a replica.
func (c *Cluster) Route(key rows.Key, plainRead bool, source *random.Source) *Node {
	g := c.groupOf(key)
	if !plainRead || len(g.members) == 1 || c.Config.ReadFrom == "primary" {
		return g.primary
	}
	chosen, candidates := g.primary, uint64(0)
	for _, n := range g.members {
		if !n.down && (n != g.primary || c.Config.ReadFrom == "any") {
			if candidates++; source.Below(candidates) == 0 {
				chosen = n
			}
		}
	}
	return chosen
}

// ReportCopies tells the oracle of a row's copies that were tracked lazily.
func (c *Cluster) ReportCopies(key rows.Key) {
	if c.Servers[0].Tracking != store.TrackedLazily {
		return
	}
	for _, n := range c.groups[c.owner(key)].members {
		n.ReportCopy(key)
	}
	for _, form := range c.stores.BlockForms {
		for _, n := range c.groups[c.owner(key|form)].members {
			n.ReportField(key | form)
		}
	}
}

// At returns the nodes at a fault's place. Hottest is the most popular key.
func (c *Cluster) At(place faults.NodePlace, hottest rows.Key) (found []faults.Node) {
	for _, g := range c.groups {
		for _, n := range g.members {
			if place.Covers(g.index, g.index == c.owner(hottest), n.rack, n == g.primary) {
				found = append(found, n)
			}
		}
	}
	return found
}

// Sample adds what the servers did in the time since the last sample.
func (c *Cluster) Sample(s *measure.Sample, length time.Duration) {
	s.Evictions = c.primaries.Evictions
	s.CacheEntries, s.CacheBytes = c.primaries.EntriesPeak+c.others.EntriesPeak, c.primaries.BytesPeak+c.others.BytesPeak
	c.primaries.Restart()
	c.others.Restart()
	for _, n := range c.Servers {
		// Work that is still queued belongs to the seconds to come.
		threads := time.Duration(len(n.threads))
		cpu, link := min(n.cpuBusy, threads*length), min(n.linkBusy, length)
		s.CacheOps += n.ops
		s.NodeOps = append(s.NodeOps, n.ops)
		s.NodeCPUSeconds = append(s.NodeCPUSeconds, cpu.Seconds()/float64(threads))
		s.NodeLinkSeconds = append(s.NodeLinkSeconds, link.Seconds())
		n.ops, n.cpuBusy, n.linkBusy = 0, n.cpuBusy-cpu, n.linkBusy-link
	}
}

// TakeNoTime leaves all timing to a Backend that takes its own.
func (c *Cluster) TakeNoTime() {
	c.free = true
	for _, n := range c.Servers {
		n.latency, n.linkFree = &random.Sampler{}, -never
	}
}

package sim

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/shard"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

// cluster is every cache server: the scenario's nodes, their replicas, the gutter, and a strategy's own.
type cluster struct {
	w       *world
	only    *node // the one node, if there can never be another
	trips   *random.Sampler
	lookups flat.Pool[lookup]

	timeout, opTime time.Duration
	patience        time.Duration // the shorter of its timeout and the client's
	connectEach     time.Duration // that every command spends on a connection
	byteTime        float64       // nanoseconds
	free            bool          // nodes are infinitely fast
	sharing         bool
	tripMark        uint64
	blockForms      []rows.Key // the space and part of each size of block that it has held
	involved        []*node

	*scenario.Cache
	nodes    []*node
	groups   []*group // as many as it ever has
	gutter   *group
	size     int
	shards   shard.Map
	bypassed int  // groups that clients route around
	mobile   bool // a key's node can change

	primaries, others usage
	probeRand         random.Source
}

// group is a primary and its replicas.
type group struct {
	index    int
	members  []*node
	primary  *node
	bypassed bool
}

// gutterShare is the gutter's part of the cluster's capacity.
const gutterShare = 10

func (c *cluster) build(w *world) {
	config := &w.System.Cache
	most := faults.MostNodes(config.Nodes, w.Faults)
	*c = cluster{
		w: w, Cache: config, trips: new(random.NewSampler(config.Latency)), probeRand: w.source("probes"),
		timeout: config.Timeout, patience: min(config.Timeout, w.System.App.Timeout),
		opTime: config.OpTime, byteTime: float64(time.Second) / float64(config.Bandwidth),
		size: config.Nodes, shards: shard.New(config.Sharding, config.Nodes, most, w.rowCounts()),
		mobile: config.WhenDown != "miss" || faults.Resizes(w.Faults),
	}
	if !config.Pooled {
		// Accepting and closing a connection costs a node about as much as a command.
		c.connectEach, c.opTime = config.ConnectTime, 2*c.opTime
	}
	c.free = c.opTime == 0 && c.byteTime == 0
	for index := range most {
		c.groups = append(c.groups, c.newGroup(index))
	}
	if config.WhenDown == "gutter" {
		n := c.newNode("gutter", "gutter", divide(config.Capacity, max(gutterShare, config.Nodes), 0))
		c.gutter = &group{members: []*node{n}, primary: n}
		n.group, n.longest, n.usage = c.gutter, config.GutterTTL, &c.others
	}
	for _, n := range c.nodes {
		n.idles = slices.ContainsFunc(w.kinds, func(k *kind) bool { return k.Idle < never })
	}
	for _, k := range w.kinds {
		c.buildServers(k)
	}
	if !c.mobile && len(c.groups) == 1 && config.Replicas == 0 {
		c.only = c.nodes[0]
	}
	w.conditions.CacheSize.Changed = c.resize
}

// divide returns one of several parts of a capacity.
func divide(whole units.Capacity, parts, index int) units.Capacity {
	part := func(amount int64) int64 {
		return max(min(amount, 1), (amount+int64(parts-1-index%parts))/int64(parts))
	}
	return units.Capacity{Entries: units.Count(part(int64(whole.Entries))), Bytes: units.Bytes(part(int64(whole.Bytes)))}
}

func (c *cluster) newGroup(index int) *group {
	g := &group{index: index}
	for member := range c.Replicas + 1 {
		label := strconv.Itoa(index)
		if member > 0 {
			label += fmt.Sprintf(" replica %d", member)
		}
		name := "cache " + label
		if c.Nodes == 1 && label == "0" {
			name = "cache"
		}
		n := c.newNode(name, label, divide(c.Capacity, c.Nodes, index))
		n.group, n.rack, n.mirrored = g, (index+member)%c.Racks, c.Replicas > 0
		n.servable = member == 0 || c.ReadFrom != "primary"
		n.lag = c.w.newLag(c.ReplicationLag, c.w.source("replication %s", label))
		if !c.mobile && !c.w.reference {
			n.tracking = trackedLazily
		}
		g.members = append(g.members, n)
	}
	g.primary = g.members[0]
	g.primary.usage = &c.primaries
	return g
}

func (c *cluster) buildServers(k *kind) {
	k.servers = make([]*node, len(k.Stores))
	for id, spec := range k.Stores {
		if k.isServer[id] = spec.Kind == strategies.Server; id == 0 || !k.isServer[id] {
			continue
		}
		name := spec.Name
		if len(c.w.kinds) > 1 {
			name += " of " + c.w.Data[k.index].Name
		}
		k.servers[id] = c.newNode(name, name, spec.Capacity)
		k.servers[id].usage = &c.others
		if spec.Latency != nil {
			k.servers[id].latency = new(random.NewSampler(*spec.Latency))
		}
	}
}

func (c *cluster) newNode(name, label string, capacity units.Capacity) *node {
	n := &node{
		id: uint32(len(c.nodes)), label: label, latency: c.trips,
		threads: make([]time.Duration, c.Threads), longest: never,
	}
	n.store = store{
		w: c.w, node: n, name: name, usage: &usage{}, tracking: tracked, source: rows.FromCache, servable: true,
		redis: c.Overhead.Redis, overhead: int64(c.Overhead.Fixed),
	}
	n.limit(capacity, c.Eviction)
	n.entries.Reserve(1)
	n.idle()
	n.readyAt = -never
	changed, conditions := n.conditionsChanged, &n.conditions
	conditions.Crashed.Changed, conditions.Partitioned.Changed, conditions.Slow.Changed = changed, changed, changed
	conditions.LostGets.Changed, conditions.LostSets.Changed, conditions.LostDeletes.Changed = changed, changed, changed
	c.nodes = append(c.nodes, n)
	return n
}

// owner returns the index of a key's group while all are up. A row's copies and chunks follow it
// round the nodes, so that they never crowd on one.
func (c *cluster) owner(key rows.Key) int {
	switch key.Space() {
	case rows.CopySpace, rows.ChunkSpace:
		return (c.shards.Owner(key.Row()) + key.Part()) % c.size
	default:
		return c.shards.Owner(entryKey(key))
	}
}

// groupOf returns where clients send a key now.
func (c *cluster) groupOf(key rows.Key) *group {
	g := c.groups[c.owner(key)]
	if !g.bypassed {
		return g
	}
	g.primary.conditions.Crashed.Applies() // a detour is the crash's effect, though no command meets it
	switch {
	case c.gutter != nil:
		return c.gutter
	case c.bypassed == c.size:
		return g
	default:
		return c.groups[shard.Fallback(c.shards, entryKey(key), c.size, func(i int) bool { return !c.groups[i].bypassed })]
	}
}

func (c *cluster) route(key rows.Key, plainRead bool, source *random.Source) *node {
	g := c.groupOf(key)
	if !plainRead || len(g.members) == 1 || c.ReadFrom == "primary" {
		return g.primary
	}
	chosen, candidates := g.primary, uint64(0)
	for _, n := range g.members {
		if !n.down && (n != g.primary || c.ReadFrom == "any") {
			if candidates++; source.Below(candidates) == 0 {
				chosen = n
			}
		}
	}
	return chosen
}

// expireRow ends the freshness of a row's entries in every tier.
func (w *world) expireRow(key rows.Key) {
	w.eachStore(func(s *store) {
		expire := func(key rows.Key) {
			if slot := s.index.Get(uint64(entryKey(key))); slot != 0 && s.tracking != untracked && s.expireNow(slot) {
				s.struck(key)
			}
		}
		expire(key)
		for _, form := range s.forms {
			expire(key | form)
		}
	})
}

func (w *world) eachStore(visit func(*store)) {
	for _, n := range w.cache.nodes {
		visit(&n.store)
	}
	for _, tb := range w.tables {
		visit(&tb.store)
	}
}

package scenario

// This file holds what follows from the kind of cache server.

import (
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/units"
)

const (
	memcachedThreads = 4
	// memcachedOverhead is an item's header and CAS number, a 16-byte key with its closing zero, and the line's end.
	memcachedOverhead = 48 + 8 + 17 + 2
	leastMemcached    = units.Bytes(2 << 20)
	// connectShare is how many times as long a connection takes its client as it takes the node's CPU.
	connectShare = 20
)

// Memcached reports whether the servers are Memcached, and not Redis.
func (c Cache) Memcached() bool { return c.Server == "memcached" }

// FormsCluster reports whether several such nodes are a Redis Cluster. Those of a client that rehashes are
// not, since a Cluster's node takes no other node's keys.
func (c *Cache) FormsCluster() bool { return c.Sharding == "slots" && c.WhenDown != "rehash" }

// ConnectionCost returns a node's CPU time for each new connection.
func (c Cache) ConnectionCost() time.Duration {
	switch {
	case c.ConnectCPU != nil:
		return *c.ConnectCPU
	case c.OpTime == 0:
		return 0
	default:
		return c.ConnectTime / connectShare
	}
}

func (c Cache) usualSharding() string {
	if c.Memcached() {
		return "ring"
	}
	return "slots"
}

func onRedis(s System) bool      { return !s.Cache.Memcached() }
func formsCluster(s System) bool { return s.Cache.FormsCluster() }

const needsCluster = "it needs a Redis Cluster, which has sharding: slots and no when_down: rehash"

var serverDependencies = []dependency{
	{"cache.eviction", "cache.server", "Memcached always evicts by its own segmented LRU", onRedis},
	{"cache.replicas", "cache.server", "Memcached has no replicas", onRedis},
	{"cache.persistence", "cache.server", "Memcached keeps nothing through a crash", onRedis},
	{"cache.slab_automove", "cache.server", "it needs cache.server: memcached", func(s System) bool { return s.Cache.Memcached() }},
	{"cache.slab_automove", "cache.capacity", "it needs a cache.capacity", func(s System) bool { return s.Cache.Capacity.Limited() }},
	{"cache.full_coverage", "cache.sharding", needsCluster, formsCluster},
	{"cache.node_timeout", "cache.sharding", needsCluster, formsCluster},
	{"cache.pool", "cache.pooled", "it needs cache.pooled: true", func(s System) bool { return s.Cache.Pooled }},
}

var defaultCache = defaultsOf[Cache]()

// applyServerDefaults fills in the defaults that depend on other settings of the cache, at the top of the file or in a strategy.
func (r *reader) applyServerDefaults(s *Scenario, cache *Cache, strategyPath string) {
	given := func(setting string) bool { return s.source(strategyPath, "cache."+setting) != nil }
	if given("node_timeout") && !given("failover") && cache.FormsCluster() {
		cache.Failover = cache.NodeTimeout
	}
	if !cache.Memcached() {
		return
	}
	if !given("threads") {
		cache.Threads = memcachedThreads
	}
	if cache.Sharding == "slots" {
		r.refuseBesideMemcached(s, strategyPath, "cache.sharding", "sharding: slots are Redis Cluster's; Memcached's clients shard by ring, modulo or range")
		cache.Sharding = cache.usualSharding()
	}
	if cache.Overhead.Redis {
		r.refuseBesideMemcached(s, strategyPath, "cache.overhead", "overhead: Memcached has its own, 59B and the key; leave this out for keys of 16 bytes, or give a size")
		cache.Overhead = Overhead{Fixed: memcachedOverhead}
	}
	if strategyPath != "" { // the top of the file keeps these for the strategies on Redis
		cache.Eviction, cache.Replicas, cache.ReadFrom, cache.Persistence = defaultCache.Eviction, 0, defaultCache.ReadFrom, Persistence{}
	}
}

// refuseBesideMemcached refuses a value that only Redis has, unless it was meant for a Redis that a strategy or an override replaces.
func (r *reader) refuseBesideMemcached(s *Scenario, strategyPath, setting, message string) {
	if node := s.given[join(strategyPath, setting)]; node != nil && (overridden(node) || !overridden(s.source(strategyPath, "cache.server"))) {
		r.fail(node, "%s", message)
	}
}

func (r *reader) checkServer(s *Scenario, strategy Strategy) {
	cache := strategy.System.Cache
	if cache.Replicas > 0 && cache.FormsCluster() && cache.NodeTimeout != defaultCache.NodeTimeout && cache.Failover < cache.NodeTimeout {
		r.fail(s.source(strategy.path, "cache.failover"), "failover: it includes the node_timeout of %s, so it cannot be shorter", units.FormatDuration(cache.NodeTimeout))
	}
	if !cache.Memcached() {
		return
	}
	switch at := s.source(strategy.path, "cache.capacity"); {
	case cache.Capacity.Entries > 0:
		r.fail(at, "capacity: Memcached's is an amount of memory, such as 64MiB, and not a number of entries")
	case cache.Capacity.Limited() && cache.Capacity.Bytes < leastMemcached*units.Bytes(cache.Nodes):
		r.fail(at, "capacity: %v is for all nodes together, and Memcached needs at least %v on each", cache.Capacity, leastMemcached)
	}
}

// idleOnOneNode finds the settings that need several nodes.
func (s *Scenario) idleOnOneNode() (all []idleSetting) {
	add := func(setting string, changed func(Cache) bool) {
		all = append(all, s.idleInSystems(setting, "it needs more than one of cache.nodes", func(system System) bool {
			return changed(system.Cache) && faults.MostNodes(system.Cache.Nodes, s.Faults) == 1
		})...)
	}
	add("cache.sharding", func(c Cache) bool { return c.Sharding != c.usualSharding() })
	add("cache.full_coverage", func(c Cache) bool { return !c.FullCoverage })
	add("cache.node_timeout", func(c Cache) bool { return c.NodeTimeout != defaultCache.NodeTimeout })
	return all
}

package scenario

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

const maxConnections = 1_000_000

// readSystem returns the scenario's system with a strategy's own changes.
func (r *reader) readSystem(s *Scenario, root, own *yaml.Node, path string) System {
	system := s.System
	v := reflect.ValueOf(&system).Elem()
	preferOverride(lookup(own, "db"), "connections", "capacity")
	for _, f := range fieldsOf(v.Type()) {
		changes, inherited := lookup(own, f.name), lookup(root, f.name)
		if null(changes) {
			continue
		}
		if f.name == "db" && !null(inherited) && (lookup(changes, "connections") != nil || lookup(changes, "capacity") != nil) {
			inherited = without(inherited, "connections", "capacity")
		}
		block, at := v.FieldByIndex(f.index), join(path, f.name)
		block.SetZero()
		r.decode(merge(inherited, changes), block, f, at)
		for _, e := range fieldsOf(f.typ) {
			if lookup(changes, e.name) == nil {
				delete(r.given, join(at, e.name))
			}
		}
	}
	s.defaultStart(&system.Cache, path)
	if db := &system.DB; db.Capacity != nil && r.sound("db", join(path, "db")) {
		connections := float64(*db.Capacity) * db.Read.Mean() / float64(time.Second)
		if db.Connections = int(math.Round(min(connections, maxConnections))); connections < 0.5 || connections > maxConnections {
			r.fail(s.source(path, "db.capacity"), "capacity: with these read times it means %.3g connections; expected 1 to %d", connections, maxConnections)
		}
	}
	return system
}

// source returns the node that gives a strategy a setting of its system, or nil for a default.
func (s *Scenario) source(strategyPath, setting string) *yaml.Node {
	if own := s.given[join(strategyPath, setting)]; own != nil {
		return own
	}
	return s.given[setting]
}

// dependency is a setting that has an effect only when another one allows it.
type dependency struct {
	setting, needs, hint string
	met                  func(System) bool
}

func cacheHasReplicas(s System) bool { return s.Cache.Replicas > 0 }
func dbHasReplicas(s System) bool    { return s.DB.Replicas > 0 }

var dependencies = []dependency{
	{"app.backoff", "app.retries", "it needs app.retries above 0", func(s System) bool { return s.App.Retries > 0 }},
	{"app.cancel_writes", "app.timeout", "it needs an app.timeout", func(s System) bool { return !s.App.CancelWrites || s.App.Timeout < units.Never }},
	{"cache.eviction", "cache.capacity", "it needs a cache.capacity", func(s System) bool { return s.Cache.Eviction == "lru" || s.Cache.Capacity.Limited() }},
	{"cache.gutter_ttl", "cache.when_down", "it needs cache.when_down: gutter", func(s System) bool { return s.Cache.WhenDown == "gutter" }},
	{"cache.replication_lag", "cache.replicas", "it needs cache.replicas", cacheHasReplicas},
	{"cache.failover", "cache.replicas", "it needs cache.replicas", cacheHasReplicas},
	{"cache.read_from", "cache.replicas", "it needs cache.replicas", func(s System) bool { return s.Cache.ReadFrom == "primary" || cacheHasReplicas(s) }},
	{"db.replica_lag", "db.replicas", "it needs db.replicas", dbHasReplicas},
	{"db.primary_after_write", "db.replicas", "it needs db.replicas", func(s System) bool { return s.DB.PrimaryAfterWrite == 0 || dbHasReplicas(s) }},
	{"db.connections", "db.capacity", "db.capacity sets it too; give one of the two", func(s System) bool { return s.DB.Capacity == nil }},
}

// idle reports whether the setting, as given at the top of the file or in the strategy at path,
// has an effect on no strategy.
func (s *Scenario) idle(d dependency, path string) bool {
	return !slices.ContainsFunc(s.Strategies, func(strategy Strategy) bool {
		return (path == "" || path == strategy.path) && d.met(strategy.System)
	})
}

func (r *reader) checkSystems(s *Scenario) {
	if !r.sound(append([]string{"data", "duration"}, systemBlocks...)...) || len(s.Strategies) == 0 || !r.checkLength("faults", len(s.Faults), maxItems) {
		return
	}
	r.checkDependencies(s, "")
	misfits := map[misfit][]string{}
	for _, strategy := range s.Strategies {
		if !r.sound(strategy.path) {
			continue
		}
		r.checkDependencies(s, strategy.path)
		r.checkCache(s, strategy)
		for _, m := range r.misfits(s, strategy.System) {
			misfits[m] = append(misfits[m], strategy.Name)
		}
	}
	for m, names := range misfits {
		suffix := ""
		if len(names) < len(s.Strategies) {
			suffix = fmt.Sprintf(" (in strategy %s)", strings.Join(names[:min(len(names), 3)], ", "))
		}
		r.blame(m.path, m.err, suffix)
	}
}

func (r *reader) checkDependencies(s *Scenario, path string) {
	if path == "" && !r.sound("strategies") {
		return
	}
	for _, d := range dependencies {
		// An override that switches a feature off, as a sweep does, takes the feature's settings with it.
		node := r.given[join(path, d.setting)]
		if node != nil && s.idle(d, path) && (overridden(node) || !overridden(s.source(path, d.needs))) && !s.replacedByAll(d, path) {
			r.fail(node, "%s would have no effect: %s", d.setting, d.hint)
		}
	}
}

// replacedByAll reports whether db.connections at the top is idle only because of the strategies' own db.capacity.
func (s *Scenario) replacedByAll(d dependency, path string) bool {
	return path == "" && d.setting == "db.connections" && s.DB.Capacity == nil
}

func (r *reader) checkCache(s *Scenario, strategy Strategy) {
	if !strategy.Caches() {
		if node := r.given[join(strategy.path, "cache")]; node != nil {
			r.fail(node, "cache would have no effect: %s caches nothing", strategy.Pattern)
		}
		return
	}
	r.checkStart(s, strategy)
	cache, rows := strategy.System.Cache, int64(0)
	for _, data := range s.Data {
		rows += int64(data.Keys)
	}
	if cache.Start == "preloaded" && !cache.Capacity.Limited() && rows > strategies.MaxHeldRows {
		r.fail(s.source(strategy.path, "cache.start"), "start: an unlimited cache would be preloaded with %d rows, and the limit is 50 million; give it a capacity", rows)
	}
	if nodes := faults.MostNodes(cache.Nodes, s.Faults); cache.Capacity.Limited() && int64(cache.Capacity.Entries)+int64(cache.Capacity.Bytes) < int64(nodes) {
		r.fail(s.source(strategy.path, "cache.capacity"), "capacity: %v is for the whole cluster, which leaves nothing for some of its %d nodes", cache.Capacity, nodes)
	}
}

// misfit is a way in which a fault does not fit a system.
type misfit struct {
	path string
	err  error
}

func (r *reader) misfits(s *Scenario, system System) []misfit {
	shape := faults.Shape{
		Nodes: faults.MostNodes(system.Cache.Nodes, s.Faults), Racks: system.Cache.Racks, CacheReplicas: system.Cache.Replicas,
		DBReplicas: system.DB.Replicas, Instances: system.App.Instances, Data: s.DataNames(),
	}
	var all []misfit
	for i, fault := range s.Faults {
		if path := join("faults", i); r.sound(path) {
			for _, err := range flatten(fault.CheckAgainst(shape, s.Duration)) {
				all = append(all, misfit{path, err})
			}
		}
	}
	return all
}

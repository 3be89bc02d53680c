package scenario

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/strategies"
)

// readSystem returns the scenario's system with a strategy's own changes.
func (r *reader) readSystem(s *Scenario, root, own *yaml.Node, path string) System {
	system := s.System
	v := reflect.ValueOf(&system).Elem()
	for _, f := range fieldsOf(v.Type()) {
		changes, inherited := lookup(own, f.name), lookup(root, f.name)
		if null(changes) {
			continue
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
	r.applyServerDefaults(s, &system.Cache, path)
	r.sizeDatabase(s, &system.DB, path)
	return system
}

// source returns the node that gives a strategy a setting of its system, or nil for a default.
func (s *Scenario) source(strategyPath, setting string) *yaml.Node {
	if own := s.given[join(strategyPath, setting)]; own != nil {
		return own
	}
	return s.given[setting]
}

func (r *reader) checkSystems(s *Scenario) {
	if !r.valid(append([]string{"data", "duration", "regions"}, systemBlocks...)...) || len(s.Strategies) == 0 || !r.checkLength("faults", len(s.Faults), maxItems) {
		return
	}
	r.checkDependencies(s, "")
	for _, region := range s.Regions {
		r.checkDependencies(s, region.path)
	}
	misfits := map[misfit][]string{}
	for _, strategy := range s.Strategies {
		if !r.valid(strategy.path) {
			continue
		}
		r.checkDependencies(s, strategy.path)
		r.checkCache(s, strategy)
		for _, m := range r.misfits(s, strategy) {
			if !slices.Contains(misfits[m], strategy.Name) {
				misfits[m] = append(misfits[m], strategy.Name)
			}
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

func (r *reader) checkCache(s *Scenario, strategy Strategy) {
	if !strategy.Caches() {
		if node := r.given[join(strategy.path, "cache")]; node != nil {
			r.fail(node, "cache would have no effect: %s caches nothing", strategy.Pattern)
		}
		return
	}
	for _, region := range strategy.Regions {
		r.checkCache(s, Strategy{System: region.System, path: region.path, caches: strategy.caches})
	}
	if strategy.Regions != nil {
		return
	}
	r.checkStart(s, strategy)
	r.checkServer(s, strategy)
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

// misfits checks the faults against a strategy's system. A fault that names a region must fit that region. Any other
// must fit at least one region.
func (r *reader) misfits(s *Scenario, strategy Strategy) (all []misfit) {
	for i, fault := range s.Faults {
		path := join("faults", i)
		if !r.valid(path) {
			continue
		}
		var problems []error
		for region, system := range strategy.Systems() {
			if fault.Region == "" || region == slices.Index(s.RegionNames(), fault.Region) {
				problems = append(problems, fault.CheckAgainst(s.shapeOf(system, region > 0), s.Duration))
			}
		}
		if len(problems) > 0 && !slices.Contains(problems, nil) {
			for _, err := range flatten(problems[0]) {
				all = append(all, misfit{path, err})
			}
		}
	}
	return all
}

func (s *Scenario) shapeOf(system System, far bool) faults.Shape {
	var derived []string
	for _, data := range s.Data {
		if data.Derived() {
			derived = append(derived, data.Name)
		}
	}
	return faults.Shape{
		Nodes: faults.MostNodes(system.Cache.Nodes, s.Faults), Racks: system.Cache.Racks, CacheReplicas: system.Cache.Replicas,
		DBReplicas: system.DB.Replicas, Instances: system.App.Instances, Data: s.DataNames(), Derived: derived, Far: far,
	}
}

package live

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

// Every run inserts all rows, and each ristretto takes goroutines and a buffer.
const (
	mostRows      = 10_000_000
	mostRowBytes  = units.Bytes(2 << 30)
	mostInstances = 256
)

// refusals lists what cannot be honoured, each once.
type refusals []string

func (r *refusals) add(when bool, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); when && !slices.Contains(*r, text) {
		*r = append(*r, text)
	}
}

// Check names all that a scenario asks for and these stores cannot do. It contacts nothing.
func (s Stores) Check(sc *scenario.Scenario) error {
	var r refusals
	r.add(len(sc.Vary) > 0, "vary: live runs one setting at a time; choose it with --set")
	r.add(sc.Regions != nil, "regions: live uses one cache and one database server")
	r.data(sc)
	for _, fault := range sc.Faults {
		r.add(fault.Kind == "cache-resize", "fault cache-resize: it would have to reshard the server")
		own := fault.Kind == "cache-slow" && s.redis != nil || fault.Kind == "db-slow" && s.db != nil
		r.add(own && fault.SpeedsUp(), "fault %s: a factor below 1 cannot speed up a real server", fault.Kind)
	}
	for _, strategy := range sc.Strategies {
		r.system(strategy.System, s)
		for i, spec := range strategy.Specs {
			plan, err := assembly.Build(spec, scenario.Setting(sc.Data, i, sc.Workload, strategy.System, strategy.Regions, sc.Faults))
			if err != nil {
				return err
			}
			r.parts(strategy, spec, plan, s)
		}
	}
	if r != nil {
		return fmt.Errorf("this cannot be done live:\n  %s", strings.Join(r, "\n  "))
	}
	return nil
}

// hasLastingEntries reports whether a checked scenario has a strategy without a TTL.
func hasLastingEntries(sc *scenario.Scenario) bool {
	for _, strategy := range sc.Strategies {
		for i, spec := range strategy.Specs {
			plan, err := assembly.Build(spec, scenario.Setting(sc.Data, i, sc.Workload, strategy.System, strategy.Regions, sc.Faults))
			if err == nil && plan.Caches && lifetime(plan.TTL) == 0 {
				return true
			}
		}
	}
	return false
}

func (r *refusals) data(sc *scenario.Scenario) {
	var count, bytes float64
	for _, data := range sc.Data {
		if !data.Derived() {
			count += float64(data.Keys)
			bytes += float64(data.Keys) * data.ValueSize.Mean()
		}
		r.add(data.ValueSize.Inverse()(0.9999) > largestValue, "data.value_size: values must stay within %v", units.Bytes(largestValue))
	}
	r.add(count > mostRows || bytes > float64(mostRowBytes), "data.keys: every run would insert %v rows of %v in all, and the limits are %v and %v",
		units.Count(count), mebibytes(bytes), units.Count(mostRows), mostRowBytes)
}

func (r *refusals) system(system scenario.System, s Stores) {
	c, db := system.Cache, system.DB
	r.add(c.Memcached(), "cache.server: live speaks to Redis only, and Memcached is only simulated")
	r.add(c.Pool < units.Unlimited, "cache.pool: live keeps its own connections to the server")
	r.add(c.ConnectCPU != nil && c.Pooled, "cache.connect_cpu: live opens no connection after a timeout")
	r.add(c.Expiry != "active", "cache.expiry: Redis expires entries actively")
	r.add(c.Replicas > 0, "cache.replicas: live uses primaries only")
	r.add(c.Persistence != scenario.Persistence{}, "cache.persistence: no server is stopped, so none returns from its disk")
	r.add(!c.Pooled && s.redis != nil, "cache.pooled: connections to a real server are always kept")
	r.add(db.Replicas > 0, "db.replicas: live uses one database server")
	r.add(!db.RowLocks && s.db != nil, "db.row_locks: a real database always locks its rows")
}

func (r *refusals) parts(strategy scenario.Strategy, spec assembly.Spec, plan *assembly.Plan, s Stores) {
	name := strategy.Name
	r.add(plan.Idle < units.Never, "idle, in strategy %q: a Redis key has one expiry", name)
	for _, use := range spec.Defences {
		r.add(use.Name == "granularity", "granularity, in strategy %q: entries of several rows are only simulated", name)
		r.add(use.Name == "hold_off", "hold_off, in strategy %q: tombstones are only simulated", name)
	}
	for i, store := range plan.Stores[1:] {
		isDisk := slices.ContainsFunc(plan.Stores, func(tier strategies.StoreSpec) bool { return int(tier.Disk) == i+1 })
		r.add(store.Kind == strategies.Server && store.Latency != nil && s.redis != nil, "the latency of the cache server %q, in strategy %q: a real Redis keeps its own", store.Name, name)
		r.add(store.Disk != 0, "the disk of %q, in strategy %q: a live tier is in memory only", store.Name, name)
		r.add(store.Eviction != "" && !isDisk, "the eviction of %q, in strategy %q: a real cache evicts by its own policy", store.Name, name)
		r.add(store.Kind == strategies.Tier && strategy.System.App.Instances > mostInstances, "app.instances: at most %d can have a local tier", mostInstances)
	}
}

package scenario

import (
	"slices"

	"github.com/cachedrill/cachedrill/units"
)

// dependency is a setting of the system that has an effect only when another one allows it.
type dependency struct {
	setting, needs, hint string
	met                  func(System) bool
}

func cacheHasReplicas(s System) bool { return s.Cache.Replicas > 0 }
func dbHasReplicas(s System) bool    { return s.DB.Replicas > 0 }

var dependencies = append([]dependency{
	{"app.backoff", "app.retries", "it needs app.retries above 0", func(s System) bool { return s.App.Retries > 0 }},
	{"app.retry_budget", "app.retries", "it needs app.retries above 0", func(s System) bool { return s.App.Retries > 0 }},
	{"app.cancel_writes", "app.timeout", "it needs an app.timeout", func(s System) bool { return !s.App.CancelWrites || s.App.Timeout < units.Never }},
	{"cache.eviction", "cache.capacity", "it needs a cache.capacity", func(s System) bool { return s.Cache.Eviction == "lru" || s.Cache.Capacity.Limited() }},
	{"cache.gutter_ttl", "cache.when_down", "it needs cache.when_down: gutter", func(s System) bool { return s.Cache.WhenDown == "gutter" }},
	{"cache.replication_lag", "cache.replicas", "it needs cache.replicas", cacheHasReplicas},
	{"cache.failover", "cache.replicas", "it needs cache.replicas", cacheHasReplicas},
	{"cache.read_from", "cache.replicas", "it needs cache.replicas", func(s System) bool { return s.Cache.ReadFrom == "primary" || cacheHasReplicas(s) }},
	{"db.read_from", "db.replicas", "it needs db.replicas", func(s System) bool { return s.DB.ReadFrom == "replica" || dbHasReplicas(s) }},
	{"db.per_waiter", "db.row_locks", "it needs db.row_locks", func(s System) bool { return s.DB.RowLocks }},
	{"db.replica_lag", "db.replicas", "it needs db.replicas", dbHasReplicas},
	{"db.primary_after_write", "db.replicas", "it needs db.replicas", func(s System) bool { return s.DB.PrimaryAfterWrite == 0 || dbHasReplicas(s) }},
}, serverDependencies...)

// idle reports whether the setting, as given at the top of the file or in the strategy or region at path,
// has an effect on no strategy.
func (s *Scenario) idle(d dependency, path string) bool {
	region := slices.IndexFunc(s.Regions, func(r Region) bool { return r.path == path })
	return !slices.ContainsFunc(s.Strategies, func(strategy Strategy) bool {
		if region >= 0 {
			return d.met(strategy.Regions[region].System)
		}
		return (path == "" || path == strategy.path) && slices.ContainsFunc(strategy.Systems(), d.met)
	})
}

func (r *reader) checkDependencies(s *Scenario, path string) {
	if path == "" && !r.valid("strategies") {
		return
	}
	for _, d := range dependencies {
		// An override that switches a feature off, as a sweep does, takes the feature's settings with it.
		node := r.given[join(path, d.setting)]
		if node != nil && s.idle(d, path) && (overridden(node) || !overridden(s.source(path, d.needs))) {
			r.fail(node, "%s would have no effect: %s", d.setting, d.hint)
		}
	}
}

package sim

// This file gathers what a warm start is planned from.

import (
	"context"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
	"github.com/cachedrill/cachedrill/sim/warm"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// newProbe returns a small system of its own to try the strategy on.
func newProbe(ctx context.Context, config Config) (*System, error) {
	config = config.trial()
	config.Faults, config.exact = nil, true
	cache, app := &config.System.Cache, &config.System.App
	cache.Capacity, cache.Replicas, cache.Nodes, cache.WhenDown = units.Capacity{}, 0, 1, "miss"
	app.Instances, config.System.DB.Replicas = min(app.Instances, 2), 0
	app.Timeout = never // a slow handler still shows what it stores
	s, err := newSystem(ctx, config, 0)
	if err == nil {
		s.startClock(-never / 4) // before 0s, where no take finds its stock gone
	}
	return s, err
}

// planStart returns the plan of a run's warm start.
func planStart(ctx context.Context, config Config) (*warm.Plan, error) {
	cache := config.System.Cache
	p, err := newProbe(ctx, config)
	if err != nil {
		return nil, err
	}
	service := warm.Service{
		Population: p.Population, Faults: faults.Summarise(config.Faults), Instances: config.System.App.Instances,
		Capacity: cache.Capacity, Nodes: cache.Nodes, LazyExpiry: cache.Expiry == "lazy",
		Warmup: config.Warmup, Duration: config.Duration, Requests: config.measuredRequests(), MostRequests: config.mostPast(), AlwaysDraw: config.alwaysDraw,
	}
	if service.Policy, _ = evict.Lookup(cache.Eviction); cache.Memcached() {
		service.Policy, service.MovesPages = warm.Slabs, cache.SlabAutomove
	}
	for i, k := range p.App.Kinds {
		spec := config.Strategy[i]
		d := warm.Data{Index: i, Keys: uint64(config.Data[i].Keys), Parts: []string{spec.Pattern.Name}, Traffic: p.Population.Traffic(i)}
		for _, defence := range spec.Defences {
			d.Parts = append(d.Parts, defence.Name)
		}
		for _, flow := range service.Faults.RogueWrites {
			if workload.IndexOf(config.Data, flow.Data) == i {
				d.Rogue = append(d.Rogue, flow)
			}
		}
		if d.Requests > 0 || k.IsShown() || config.Data[i].Derived() {
			d.Behaviour = warm.Probe(p.Site, k, d.Traffic)
			d.Race += longestLag(config.System, config.Data[i], service.Faults, d.Follows)
			d.ReadBack = readBackDelay(config, i)
		}
		service.Data = append(service.Data, d)
	}
	plan := warm.NewPlan(service, p.Engine.Source("history"))
	if config.briefStart {
		plan = plan.Brief()
	}
	return plan, nil
}

// longestLag is about the longest that a write can race with a read, beyond what its handler waits.
func longestLag(system scenario.System, data workload.Data, standing faults.Summary, followsChanges bool) time.Duration {
	rare := func(latency scenario.Latency) time.Duration {
		sampler := random.NewSampler(latency)
		return time.Duration(sampler.Quantile(0.999))
	}
	db := system.DB.For(data)
	// A read gives up when its client does, however slow the stores are.
	stores := float64(rare(db.Read)+rare(db.Write))*standing.DBSlow + float64(rare(system.Cache.Latency))*standing.CacheSlow
	lag := time.Duration(min(2*stores, float64(min(4*min(system.App.Timeout, longestRace), longestRace))))
	if db.Replicas > 0 {
		lag += rare(db.ReplicaLag) + standing.ReplicaLag
	}
	if followsChanges {
		lag += rare(db.ChangeLag) + standing.ChangeLag
	}
	return lag
}

const longestRace = time.Minute

func readBackDelay(config Config, data int) (longest time.Duration) {
	for _, s := range config.Streams {
		if s.ReadBack.Share > 0 && workload.IndexOf(config.Data, s.Data) == data {
			longest = max(longest, s.ReadBack.After)
		}
	}
	return longest + time.Duration(config.System.DB.For(config.Data[data]).Write.Mean()+2*config.System.Cache.Latency.Mean())
}

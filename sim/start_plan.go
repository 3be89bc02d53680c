package sim

// This file gathers what a warm start is planned from.

import (
	"context"
	"slices"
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
	config.Faults, config.exact, config.alone = nil, true, true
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
	p, err := newProbe(ctx, config)
	if err != nil {
		return nil, err
	}
	data := probeData(p, config)
	var plans []*warm.Plan
	for _, region := range config.regions() {
		plans = append(plans, warm.NewPlan(describeRegion(config, region, p.Population, data), p.Engine.Source("history")))
	}
	plan := warm.Join(plans)
	if config.briefStart {
		return plan.Brief(), nil
	}
	return plan, nil
}

// probeData returns each kind's traffic in all regions together, and what its strategy does with it.
func probeData(p *System, config Config) (all []warm.Data) {
	standing := faults.Summarise(config.Faults)
	for i, k := range p.App.Kinds {
		spec := config.Strategy[i]
		d := warm.Data{Index: i, Keys: uint64(config.Data[i].Keys), Parts: []string{spec.Pattern.Name}, Traffic: p.Population.Traffic(i)}
		for _, defence := range spec.Defences {
			d.Parts = append(d.Parts, defence.Name)
		}
		if k.Remote == "replicated" {
			d.Parts = append(d.Parts, warm.Replicated)
		}
		for _, flow := range standing.RogueWrites {
			if workload.IndexOf(config.Data, flow.Data) == i {
				d.Rogue = append(d.Rogue, flow)
			}
		}
		if d.Requests > 0 || k.IsShown() || config.Data[i].Derived() {
			d.Behaviour = warm.Probe(p.Site, k, d.Traffic)
			var lag time.Duration
			for _, region := range config.regions() {
				lag = max(lag, longestLag(region.System, config.Data[i], standing, d.Follows)+2*region.OneWay())
			}
			d.Race += lag
			d.ReadBack, d.ReadBackStream = readBackDelay(config, i)
		}
		if config.Regions != nil && k.Remote == "none" {
			d.OnWrite = warm.Keeps // as the writes of other regions do
		}
		all = append(all, d)
	}
	return all
}

// describeRegion returns what one region's plan is made from.
func describeRegion(config Config, region scenario.Region, population *workload.Population, data []warm.Data) warm.Service {
	cache := region.System.Cache
	service := warm.Service{
		Population: population, Data: slices.Clone(data), Faults: faults.Summarise(config.Faults), Instances: region.System.App.Instances,
		Capacity: cache.Capacity, Nodes: cache.Nodes, EvenNodes: cache.Nodes == 1 || cache.Sharding == "slots" || cache.Sharding == "modulo", LazyExpiry: cache.Expiry == "lazy", OneOfSeveral: config.Regions != nil,
		Warmup: config.Warmup, Duration: config.Duration, Requests: config.measuredRequests(), MostRequests: config.mostPast(), AlwaysDraw: config.alwaysDraw, ReplaysAll: config.replaysAll,
	}
	if cache.Replicas > 0 {
		service.ReadsReplicas, service.MayFailOver = cache.ReadFrom != "primary", cache.Failover < never && len(config.Faults) > 0
	}
	if service.Policy, _ = evict.Lookup(cache.Eviction); cache.Memcached() {
		service.Policy, service.MovesPages = warm.Slabs, cache.SlabAutomove
	}
	for i := 0; service.OneOfSeveral && i < len(data); i++ {
		service.Data[i].Traffic = population.TrafficIn(i, region.ShareOf)
	}
	return service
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

// readBackDelay returns the mean time from the start of a write to its read-back, for the stream that waits longest.
func readBackDelay(config Config, data int) (longest time.Duration, stream uint16) {
	for i, s := range config.Streams {
		if s.ReadBack.Share > 0 && workload.IndexOf(config.Data, s.Data) == data && s.ReadBack.After >= longest {
			longest, stream = s.ReadBack.After, uint16(i)
		}
	}
	return longest + time.Duration(config.System.DB.For(config.Data[data]).Write.Mean()+2*config.System.Cache.Latency.Mean()), stream
}

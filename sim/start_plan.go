package sim

// This file gathers what a warm start is planned from.

import (
	"context"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/sim/evict"
	"github.com/cachedrill/cachedrill/sim/warm"
)

// planStart returns the plan of a run's warm start, or nil if it has none.
func planStart(ctx context.Context, config Config) (*warm.Plan, error) {
	cache := config.System.Cache
	if cache.Start != "warm" {
		return nil, nil
	}
	p, err := newProber(ctx, config)
	if err != nil {
		return nil, err
	}
	service := warm.Service{
		Population: p.population, Faults: faults.Summarise(config.Faults), Instances: config.System.App.Instances,
		Capacity: cache.Capacity, Nodes: cache.Nodes, LazyExpiry: cache.Expiry == "lazy",
		Warmup: config.Warmup, Duration: config.Duration, Requests: config.measuredRequests(), MostRequests: config.mostPast(), AlwaysDraw: config.alwaysDraw,
	}
	service.Policy, _ = evict.Lookup(cache.Eviction)
	for i, k := range p.kinds {
		spec := config.Strategy[i]
		d := warm.Data{Index: i, Keys: uint64(config.Data[i].Keys), Parts: []string{spec.Pattern.Name}, Traffic: p.population.Traffic(i)}
		for _, defence := range spec.Defences {
			d.Parts = append(d.Parts, defence.Name)
		}
		for _, flow := range service.Faults.RogueWrites {
			if p.dataIndex(flow.Data) == i {
				d.Rogue = append(d.Rogue, flow)
			}
		}
		if d.Requests > 0 {
			d.Behaviour = p.probe(k, d.Traffic)
			d.Race += longestLag(config.System, service.Faults, d.Follows)
			d.ReadBack = p.readBackDelay(k)
		}
		service.Data = append(service.Data, d)
	}
	plan := warm.NewPlan(service, p.source("history"))
	if config.briefStart {
		plan = plan.Brief()
	}
	return plan, nil
}

func (c Config) measuredRequests() (requests float64) {
	for _, s := range c.Streams {
		requests += s.Requests(0, c.Duration)
	}
	return requests
}

// longestLag is about the longest that a write can race with a read, beyond what its handler waits.
func longestLag(system scenario.System, standing faults.Summary, followsChanges bool) time.Duration {
	rare := func(latency scenario.Latency) time.Duration {
		sampler := random.NewSampler(latency)
		return time.Duration(sampler.Quantile(0.999))
	}
	db := system.DB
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

func (w *world) readBackDelay(k *kind) (longest time.Duration) {
	for _, s := range w.Streams {
		if s.ReadBack.Share > 0 && w.dataIndex(s.Data) == k.index {
			longest = max(longest, s.ReadBack.After)
		}
	}
	return longest + time.Duration(w.System.DB.Write.Mean()+2*w.cache.Latency.Mean())
}

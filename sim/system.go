package sim

// This file builds a system from its parts.

import (
	"context"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/oracle"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/sim/app"
	"github.com/cachedrill/cachedrill/sim/cache"
	"github.com/cachedrill/cachedrill/sim/db"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/sim/queue"
	"github.com/cachedrill/cachedrill/sim/store"
	"github.com/cachedrill/cachedrill/sim/warm"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

const never = units.Never

// System is the parts of one run. No part knows it.
type System struct {
	warm.Site // of the first region
	Generator *workload.Generator

	config   Config
	past     time.Duration // how long before 0s the full traffic begins
	oracle   *oracle.Oracle
	regions  []*region
	faults   *injector
	progress progress
	warnings []string
	sampled  time.Duration
}

// region is the parts that each region has for itself.
type region struct {
	warm.Site
	servers    *db.Region
	queue      *queue.Queue
	conditions faults.Conditions
}

// newSystem builds a run whose full traffic begins so long before 0s.
func newSystem(ctx context.Context, config Config, past time.Duration) (*System, error) {
	e := engine.New(ctx, config.Seed)
	if e.Reference = config.reference; config.checksummed {
		e.Checksum = new(uint64)
	}
	population, meter := config.population(), measure.NewMeter(config.Duration, measuredStreams(config), config.Scopes)
	s := &System{config: config, past: past, oracle: oracle.New(meter, &e.Now, population.Row, config.keys())}
	s.oracle.KeepsAllChanges = config.reference || config.Play != nil || config.System.DB.Replicas > 0 || config.Regions != nil || config.hasOwnPattern()
	s.Site = warm.Site{
		Engine: e, Meter: meter, Population: population, Data: config.Data, Streams: config.Streams,
		DB: db.New(e, s.oracle, config.System.DB, db.NewRows(population, config.keys())), Tap: &history.Tap{Observe: config.Observe, Watch: config.Watch},
	}
	var apps []*app.App
	for _, described := range config.regions() {
		r, err := s.addRegion(described)
		if err != nil {
			return nil, err
		}
		apps = append(apps, r.App)
	}
	service := app.NewService(apps, s.DB)
	for _, r := range s.regions {
		r.Service = service
	}
	s.Site, s.faults = s.regions[0].Site, newInjector(config, past, s.regions)
	return s, nil
}

func (s *System) addRegion(described scenario.Region) (*region, error) {
	config, system, index := s.config, described.System, len(s.regions)
	r := &region{Site: s.Site}
	injected := slices.DeleteFunc(slices.Clone(config.Faults), func(f faults.Fault) bool { return !f.Strikes(described.Name, index > 0) })
	plans, err := s.buildStrategies(system, injected)
	if err != nil {
		return nil, err
	}
	stores := &store.Common{Engine: s.Engine, Oracle: s.oracle, Tap: s.Tap, Region: index, RegionName: described.Name}
	for _, plan := range plans {
		stores.Rules = append(stores.Rules, store.Rules{Idle: plan.Idle, SkipsOutdated: plan.SkipsOutdated, ChecksTags: plan.Steps.Find != nil})
	}
	r.Region, r.Cache = described.Name, cache.New(stores, system.Cache, config.keys(), injected, &r.conditions.CacheSize)
	r.servers, r.queue = s.DB.AddRegion(described, &r.conditions), queue.New(s.Engine, described, &r.conditions)
	r.App = app.New(app.Config{
		App: system.App, Share: float64(*described.Share), Conditions: &r.conditions,
		Duration: config.Duration, Data: config.Data, Streams: config.Streams, Plans: plans, Population: s.Population, Paced: config.Play != nil,
		Exact: config.exact || config.reference || config.Play != nil || faults.TouchesInstances(config.Faults) ||
			min(system.App.Workers, system.Cache.Pool) < units.Unlimited || system.App.RetryBudget != nil,
	}, stores, s.Meter, r.Cache, r.servers, r.queue)
	s.regions = append(s.regions, r)
	return r, nil
}

func (s *System) buildStrategies(system scenario.System, injected []faults.Fault) (plans []*assembly.Plan, err error) {
	config, population := s.config, s.Population
	for i := range config.Data {
		setting := scenario.Setting(config.Data, i, config.Streams, system, config.Regions, injected)
		setting.Replicas = setting.Replicas || config.alone // a probe has none, whatever the scenario has
		setting.Popular = func(rank uint64) strategies.Key { return population.Key(i, rank) }
		setting.Rank = population.Rank
		if view := setting.Pages; view != nil {
			pages := population.Pages()
			view.Rows, view.Position = pages.Rows, pages.Position
			view.Showing = func(row strategies.Key) (int, func(int) strategies.Key) { return pages.Showing(i, row) }
		}
		if s.past > 0 { // working out the traffic takes time, and a probe or a cold start has no past
			setting.Inserted = int64(population.Traffic(i).Growth * s.past.Seconds())
		}
		plan, err := assembly.Build(config.Strategy[i], setting)
		if err != nil {
			return nil, err
		}
		plans = append(plans, plan)
	}
	return plans, nil
}

// measuredStreams lists, for each region, the scenario's streams and then the background work on each kind of data.
func measuredStreams(config Config) (streams []measure.Stream) {
	for region := range config.regions() {
		for _, s := range config.Streams {
			streams = append(streams, measure.Stream{Data: workload.IndexOf(config.Data, s.Data), Region: region, Hostile: s.Hostile()})
		}
		for i := range config.Data {
			streams = append(streams, measure.Stream{Data: i, Region: region})
		}
	}
	return streams
}

func (s *System) sites() []warm.Site {
	sites := make([]warm.Site, len(s.regions))
	for i, r := range s.regions {
		sites[i] = r.Site
	}
	return sites
}

// startClock sets the time at which the simulation begins.
func (s *System) startClock(at time.Duration) {
	rate := 1.0
	for _, stream := range s.Streams {
		rate += stream.PeakRate()
	}
	const eventsPerRequest = 2
	s.Engine.Start(at, time.Duration(float64(time.Second)/(eventsPerRequest*rate)))
}

// Warn adds a sentence that a reader of the results must know.
func (s *System) Warn(warning string) { s.warnings = append(s.warnings, warning) }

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
	warm.Site
	Generator *workload.Generator

	config   Config
	past     time.Duration // how long before 0s the full traffic begins
	oracle   *oracle.Oracle
	queue    *queue.Queue
	faults   *injector
	progress progress
	warnings []string
	sampled  time.Duration
}

// newSystem builds a run whose full traffic begins so long before 0s.
func newSystem(ctx context.Context, config Config, past time.Duration) (*System, error) {
	e := engine.New(ctx, config.Seed)
	if e.Reference = config.reference; config.checksummed {
		e.Checksum = new(uint64)
	}
	population := config.population()
	plans, err := buildStrategies(config, population, past)
	if err != nil {
		return nil, err
	}
	keys := make([]uint64, len(config.Data))
	for i, data := range config.Data {
		keys[i] = uint64(data.Keys)
	}
	meter := measure.NewMeter(config.Duration, measuredStreams(config), config.Scopes)
	stores := &store.Common{
		Engine: e, Oracle: oracle.New(meter, &e.Now, population.Row, slices.Clone(keys)),
		Tap: &history.Tap{Observe: config.Observe, Watch: config.Watch},
	}
	stores.Oracle.KeepsAllChanges = config.reference || config.Play != nil || config.System.DB.Replicas > 0 || config.hasOwnPattern()
	for _, plan := range plans {
		stores.Rules = append(stores.Rules, store.Rules{Idle: plan.Idle, SkipsOutdated: plan.SkipsOutdated, ChecksTags: plan.Steps.Find != nil})
	}
	conditions := &faults.Conditions{}
	cluster := cache.New(stores, config.System.Cache, keys, config.Faults, &conditions.CacheSize)
	database := db.New(e, stores.Oracle, config.System.DB, config.Data, db.NewRows(population, keys), conditions)
	jobs := queue.New(e, config.System, conditions)
	service := app.New(app.Config{
		App: config.System.App, Duration: config.Duration, Data: config.Data, Streams: config.Streams, Plans: plans, Population: population,
		Exact: config.exact || config.reference || config.Play != nil || faults.TouchesInstances(config.Faults) ||
			min(config.System.App.Workers, config.System.Cache.Pool) < units.Unlimited || config.System.App.RetryBudget != nil,
	}, stores, meter, cluster, database, jobs)

	site := warm.Site{Engine: e, App: service, Cache: cluster, DB: database, Meter: meter, Tap: stores.Tap, Population: population, Data: config.Data, Streams: config.Streams}
	return &System{Site: site, config: config, past: past, oracle: stores.Oracle, queue: jobs, faults: newInjector(config, past, site, conditions)}, nil
}

func buildStrategies(config Config, population *workload.Population, past time.Duration) (plans []*assembly.Plan, err error) {
	for i := range config.Data {
		setting := scenario.Setting(config.Data, i, config.Streams, config.System, config.Faults)
		setting.Popular = func(rank uint64) strategies.Key { return population.Key(i, rank) }
		setting.Rank = population.Rank
		if view := setting.Pages; view != nil {
			pages := population.Pages()
			view.Rows, view.Position = pages.Rows, pages.Position
			view.Showing = func(row strategies.Key) (int, func(int) strategies.Key) { return pages.Showing(i, row) }
		}
		if past > 0 { // working out the traffic takes time, and a probe or a cold start has no past
			setting.Inserted = int64(population.Traffic(i).Growth * past.Seconds())
		}
		plan, err := assembly.Build(config.Strategy[i], setting)
		if err != nil {
			return nil, err
		}
		plans = append(plans, plan)
	}
	return plans, nil
}

// measuredStreams lists the scenario's streams, and then the background work on each kind of data.
func measuredStreams(config Config) (streams []measure.Stream) {
	for _, s := range config.Streams {
		streams = append(streams, measure.Stream{Data: workload.IndexOf(config.Data, s.Data), Hostile: s.Hostile()})
	}
	for i := range config.Data {
		streams = append(streams, measure.Stream{Data: i})
	}
	return streams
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

// Package app is the service: its instances, the requests and jobs that run on them, and the tables in
// their memory. It runs a strategy's handlers, and carries their calls to the cache, the database and the queue.
package app

import (
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/oracle"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/app/bloom"
	"github.com/cachedrill/cachedrill/sim/app/stamped"
	"github.com/cachedrill/cachedrill/sim/cache"
	"github.com/cachedrill/cachedrill/sim/db"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/sim/queue"
	"github.com/cachedrill/cachedrill/sim/store"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

const never = units.Never

// Config is what one region of the service is made from.
type Config struct {
	scenario.App
	Share      float64 // of each stream that names no region
	Conditions *faults.Conditions
	Duration   time.Duration
	Data       []workload.Data
	Streams    []workload.Stream
	Plans      []*assembly.Plan // one for each kind of data
	Population *workload.Population
	// Exact gives every leg of every read an event of its own. The short cuts for reads need instances that
	// never stop, never run out of workers, and are never asked how many requests they hold.
	Exact bool
	// Paced says that real stores may stand behind the parts.
	Paced bool
}

// App is the service's instances in one region.
type App struct {
	service *Service
	engine  *engine.Engine
	meter   *measure.Meter
	oracle  *oracle.Oracle
	tap     *history.Tap
	stores  *store.Common
	cache   *cache.Cluster
	db      *db.Database
	queue   *queue.Queue
	config  Config

	servers     *db.Region
	firstStream int // of the region's, among the meter's

	// Operations counts the calls that handlers have made, a bulk one once for each key.
	Operations int64
	// Wall is the wall clock in a run that it paces. The simulated clock may lag it, and a client's wait does not.
	Wall time.Duration
	// History is set while a drawn history is replayed.
	History *History
	// Opened, if set, is told of each new table.
	Opened func(*Table)

	Kinds     []*Kind
	Tables    []*Table
	instances []*instance
	accepting []*instance
	lazy      []*Table // the tables that are tracked lazily

	observedReaders map[rows.Key][]*task // of the watched rows, where broadcasts need them

	relays          heldRelays
	pages           *workload.Pages // nil without a derived kind, as is the checker
	checker         *stamped.Checker
	tasks           taskPool
	retriers        retriers
	fillsByNode     [][]Fill // only room for StoreFills to sort in
	inFlight        int64    // attempts at requests that have not ended; a batch counts as its keys
	mostKeysPerRead int64
	waiting         []ref // requests for an instance that is restarting

	low                  []bool        // by stream: it has low priority
	requestRand, jobRand random.Source // the draws of what no handler started derive from these

	part       window // the region's part of the service's window
	lookups    flat.Pool[lookup]
	polls      flat.Pool[poll]
	polled     cache.Exchange // of the poll that is being served
	plainKinds uint64         // a bit for each kind of data whose reads may begin as lookups
	aheadUntil time.Duration  // a read may end ahead of the clock before this
	patience   time.Duration  // the shorter of the cache's timeout and the client's
	prefetcher prefetcher
	events     eventKinds
}

// Kind is one kind of data with the strategy that serves it.
type Kind struct {
	*assembly.Plan
	Index int
	// Servers has, by store id, the strategy's own cache servers. The shared cache, with id 0, is not among them.
	Servers []*cache.Node

	stream      uint16 // that its background work counts for
	keysPerRead int64  // that a read counts as against app.max_in_flight
	checksTags  bool   // it has a Steps.Find
	isShown     bool   // by the pages of a derived kind
	firstStore  int    // among the stores of all kinds
	isServer    [256]bool
	keepsDisk   bool       // some tier outlives a restart
	shared      []*Table   // by store id, for tables that all instances share
	lazy        []*Table   // those that are tracked lazily, and have no holders
	holders     []*holders // by store id; nil where there are none
	filters     map[*strategies.StoreSpec]*bloom.Family
}

// New builds one region's instances, and makes them the consumers of its queue. They run once they are part of a Service.
func New(config Config, stores *store.Common, meter *measure.Meter, cluster *cache.Cluster, servers *db.Region, jobs *queue.Queue) *App {
	e := stores.Engine
	a := &App{
		engine: e, meter: meter, oracle: stores.Oracle, tap: stores.Tap, stores: stores, cache: cluster, queue: jobs, config: config,
		servers: servers, firstStream: meter.InRegion(0, stores.Region),
		observedReaders: map[rows.Key][]*task{}, retriers: retriers{bySecond: map[time.Duration]int{}}, Wall: -never, mostKeysPerRead: 1, aheadUntil: -never, patience: min(config.Timeout, cluster.Config.Timeout),
		requestRand: e.Source("requests"), jobRand: e.Source("%s", stores.Named("jobs")),
	}
	for _, s := range config.Streams {
		a.low = append(a.low, s.Low())
	}
	storeCount := 0
	for i, plan := range config.Plans {
		a.Kinds = append(a.Kinds, a.newKind(i, plan, storeCount))
		if storeCount += len(plan.Stores); plan.PlainLookup && !plan.RouteReads {
			a.plainKinds |= 1 << i
		}
	}
	for index := range config.Instances {
		a.instances = append(a.instances, a.newInstance(index, storeCount))
	}
	a.listAccepting()
	a.registerEvents()
	jobs.Workers, a.pages = workers{a}, config.Population.Pages()
	return a
}

// tally returns the region's tally of a stream, for the present second.
func (a *App) tally(stream uint16) *measure.Tally { return a.meter.Tally(a.firstStream + int(stream)) }

func (a *App) newKind(index int, plan *assembly.Plan, firstStore int) *Kind {
	k := &Kind{
		Plan: plan, Index: index, keysPerRead: 1, checksTags: plan.Steps.Find != nil, stream: uint16(len(a.config.Streams) + index), firstStore: firstStore,
		Servers: make([]*cache.Node, len(plan.Stores)), shared: make([]*Table, len(plan.Stores)), holders: make([]*holders, len(plan.Stores)), filters: map[*strategies.StoreSpec]*bloom.Family{},
	}
	for id, spec := range plan.Stores {
		k.keepsDisk = k.keepsDisk || spec.Persistent
		if k.isServer[id] = spec.Kind == strategies.Server; id == 0 || !k.isServer[id] {
			continue
		}
		name := spec.Name
		if len(a.config.Plans) > 1 {
			name += " of " + a.config.Data[index].Name
		}
		k.Servers[id] = a.cache.AddServer(name, spec.Capacity, spec.Latency)
		if spec.Eviction != "" {
			k.Servers[id].Limit(spec.Capacity, evictionOf(&spec))
		}
	}
	return k
}

// EachStore visits the memory of every cache server, and every table.
func (a *App) EachStore(visit func(*store.Store)) {
	for _, n := range a.cache.Servers {
		visit(&n.Store)
	}
	for _, tb := range a.Tables {
		visit(&tb.Store)
	}
}

// Working reports whether any handler runs or any job waits.
func (a *App) Working() bool { return a.tasks.live()+a.retriers.Len() > 0 || a.queue.Busy() }

// InstanceCount returns how many instances there are.
func (a *App) InstanceCount() int { return len(a.instances) }

func (a *App) clientsWait() bool {
	if a.lookups.Len()+a.retriers.Len() > 0 {
		return true
	}
	for _, t := range a.tasks.all {
		if t.state != unused && !t.isJob && !t.detached && (t.attended || !t.attempted) {
			return true
		}
	}
	return false
}

// horizons returns the region's own.
func (a *App) horizons() oracle.Horizons {
	now := a.engine.Now
	h := oracle.Horizons{Commands: now, Values: min(now-a.cache.Config.Timeout, a.cache.OldestInFlight(), a.queue.OldestInFlight(), a.retriers.oldest())} // the first is for lookups
	for _, t := range a.tasks.all {
		if t.state == unused {
			continue
		}
		if h.Values = min(h.Values, t.since); t.detached {
			h.Commands = min(h.Commands, t.exchange.SentAt)
		}
	}
	if a.relays.Len() > 0 {
		h.Values = min(h.Values, a.relays.oldest)
	}
	return h
}

// Sample adds the most memory that an instance took since the last sample. Where a strategy has no shared cache, the
// instances' tiers are its cache, and count as that too.
func (a *App) Sample(s *measure.Sample) {
	for _, tb := range a.Tables {
		if tb.onlyCache {
			s.CacheBytes += tb.Bytes()
			s.CacheEntries += int64(tb.Len())
		}
	}
	for _, in := range a.instances {
		s.LocalBytes = max(s.LocalBytes, in.memory.BytesPeak)
		in.memory.Restart()
	}
}

package sim

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/sim/events"
	"github.com/cachedrill/cachedrill/sim/warm"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

const never = units.Never

// world is one run's whole state. One goroutine owns it.
type world struct {
	now      time.Duration
	calendar *events.Queue
	meter    *measure.Meter
	truth    *measure.Truth

	live *live         // nil unless real stores are attached
	wall time.Duration // their clock when it was last read, which the world's may lag; or long ago

	// instant makes everything take no time, to set a run up.
	instant bool
	// exactLegs gives every answer an event of its own. Otherwise a handler runs ahead of the
	// clock through a return leg that nobody else can observe.
	exactLegs bool
	// replaying says that arrivals carry the chance that their handlers are to draw.
	replaying        bool
	drawnLoss        float64 // the chance with which the history marked commands as lost
	replayedCommands int     // that change a troubled node, sent by requests while replaying

	tasks      taskPool
	inFlight   int64 // attempts at requests that have not ended
	operations int64
	kinds      []*kind
	streams    []stream
	instances  []*instance
	accepting  []*instance
	tables     []*table
	lazyTables []*table // those that are trackedLazily
	cache      cluster
	db         database
	mail       mail
	window     window
	prefetcher prefetcher

	plainKinds     uint64 // a bit for each kind of data whose reads begin as lookups
	loopingClients int64

	Config
	ctx           context.Context
	population    *workload.Population
	generator     *workload.Generator
	conditions    faults.Conditions
	active        []*faults.Occurrence // faults that have not ended
	effects       []int64
	warnings      []string
	callbacks     flat.Pool[func()]
	callbackTimes events.Instants
	promised      int // callbacks that the run must wait for
	scratch       []workload.Arrival
	sampled       time.Duration
	past          time.Duration // how long before 0s the full traffic begins
	progress      progress
	calm          time.Duration // until the first fault or attack

	requestRand                     random.Source // each open-loop request's draws derive from it
	started, arrived, callbacksMade events.Order
	clients                         []client
	aheadUntil                      time.Duration // reads may end ahead of the clock before this
	checksum                        uint64
}

// kind is one kind of data with the strategy that serves it.
type kind struct {
	*strategies.Plan
	index      int
	lane       int // of its background work
	firstStore int // among the stores of all kinds
	usesTables bool
	isServer   [256]bool // by store id
	servers    []*node   // by store id, for its own cache servers
	shared     []*table  // by store id, for tables that all instances share
	lazyTables []*table  // its share of the world's
}

type stream struct {
	workload.Stream
	low      bool
	from, to time.Duration
}

// newWorld returns the world of a run whose full traffic begins so long before 0s.
func newWorld(ctx context.Context, config Config, past time.Duration) (*world, error) {
	w := &world{
		Config: config, ctx: ctx, past: past, drawnLoss: warm.DrawnLoss(faults.Summarise(config.Faults)), wall: -never, effects: make([]int64, len(config.Faults)),
		population: workload.NewPopulation(config.Data, config.Streams, config.Seed),
		exactLegs:  config.reference || config.countsRequests || faults.TouchesInstances(config.Faults) || config.System.App.Workers < units.Unlimited || config.outside != nil,
	}
	w.requestRand, w.aheadUntil = w.source("requests"), -never
	var lanes []measure.Lane
	for _, s := range config.Streams {
		w.loopingClients += int64(s.Clients)
		from, to := s.Span(config.Duration)
		w.streams = append(w.streams, stream{s, s.Low(), from, to})
		lanes = append(lanes, measure.Lane{Data: w.dataIndex(s.Data), Hostile: s.Hostile()})
	}
	for i := range config.Data {
		plan, err := strategies.Build(config.Strategy[i], w.setting(i))
		if err != nil {
			return nil, err
		}
		w.kinds = append(w.kinds, &kind{Plan: plan, index: i, lane: len(lanes), usesTables: len(plan.Stores) > 1})
		if plan.PlainLookup && !plan.RouteReads && !w.exactLegs {
			w.plainKinds |= 1 << i
		}
		lanes = append(lanes, measure.Lane{Data: i})
	}
	w.meter = measure.NewMeter(config.Duration, lanes, config.Scopes)
	w.truth = measure.NewTruth(w.meter, &w.now, w.population, w.rowCounts())
	w.truth.OnTrack = w.reportCopies
	w.buildInstances()
	w.cache.build(w)
	w.db.build(w)
	w.mail.build(w)
	return w, nil
}

func (w *world) setting(data int) strategies.Setting {
	setting := scenario.Setting(w.Data[data], data, w.Streams, w.System)
	setting.Popular = func(rank uint64) strategies.Key { return w.population.Key(data, rank) }
	setting.Rank = w.population.Rank
	setting.Inserted = int64(w.population.Traffic(data).Growth * w.past.Seconds())
	return setting
}

func (w *world) dataIndex(name string) int {
	return max(0, slices.IndexFunc(w.Data, func(d workload.Data) bool { return d.Name == name }))
}

func (w *world) rowCounts() []uint64 {
	counts := make([]uint64, len(w.Data))
	for i, data := range w.Data {
		counts[i] = uint64(data.Keys)
	}
	return counts
}

// source returns the random stream of one purpose, so that no purpose disturbs another's draws.
func (w *world) source(purpose string, args ...any) random.Source {
	return random.New(w.Seed, "sim "+fmt.Sprintf(purpose, args...))
}

// startClock sets the time at which the simulation begins.
func (w *world) startClock(at time.Duration) {
	rate := 1.0
	for _, s := range w.Streams {
		rate += s.PeakRate()
	}
	const eventsPerRequest = 2
	w.now, w.calendar = at, events.New(at, time.Duration(float64(time.Second)/(eventsPerRequest*rate)))
}

func (w *world) warn(warning string) {
	if !slices.Contains(w.warnings, warning) {
		w.warnings = append(w.warnings, warning)
	}
}

// draw returns a time from a distribution.
func (w *world) draw(times *random.Sampler, source *random.Source) time.Duration {
	if w.instant {
		return 0
	}
	return time.Duration(times.Draw(source))
}

// lag is a delay that holds for a second at a time, on a channel that keeps its order.
type lag struct {
	sampler random.Sampler
	seed    uint64
	last    time.Duration
}

func (w *world) newLag(delay scenario.Latency, source random.Source) lag {
	return lag{sampler: random.NewSampler(delay), seed: source.Uint64(), last: -never}
}

// due returns when something that is sent now arrives.
func (l *lag) due(w *world, extra *faults.Extra) time.Duration {
	var delay time.Duration
	if !w.instant {
		second := uint64((w.now + never - never%time.Second) / time.Second)
		delay = time.Duration(l.sampler.For(random.Mix(l.seed + second)))
	}
	if extra != nil {
		delay = extra.Stretch(delay)
	}
	l.last = max(l.last, w.now+delay)
	return l.last
}

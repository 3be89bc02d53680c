package sim

import (
	"cmp"
	"context"
	"runtime/debug"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/shard"
	"github.com/cachedrill/cachedrill/sim/warm"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/workload"
)

// start returns a world that has been through its warm start, if it has one, with all that is to come in the calendar.
func start(ctx context.Context, config Config, plan *warm.Plan) (*world, error) {
	for {
		past := config.Warmup
		if plan != nil {
			if err := checkSize(plan, config); err != nil {
				return nil, err
			}
			past = plan.Simulated
		}
		w, err := newWorld(ctx, config, past)
		if err != nil {
			return nil, err
		}
		if plan == nil {
			w.startEmpty()
			return w, nil
		}
		if w.startWarm(plan) {
			return w, nil
		}
		if config.Restart != nil {
			config.Restart()
		}
	}
}

// startEmpty begins a cold or a preloaded run.
func (w *world) startEmpty() {
	w.generator = w.population.Generator(-w.past, w.Duration)
	w.progress = byClock(w.Config)
	w.startClock(-w.past)
	w.reserve(w.expectedEntries())
	for _, k := range w.kinds {
		w.setUp(k)
	}
	if w.cache.Start == "preloaded" {
		w.preload()
	}
	for _, k := range w.kinds {
		w.startTimers(k, false)
	}
	w.startTraffic(func(faults.Fault) bool { return true })
}

// startWarm reports whether the run may go on. If not, its plan has been made longer.
func (w *world) startWarm(plan *warm.Plan) bool {
	w.generator = w.population.WarmGenerator(-w.past, w.Duration)
	if w.progress = byClock(w.Config); w.outside == nil { // real stores take their time on the wall clock
		p := &w.progress
		p.drawn, p.past, p.measured, p.before = drawnWork*plan.History.Requests, plan.Requests(), w.measuredRequests(), w.past
	}
	w.replayHistory(plan)
	w.startTraffic(faults.Fault.Recurs)
	return w.simulatePast(plan)
}

// startTraffic schedules all that goes with full traffic, and starts the chosen ones of the standing faults.
func (w *world) startTraffic(chosen func(faults.Fault) bool) {
	w.calm, w.sampled = w.calmUntil(), w.now
	w.at(nextMultiple(w.now, sweepEvery), w.tick)
	w.cache.checkHealth()
	firstSave := time.Duration(0)
	if faults.Summarise(w.Faults).Periods != nil {
		firstSave = w.now // a node may crash before 0s
	}
	w.at(firstSave, w.cache.startSaving)
	w.db.expectForeign()
	w.startStandingFaults(chosen)
	// A fault at 0 comes after the first measured second has begun.
	w.at(max(w.now, -1), w.scheduleFaults)
	w.startClients()
}

// nextMultiple returns the first multiple of a period that is not before an instant.
func nextMultiple(at, period time.Duration) time.Duration {
	if at > 0 {
		at += period - 1
	}
	return at - at%period
}

// expectedEntries guesses how many entries a cache that starts empty will come to hold.
func (w *world) expectedEntries() (entries float64) {
	for _, k := range w.kinds {
		if k.Caches {
			entries += warm.Distinct(w.population.Bands(k.index), min(w.Warmup+w.Duration, k.TTL).Seconds())
		}
	}
	if limit := float64(w.cache.Capacity.Bytes); limit > 0 {
		return min(entries, limit/float64(w.population.Size(w.population.Key(0, 0))+1), mostReserved)
	}
	return entries
}

const (
	// headroom is for expired entries that await the sweep, and for uneven nodes.
	headroom = 1.5
	// mostReserved is where tables begin to be large: a rough guess stops there.
	mostReserved = 1 << 20
)

// reserve sizes the nodes' tables once, which is faster and smaller than growing them.
func (w *world) reserve(entries float64) {
	entries = min(entries*headroom, strategies.MaxHeldRows)
	if limit := w.cache.Capacity.Entries; limit > 0 {
		entries = min(entries, float64(limit))
	}
	freeMemoryBefore(entries) // or an earlier run's tables would stand beside these
	for _, g := range w.cache.groups[:w.cache.size] {
		var span flat.Span
		if len(w.Data) == 1 {
			span = shard.Span(w.cache.shards, g.index)
		}
		for _, n := range g.members {
			n.reserve(int(entries)/w.cache.size+1, span)
		}
	}
}

// freeMemoryBefore returns garbage to the system, if the cache is large enough for that to matter.
func freeMemoryBefore(entries float64) {
	if entries > mostReserved {
		debug.FreeOSMemory()
	}
}

// preload loads the most popular rows that fit, the most popular last.
func (w *world) preload() {
	type part struct {
		workload.Band
		k *kind
	}
	var parts []part
	for _, k := range w.kinds {
		bands := w.population.Bands(k.index)
		if len(bands) == 0 {
			bands = []workload.Band{{Ranks: uint64(w.Data[k.index].Keys)}}
		}
		for i := 0; i < len(bands) && k.Caches; i++ {
			parts = append(parts, part{bands[i], k})
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(b.Reads, a.Reads) })
	first := w.cache.nodes[0]
	room := int64(w.cache.Capacity.Entries) + int64(w.cache.Capacity.Bytes)
	var keys []rows.Key
	for _, p := range parts {
		for rank := p.FirstRank; rank < p.FirstRank+p.Ranks && room >= 0 && len(keys) < strategies.MaxHeldRows; rank++ {
			key := w.population.Key(p.k.index, rank)
			if w.cache.Capacity.Limited() {
				room -= first.weight(first.bytesOf(int64(w.population.Size(key)), 0))
			}
			if room >= 0 {
				keys = append(keys, key)
			}
		}
	}
	w.reserve(float64(len(keys)))
	loaders := make([]strategies.JobSpec, len(w.kinds))
	for i, k := range w.kinds {
		loaders[i] = strategies.JobSpec{Name: "preload", Run: k.preload}
	}
	w.instant = true
	for i, key := range slices.Backward(keys) {
		w.newJob(w.kinds[key.Data()], &loaders[key.Data()], calls.Message{Write: rows.Write{Key: key}}, direct, w.instances[i%len(w.instances)], w.now)
		w.runUntil(w.now)
		w.checkIn()
	}
	w.instant = false
	// Those loads took no time, and an early refresh would never come for them.
	usual := time.Duration(w.db.readTime.Quantile(0.5))
	w.eachStore(func(s *store) {
		s.each(func(_ uint32, e *entry) {
			if e.value.Fresh != 0 {
				e.value = e.value.WithLoadTime(usual)
			}
		})
	})
}

func (k *kind) preload(env strategies.Env, m strategies.Message) error {
	if k.Fills {
		_, err := k.Steps.Read(env, m.Key)
		return err
	}
	value, err := env.DB().Read(m.Key)
	if err == nil {
		_, err = k.Steps.Offer(env, strategies.Set, m.Key, value)
	}
	return err
}

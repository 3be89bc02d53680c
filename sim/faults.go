package sim

// This file starts and ends the faults of a run.

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/workload"
)

// injector lets faults act on the regions.
type injector struct {
	engine    *engine.Engine
	regions   []*region
	all       []faults.Fault
	duration  time.Duration
	hasPast   bool
	calmUntil time.Duration        // when the first fault or attack begins
	active    []*faults.Occurrence // those that have not ended
	effects   []int64              // by fault
	bands     map[int][]workload.Band
}

func newInjector(config Config, past time.Duration, regions []*region) *injector {
	in := &injector{
		engine: regions[0].Engine, regions: regions, all: config.Faults, duration: config.Duration, hasPast: past > 0, calmUntil: config.Duration,
		effects: make([]int64, len(config.Faults)), bands: map[int][]workload.Band{},
	}
	for _, fault := range config.Faults {
		in.calmUntil = min(in.calmUntil, fault.From())
	}
	for _, s := range config.Streams {
		if from, _ := s.Span(config.Duration); s.Attack != "" {
			in.calmUntil = min(in.calmUntil, from)
		}
	}
	return in
}

// startStanding starts the chosen standing faults now. One that repeats keeps its beat, with an occurrence due at 0s.
func (in *injector) startStanding(chosen func(faults.Fault) bool) {
	now := in.engine.Now
	for i, fault := range in.all {
		switch {
		case !in.hasPast || !fault.Standing() || !chosen(fault):
		case fault.Every != nil:
			in.schedule(i, engine.NextMultiple(now+1-max(orZero(fault.For), 1), *fault.Every), 0)
		default:
			in.inject(i, in.targets(fault, now), 0)
		}
	}
}

// scheduleRest schedules what begins at 0s or later.
func (in *injector) scheduleRest() {
	for i, fault := range in.all {
		if !in.hasPast || !fault.Standing() || fault.Every != nil {
			in.schedule(i, fault.From(), in.duration)
		}
	}
}

// schedule schedules a fault's occurrences from one instant until before another. The first may be under way already.
func (in *injector) schedule(i int, from, until time.Duration) {
	fault := in.all[i]
	targets := in.targets(fault, from)
	var next func(at time.Duration)
	next = func(at time.Duration) {
		if at >= until {
			return
		}
		in.engine.At(max(at, in.engine.Now), func() {
			if in.inject(i, targets, at); fault.Every != nil {
				next(at + *fault.Every)
			}
		})
	}
	next(from)
}

// inject starts one occurrence of a fault in each of its regions. Its `for` counts from an instant.
func (in *injector) inject(i int, targets []*target, from time.Duration) {
	fault := in.all[i]
	for _, tg := range targets {
		occurrence := fault.Start(tg, from, &in.effects[i])
		in.active = append(in.active, occurrence)
		if fault.For != nil || fault.Instant() {
			in.engine.At(from+orZero(fault.For), func() {
				occurrence.End()
				in.active = slices.DeleteFunc(in.active, func(o *faults.Occurrence) bool { return o == occurrence })
			})
		}
	}
}

func (in *injector) liftAll() {
	for _, occurrence := range in.active {
		occurrence.End()
	}
}

func orZero(span *time.Duration) time.Duration {
	if span == nil {
		return 0
	}
	return *span
}

// target is a region as one fault sees it.
type target struct {
	*injector
	*region
	rand random.Source
}

// targets gives each fault draws of its own, so that adding another changes nothing in it.
func (in *injector) targets(fault faults.Fault, from time.Duration) (all []*target) {
	for i, r := range in.regions {
		if fault.Strikes(r.Region, i > 0) {
			all = append(all, &target{in, r, in.engine.Source("fault %s at %d", history.InRegion(r.Region, fault.Kind), from)})
		}
	}
	return all
}

func (tg *target) Conditions() *faults.Conditions { return &tg.conditions }

func (tg *target) After(delay time.Duration, run func()) {
	if now := tg.Engine.Now; delay < tg.duration-now {
		tg.Engine.At(now+delay, run)
	}
}

func (tg *target) Instances(place faults.InstancePlace) []faults.Instance {
	return tg.App.Instances(place)
}

func (tg *target) Nodes(place faults.NodePlace) []faults.Node {
	hottest, most := 0, 0.0
	for data := range tg.Data {
		if bands := tg.bandsOf(data); len(bands) > 0 && bands[0].Reads+bands[0].Updates > most {
			hottest, most = data, bands[0].Reads+bands[0].Updates
		}
	}
	return tg.Cache.At(place, tg.Population.Key(hottest, 0))
}

func (in *injector) bandsOf(data int) []workload.Band {
	if _, known := in.bands[data]; !known {
		in.bands[data] = in.regions[0].Population.Bands(data)
	}
	return in.bands[data]
}

func (tg *target) Tamper(name string, popular, vanish bool) {
	data, op := workload.IndexOf(tg.Data, name), rows.Update
	if vanish {
		op = rows.Delete
	}
	rank := tg.rand.Below(uint64(tg.Data[data].Keys))
	if popular {
		rank = tg.popularRank(tg.bandsOf(data), rank)
	}
	tg.App.WriteAside(tg.Population.KeysAt(data, tg.Engine.Now)(rank), op)
}

// popularRank draws a rank by its traffic, or returns the other if there is none.
func (tg *target) popularRank(bands []workload.Band, other uint64) uint64 {
	traffic := func(b workload.Band) float64 { return float64(b.Ranks) * (b.Reads + b.Updates) }
	total := 0.0
	for _, band := range bands {
		total += traffic(band)
	}
	left := tg.rand.Float() * total
	for _, band := range bands {
		if left -= traffic(band); left < 0 {
			return band.FirstRank + tg.rand.Below(band.Ranks)
		}
	}
	return other
}

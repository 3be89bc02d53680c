package sim

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/workload"
)

// target is the world as faults see it.
type target struct {
	w     *world
	rand  random.Source
	bands map[int][]workload.Band
}

// hasPast reports whether a fault acts before 0s.
func (w *world) hasPast(fault faults.Fault) bool { return fault.Standing() && w.past > 0 }

// scheduleFaults schedules what begins at 0s or later.
func (w *world) scheduleFaults() {
	for i, fault := range w.Faults {
		if !w.hasPast(fault) || fault.Every != nil {
			w.scheduleFault(i, fault.From(), w.Duration)
		}
	}
}

// startStandingFaults starts the chosen standing faults now. One that repeats keeps its beat, with an occurrence due at 0s.
func (w *world) startStandingFaults(chosen func(faults.Fault) bool) {
	for i, fault := range w.Faults {
		switch {
		case !w.hasPast(fault) || !chosen(fault):
		case fault.Every != nil:
			w.scheduleFault(i, nextMultiple(w.now+1-max(orZero(fault.For), 1), *fault.Every), 0)
		default:
			w.inject(i, w.newTarget(fault, w.now), 0)
		}
	}
}

// scheduleFault schedules a fault's occurrences from one instant until before another. The first may be under way already.
func (w *world) scheduleFault(i int, from, until time.Duration) {
	fault := w.Faults[i]
	tg := w.newTarget(fault, from)
	var schedule func(at time.Duration)
	schedule = func(at time.Duration) {
		if at >= until {
			return
		}
		w.at(max(at, w.now), func() {
			if w.inject(i, tg, at); fault.Every != nil {
				schedule(at + *fault.Every)
			}
		})
	}
	schedule(from)
}

// newTarget gives each fault draws of its own, so that adding another changes nothing in it.
func (w *world) newTarget(fault faults.Fault, from time.Duration) *target {
	return &target{w: w, rand: w.source("fault %s at %d", fault.Kind, from), bands: map[int][]workload.Band{}}
}

// inject starts one occurrence of a fault, whose `for` counts from an instant.
func (w *world) inject(i int, tg *target, from time.Duration) {
	fault := w.Faults[i]
	occurrence := fault.Start(tg, &w.effects[i])
	w.active = append(w.active, occurrence)
	if fault.For != nil || fault.Instant() {
		w.at(from+orZero(fault.For), func() {
			occurrence.End()
			w.active = slices.DeleteFunc(w.active, func(o *faults.Occurrence) bool { return o == occurrence })
		})
	}
}

func orZero(span *time.Duration) time.Duration {
	if span == nil {
		return 0
	}
	return *span
}

// calmUntil returns when the first fault or attack begins.
func (w *world) calmUntil() time.Duration {
	first := w.Duration
	for _, fault := range w.Faults {
		first = min(first, fault.From())
	}
	for _, s := range w.streams {
		if s.Attack != "" {
			first = min(first, s.from)
		}
	}
	return first
}

func (tg *target) Conditions() *faults.Conditions { return &tg.w.conditions }

func (tg *target) After(delay time.Duration, run func()) {
	if delay < tg.w.Duration-tg.w.now {
		tg.w.at(tg.w.now+delay, run)
	}
}

func (tg *target) Instances(place faults.InstancePlace) (found []faults.Instance) {
	for _, in := range tg.w.instances {
		if place.Covers(in.index) {
			found = append(found, in)
		}
	}
	return found
}

func (tg *target) Nodes(place faults.NodePlace) (found []faults.Node) {
	c := &tg.w.cache
	hottest := c.groups[c.owner(tg.hottestKey())]
	for _, g := range c.groups {
		for _, n := range g.members {
			if place.Covers(g.index, g == hottest, n.rack, n == g.primary) {
				found = append(found, n)
			}
		}
	}
	return found
}

func (tg *target) bandsOf(data int) []workload.Band {
	if _, known := tg.bands[data]; !known {
		tg.bands[data] = tg.w.population.Bands(data)
	}
	return tg.bands[data]
}

func (tg *target) hottestKey() rows.Key {
	hottest, most := 0, 0.0
	for data := range tg.w.Data {
		if bands := tg.bandsOf(data); len(bands) > 0 && bands[0].Reads+bands[0].Updates > most {
			hottest, most = data, bands[0].Reads+bands[0].Updates
		}
	}
	return tg.w.population.Key(hottest, 0)
}

func (tg *target) Tamper(name string, popular, vanish bool) {
	w := tg.w
	data, op := w.dataIndex(name), rows.Update
	if vanish {
		op = rows.Delete
	}
	rank := tg.rand.Below(uint64(w.Data[data].Keys))
	if popular {
		rank = tg.popularRank(tg.bandsOf(data), rank)
	}
	w.writeAside(w.population.KeysAt(data, w.now)(rank), op)
}

// writeAside changes a row in the database behind the service's back.
func (w *world) writeAside(key rows.Key, op rows.Op) {
	write := w.truth.Begin(key, op, w.kinds[key.Data()].lane, w.now)
	w.commitAside(write, func() {
		w.observeRogue(write)
		w.truth.Answer(&measure.Tally{}, write.Value.Version, w.now, true)
		w.truth.Release(write.Value.Version)
	})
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

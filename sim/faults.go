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

func (w *world) scheduleFaults() {
	for i, fault := range w.Faults {
		// Each fault draws for itself, so that adding another changes nothing in it.
		tg := &target{w: w, rand: w.source("fault %s at %d", fault.Kind, fault.From()), bands: map[int][]workload.Band{}}
		var start func()
		start = func() {
			occurrence := fault.Start(tg, &w.effects[i])
			w.standing = append(w.standing, occurrence)
			if fault.For != nil || fault.Instant() {
				w.at(w.now+orZero(fault.For), func() {
					occurrence.End()
					w.standing = slices.DeleteFunc(w.standing, func(o *faults.Occurrence) bool { return o == occurrence })
				})
			}
			if fault.Every != nil {
				tg.After(*fault.Every, start)
			}
		}
		w.at(fault.From(), start)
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
	write := w.truth.Begin(w.population.Key(data, rank), op, w.kinds[data].lane, w.now)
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

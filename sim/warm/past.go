package warm

// This file simulates the past under full traffic.

import (
	"fmt"
	"time"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/app"
	"github.com/cachedrill/cachedrill/sim/store"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// Simulate plays full traffic up to an instant, at most 0s. It reports whether the run may go on from there,
// with what its reader must know. If not, the plan has been made longer.
func (p *Plan) Simulate(sites []Site, end time.Duration) (warnings []string, done bool) {
	for i, region := range p.regions {
		p.scatterExpiries(sites[i], region.service.Data)
	}
	s := sites[0]
	p.readFavourites(s)
	var half [sliceCount]slice
	length := (p.Simulated + end) / (2 * sliceCount)
	// An empty cache could overload the database for good, which a service that has been up all along has not done.
	s.DB.Boundless = p.beginsEmpty
	s.playUntil(end - sliceCount*length)
	s.DB.Boundless = false
	for i := range half {
		half[i] = s.playSlice(length)
	}
	settled, extended := p.review(half)
	if !settled && !extended {
		warnings = append(warnings, fmt.Sprintf("The service was still changing after a simulated past of %s, or was overloaded throughout it, "+
			"so it may have no steady state. A longer warmup shows where it is heading.", units.FormatDuration(p.Simulated)))
	}
	if p.endless != "" {
		warnings = append(warnings, measure.GrowthWarning+", since nothing removes "+p.endless+". Its memory figures are those of a service that has just started.")
	}
	return warnings, !extended
}

// playUntil runs all that comes before an instant.
func (s Site) playUntil(end time.Duration) {
	s.Service.PlayBefore(end)
	s.Engine.RunUntil(max(s.Engine.Now, end-1))
}

func (s Site) playSlice(length time.Duration) slice {
	before, busy := s.Meter.Unmeasured(), s.DB.Busiest()
	s.playUntil(s.Engine.Now + 1 + length)
	after := s.Meter.Unmeasured()
	played := slice{
		reads: float64(after.Reads - before.Reads), hits: float64(after.Hits - before.Hits),
		failed: float64(after.Failed - before.Failed), stale: float64(after.Stale - before.Stale),
		dbBusy: (s.DB.Busiest() - busy) / float64(max(length, 1)), lockWaiters: float64(s.DB.LockWaiters()),
	}
	s.Service.EachStore(func(memory *store.Store) { played.entries += float64(memory.Len()) })
	return played
}

// mostFavourites bounds the reads of readFavourites, which come within one second.
const mostFavourites = 1000

// readFavourites reads once each row that an attack takes for popular, in case no other stream does.
func (p *Plan) readFavourites(s Site) {
	from := max(s.Engine.Now, -p.service.Warmup-leastSimulated)
	for i, stream := range s.Streams {
		data := workload.IndexOf(s.Data, stream.Data)
		count := min(stream.Favourites(), uint64(s.Data[data].Keys), mostFavourites)
		for rank := range count {
			s.Engine.At(from+time.Duration(rank)*time.Second/time.Duration(count), func() {
				s.Service.ArriveEverywhere(workload.Arrival{At: s.Engine.Now, Key: s.Population.Key(data, rank), Stream: uint16(i)})
			})
		}
	}
}

// scatterRounds is how often expiries are spread. Once would leave a small wave, since a store that has
// just filled holds more than it does in its steady state.
const scatterRounds = 3

// scatterExpiries spreads the expiries of the entries that no history was drawn for, in the first half of
// the simulated past. Hot keys all entered their store together, and would otherwise expire in waves.
func (p *Plan) scatterExpiries(s Site, data []Data) {
	half := p.Simulated / 2
	for i, d := range data {
		k := s.App.Kinds[i]
		for round := range time.Duration(scatterRounds) {
			s.Engine.At(-p.Simulated+half*(round+1)/scatterRounds, func() { s.scatterKind(k, d) })
		}
		for at := -p.Simulated; d.hasten > 0 && at < -half; at += d.hasten / 4 {
			s.Engine.At(at, func() { s.scatter(k, 0, func(rows.Key) bool { return true }, d.hasten) })
		}
	}
}

func (s Site) scatterKind(k *app.Kind, d Data) {
	isRow := func(key rows.Key) bool { return key.ID() < rows.FirstUnknownID }
	if d.scatter {
		s.scatter(k, 0, isRow, d.freshTimes()...)
	}
	for _, tier := range d.Tiers {
		if kind := k.Stores[tier.ID].Kind; kind == strategies.Tier || kind == strategies.Server {
			s.scatter(k, tier.ID, isRow, tier.Lifetime)
		}
	}
	if a := d.Absent; a != nil && a.ID < len(k.Stores) {
		s.scatter(k, a.ID, func(key rows.Key) bool { return !isRow(key) }, a.Lifetime)
	}
}

// scatter spreads the expiries of some keys in one of a strategy's stores, on every node or instance that has it.
func (s Site) scatter(k *app.Kind, id int, chosen func(rows.Key) bool, lifetimes ...time.Duration) {
	spread := func(memory *store.Store, place string) {
		source := s.Engine.Source("scatter %s at %d", place, s.Engine.Now)
		memory.Scatter(source, func(e *store.Entry) bool { return e.Key.Data() == k.Index && chosen(e.Key) }, lifetimes...)
	}
	for _, n := range s.Cache.Servers {
		if id == 0 && n.Shared() {
			spread(&n.Store, history.InRegion(s.Region, "cache")) // a node and its replicas draw the same
		} else if n == k.Servers[id] {
			spread(&n.Store, n.Name)
		}
	}
	for _, tb := range s.App.Tables {
		if tb.Spec == &k.Stores[id] {
			spread(&tb.Store, tb.Name)
		}
	}
}

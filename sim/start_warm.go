package sim

// This file carries out the plan of a warm start.

import (
	"fmt"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/warm"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

const longestLead = 90 * 24 * time.Hour

// replayHistory runs the drawn history through the strategy's own code, up to where the simulated past begins.
func (w *world) replayHistory(plan *warm.Plan) {
	end := -w.past
	w.reserve(plan.History.Entries)
	arrivals := plan.History.Arrivals(end, func(key rows.Key) float64 {
		return w.cache.groups[w.cache.owner(key)].primary.index.Position(uint64(key))
	}, w.checkIn)
	first, lead := end, time.Duration(0)
	if len(arrivals) > 0 {
		first = arrivals[0].At
	}
	for _, d := range plan.Data() {
		// Whatever a strategy loads when it starts must have expired by the time of the history.
		_, lifetime := d.Longest()
		lead = max(lead, min(2*min(lifetime, never/4), longestLead)+d.Timer)
	}
	w.startClock(first - lead)
	w.startStandingFaults(func(f faults.Fault) bool { return !f.Recurs() })
	for i, k := range w.kinds {
		if d := plan.Data()[i]; !d.Preloads {
			w.setUp(k)
			w.at(end-d.Timer, func() { w.startTimers(k, true) })
		}
	}
	w.replaying = true
	played := 0
	for batch := range slices.Chunk(arrivals, arrivalBatch) {
		w.playArrivals(batch)
		if played += len(batch); played%(16*arrivalBatch) == 0 {
			w.forget()
			w.progress.history(float64(played) / float64(len(arrivals)))
		}
	}
	w.runUntil(end)
	w.replaying = false
	freeMemoryBefore(plan.History.Entries) // the history has been played
	for _, n := range w.cache.nodes {
		n.idle() // or the work of the whole history would count in the seconds to come
	}
	for _, tb := range w.tables {
		tb.purge()
	}
	for i, k := range w.kinds {
		if plan.Data()[i].Preloads {
			w.setUp(k)
			w.startTimers(k, true)
		}
	}
}

// loses reports whether the faults that lose commands take one of the task's. For the requests of a drawn
// history that is mostly decided already.
func (t *task) loses(verb calls.Verb, lost *faults.Chance) bool {
	w := t.w
	if !w.replaying || t.isJob && !t.job.forRead {
		return lost.Samples(t.rand.Float)
	}
	if verb.Reads() {
		return false
	}
	marked := t.unlucky&1 != 0
	t.unlucky >>= 1
	w.replayedCommands++
	return marked && t.rand.Float()*w.drawnLoss < lost.Total()
}

// simulatePast plays full traffic up to the warm-up, and reports whether the run may go on from there.
// If not, the plan has been made longer.
func (w *world) simulatePast(plan *warm.Plan) bool {
	w.scatterExpiries(plan)
	w.readFavourites()
	end := -w.Warmup
	if w.outside == nil {
		end = 0 // nothing sets the warm-up apart
	}
	var half [warm.Slices]warm.Slice
	length := (w.past + end) / (2 * warm.Slices)
	w.playUntil(end - warm.Slices*length)
	for i := range half {
		half[i] = w.playSlice(length)
	}
	settled, extended := plan.Review(half)
	if !settled && !extended {
		w.warn(fmt.Sprintf("The service was still changing after a simulated past of %s, or was overloaded throughout it, so it may have no steady state. "+
			"A longer warmup shows where it is heading.", units.FormatDuration(w.past)))
	}
	if plan.Endless != "" {
		w.warn("The cache never stops growing, since nothing removes " + plan.Endless + ". Its memory figures are those of a service that has just started.")
	}
	return !extended
}

func (w *world) playSlice(length time.Duration) warm.Slice {
	before, busy := w.meter.Unmeasured(), w.db.busiest()
	w.playUntil(w.now + 1 + length)
	after := w.meter.Unmeasured()
	grown := func(count func(measure.Totals) int64) float64 { return float64(count(after) - count(before)) }
	slice := warm.Slice{
		Reads:  grown(func(t measure.Totals) int64 { return t.Reads }),
		Hits:   grown(func(t measure.Totals) int64 { return t.Hits }),
		Failed: grown(func(t measure.Totals) int64 { return t.Failed }),
		Stale:  grown(func(t measure.Totals) int64 { return t.Stale }),
		DBBusy: float64(w.db.busiest()-busy) / float64(max(length, 1)) / float64(w.db.Connections),
	}
	w.eachStore(func(s *store) { slice.Entries += float64(s.entries.Len()) })
	return slice
}

// mostFavourites bounds the reads of readFavourites, which come within one second.
const mostFavourites = 1000

// readFavourites reads once each row that an attack takes for popular, in case no other stream does.
func (w *world) readFavourites() {
	for i, s := range w.Streams {
		data := w.dataIndex(s.Data)
		count := min(s.Favourites(), uint64(w.Data[data].Keys), mostFavourites)
		for rank := range count {
			w.at(max(w.now, -w.Warmup-warm.LeastSimulated)+time.Duration(rank)*time.Second/time.Duration(count), func() {
				w.arrive([]workload.Arrival{{At: w.now, Key: w.population.Key(data, rank), Stream: uint16(i)}})
			})
		}
	}
}

// scatterRounds is how often expiries are spread. Once would leave a small wave, since a store that has
// just filled holds more than it does in its steady state.
const scatterRounds = 3

// scatterExpiries spreads the expiries of the entries that no history was drawn for, in the first half of
// the simulated past. Hot keys all entered their store together, and would otherwise expire in waves.
func (w *world) scatterExpiries(plan *warm.Plan) {
	for i, d := range plan.Data() {
		k, half := w.kinds[i], w.past/2
		for round := range time.Duration(scatterRounds) {
			w.at(-w.past+half*(round+1)/scatterRounds, func() { w.scatterKind(k, d) })
		}
		for at := -w.past; d.Hasten > 0 && at < -half; at += d.Hasten / 4 {
			w.at(at, func() {
				w.eachStoreOf(k, 0, func(s *store) { s.scatter(func(e *entry) bool { return e.key.Data() == i }, d.Hasten) })
			})
		}
	}
}

func (w *world) scatterKind(k *kind, d warm.Data) {
	isRow := func(e *entry) bool { return e.key.Data() == k.index && e.key.ID() < rows.FirstUnknownID }
	if d.Scatter {
		w.eachStoreOf(k, 0, func(s *store) { s.scatter(isRow, d.FreshTimes()...) })
	}
	for _, tier := range d.Tiers {
		if kind := k.Stores[tier.ID].Kind; kind == strategies.Tier || kind == strategies.Server {
			w.eachStoreOf(k, tier.ID, func(s *store) { s.scatter(isRow, tier.Lifetime) })
		}
	}
	if a := d.Absent; a != nil && a.ID < len(k.Stores) {
		unknown := func(e *entry) bool { return e.key.Data() == k.index && !isRow(e) }
		w.eachStoreOf(k, a.ID, func(s *store) { s.scatter(unknown, a.Lifetime) })
	}
}

// eachStoreOf visits one of a strategy's stores on every node or instance that has it.
func (w *world) eachStoreOf(k *kind, id int, visit func(*store)) {
	for _, n := range w.cache.nodes {
		if id == 0 && n.group != nil || n == k.servers[id] {
			visit(&n.store)
		}
	}
	for _, tb := range w.tables {
		if tb.spec == &k.Stores[id] {
			visit(&tb.store)
		}
	}
}

package sim

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/tape"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/warm"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/workload"
)

// start brings the world to the beginning of the warm-up, with all that is to come in the calendar.
func (w *world) start() error {
	w.calm = w.calmUntil()
	w.generator = w.population.Generator(-w.Warmup, w.Duration)
	if w.cache.Start == "warm" {
		if err := w.startWarm(); err != nil {
			return err
		}
	} else {
		w.startClock(-w.Warmup)
		w.reserve(w.expectedEntries())
		for _, k := range w.kinds {
			w.setUp(k)
		}
		if w.cache.Start == "preloaded" {
			w.preload()
		}
		w.startTicking(false)
	}
	// A fault at 0 comes after the first measured second has begun.
	w.at(max(w.now, -1), w.scheduleFaults)
	w.startClients()
	return nil
}

func (w *world) startTicking(steady bool) {
	w.sampled = w.now
	w.at(w.now-w.now%sweepEvery, w.tick)
	w.startTimers(steady)
	w.db.startBackground()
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
	if entries > mostReserved {
		debug.FreeOSMemory() // or an earlier run's tables would stand beside these
	}
	for _, g := range w.cache.groups[:w.cache.size] {
		for _, n := range g.members {
			n.reserve(int(entries)/w.cache.size + 1)
		}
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
		w.newJob(w.kinds[key.Data()], &loaders[key.Data()], tape.Message{Write: rows.Write{Key: key}}, direct, w.instances[i%len(w.instances)], w.now)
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

// A warm start's settling is simulated in full, so it has a budget, in requests beyond the run's own.
const (
	settleBudget  = 10e6
	leastSettling = 2 * time.Second
)

// startWarm replays a thinned history of each cached row through the strategy's own code, and
// then lets queues, local tiers and timers settle under the full traffic.
func (w *world) startWarm() error {
	plan, err := w.planHistory()
	if err != nil {
		return err
	}
	if plan.Entries > strategies.MaxHeldRows {
		return fmt.Errorf("%w: a warm cache would hold %.0f million entries, and the limit is 50 million; "+
			"give cache.capacity, a shorter ttl or start: cold", ErrTooLarge, plan.Entries/1e6)
	}
	settling := w.settling(plan)
	settleFrom := -w.Warmup - settling
	w.startClock(settleFrom - plan.Length)
	w.reserve(plan.Entries)
	for _, k := range w.kinds {
		if k.Fills {
			w.setUp(k)
		}
	}
	w.replaying = true
	played := 0
	for batch := range slices.Chunk(plan.Arrivals(settleFrom, w.checkIn), arrivalBatch) {
		w.playArrivals(batch)
		if played++; played%16 == 0 {
			w.forget()
		}
	}
	w.runUntil(settleFrom)
	w.replaying = false
	w.eachStore(func(s *store) {
		if s.node == nil || w.cache.Expiry == "active" {
			s.purge()
		}
	})
	for _, k := range w.kinds {
		if !k.Fills {
			w.setUp(k)
		}
	}
	w.startTicking(true)
	w.scatterTiers(settling)
	w.scatterBlocks(settling)
	w.play(w.population.Steady(settleFrom, -w.Warmup))
	return nil
}

func (w *world) settling(plan *warm.Plan) time.Duration {
	wanted := max(leastSettling, plan.Settling, plan.Turnover/10)
	if w.cache.Eviction != "lru" || w.cache.Expiry == "lazy" {
		// The history is drawn for LRU and has no dead entries, so the real policy needs time to reshape it.
		wanted = max(wanted, 4*plan.Turnover)
	}
	rate, own := 0.0, 0.0
	for _, s := range w.Streams {
		own += s.Requests(w.Warmup, w.Duration)
	}
	for _, k := range w.kinds {
		for _, band := range w.population.Bands(k.index) {
			rate += float64(band.Ranks) * (band.Reads + band.Updates)
		}
		for _, trigger := range k.Triggers {
			if trigger.On == strategies.OnTimer {
				wanted = max(wanted, trigger.Span+leastSettling)
			}
		}
		for _, spec := range k.Stores {
			wanted = max(wanted, 2*min(spec.TTL, never))
		}
	}
	affordable := min((settleBudget+own)/rate, longestSettling.Seconds())
	if wanted.Seconds() > 10*affordable {
		// The whole budget would not come near, so spend only what fills the tiers.
		affordable = min(affordable, (settleBudget/200+3*own)/rate)
	}
	if (wanted - w.Warmup).Seconds() > affordable {
		w.warn("The warm start could not settle for as long as a tier's ttl, a timer or the eviction policy needs, so copies may be younger and hits fewer than in a steady state. A longer warmup makes up for it.")
	}
	return time.Duration(min(wanted.Seconds(), affordable) * float64(time.Second)).Round(time.Second)
}

const longestSettling = 48 * time.Hour

// scatterTiers spreads the expiries of each tier over one ttl, half way through the settling or one
// ttl before its end. Hot rows all entered it together, and would otherwise expire in waves.
func (w *world) scatterTiers(settling time.Duration) {
	phases := w.source("tiers")
	for _, k := range w.kinds {
		for id, spec := range k.Stores {
			if spec.TTL <= 0 || spec.TTL >= never {
				continue
			}
			scatter := func(s *store) {
				s.each(func(slot uint32, e *entry) {
					if e.expires > w.now && e.expires < never {
						s.moveExpiry(slot, w.now+1+time.Duration(phases.Float()*float64(spec.TTL)))
					}
				})
			}
			w.at(-w.Warmup-min(spec.TTL, settling/2), func() {
				if n := k.servers[id]; n != nil {
					scatter(&n.store)
				}
				for _, tb := range w.tables {
					if tb.spec == &k.Stores[id] && spec.Kind == strategies.Tier {
						scatter(&tb.store)
					}
				}
			})
		}
	}
}

// scatterBlocks does the same for entries that hold several rows. Each was filled by the earliest of
// its rows' histories, so all are of about one age.
func (w *world) scatterBlocks(settling time.Duration) {
	phases := w.source("blocks")
	for _, k := range w.kinds {
		if k.TTL >= never {
			continue
		}
		w.at(-w.Warmup-min(k.TTL, settling/2), func() {
			for _, n := range w.cache.nodes {
				if len(n.blocks) == 0 {
					continue
				}
				n.each(func(slot uint32, e *entry) {
					if e.state&block != 0 && e.key.Data() == k.index && e.expires > w.now {
						n.moveExpiry(slot, w.now+1+time.Duration(phases.Float()*float64(k.TTL)))
					}
				})
			}
		})
	}
}

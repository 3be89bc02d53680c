package sim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/sim/warm"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/workload"
)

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
	w.warnOfWhatTheHistoryLacks()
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
	freeMemoryBefore(plan.Entries) // the history has been played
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
	w.readFavourites(settleFrom)
	w.play(w.population.Steady(settleFrom, -w.Warmup))
	return nil
}

func (w *world) warnOfWhatTheHistoryLacks() {
	for _, s := range w.Streams {
		if w.Warmup == 0 && s.Established() && s.Trace == nil && (s.Mix.Delete > 0 || s.Drift != nil) {
			w.warn("A warm start knows nothing of deletes and drift, so the run may begin with more hits than it settles at. A warmup of a ttl or more lets them take effect.")
		}
	}
}

// mostFavourites bounds the reads of readFavourites, which come within one second.
const mostFavourites = 1000

// readFavourites reads once each row that an attack takes for popular, in case no other stream does.
func (w *world) readFavourites(from time.Duration) {
	for i, s := range w.Streams {
		data := w.dataIndex(s.Data)
		count := min(s.Favourites(), uint64(w.Data[data].Keys), mostFavourites)
		for rank := range count {
			w.at(max(from, -w.Warmup-leastSettling)+time.Duration(rank)*time.Second/time.Duration(count), func() {
				w.arrive([]workload.Arrival{{At: w.now, Key: w.population.Key(data, rank), Stream: uint16(i)}}, false)
			})
		}
	}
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
		if k.Caches && w.population.Slides(k.index) {
			wanted = max(wanted, min(k.TTL, cmp.Or(plan.Turnover, never)))
		}
		for _, trigger := range k.Triggers {
			if trigger.On == strategies.OnTimer {
				wanted = max(wanted, trigger.Span+leastSettling)
			}
		}
		if w.cache.Eviction == "noeviction" && plan.Turnover > 0 && k.TTL < never {
			wanted = max(wanted, 2*k.TTL) // only expiry makes room, so that is what reshapes the cache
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
		w.warn("The warm start could not settle for as long as a tier's ttl, a timer, the eviction policy or a stream of the latest rows needs, so copies may be younger and hits fewer than in a steady state. A longer warmup makes up for it.")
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
			scatter := func(s *store) { s.scatter(&phases, spec.TTL, func(*entry) bool { return true }) }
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
				if len(n.blocks) > 0 {
					n.scatter(&phases, k.TTL, func(e *entry) bool { return e.state&block != 0 && e.key.Data() == k.index })
				}
			}
		})
	}
}

// scatter gives the chosen entries, if they are alive and expire at all, expiries spread over a ttl.
func (s *store) scatter(phases *random.Source, ttl time.Duration, chosen func(*entry) bool) {
	s.each(func(slot uint32, e *entry) {
		if e.expires > s.w.now && e.expires < never && chosen(e) {
			s.moveExpiry(slot, s.w.now+1+time.Duration(phases.Float()*float64(ttl)))
		}
	})
}

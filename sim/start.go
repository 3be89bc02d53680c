package sim

import (
	"cmp"
	"runtime/debug"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/tape"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/shard"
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
	w.cache.checkHealth()
	w.startTimers(steady)
	w.db.expectForeign()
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

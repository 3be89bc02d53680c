package warm

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/app"
	"github.com/cachedrill/cachedrill/sim/store"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/workload"
)

// Preload loads, at one instant, the most popular rows that fit. The most popular comes last.
func (s Site) Preload() {
	keys := s.mostPopular()
	s.reserve(float64(len(keys)))
	loaders := make([]assembly.JobSpec, len(s.App.Kinds))
	for i, k := range s.App.Kinds {
		loaders[i] = assembly.JobSpec{Name: "preload", Run: loader(k.Plan)}
	}
	for i, key := range slices.Backward(keys) {
		s.App.RunInstantly(s.App.Kinds[key.Data()], &loaders[key.Data()], key, i)
		s.Engine.CheckIn()
	}
	for _, k := range s.App.Kinds {
		if !k.Caches {
			s.preloadTiers(k)
		}
	}
	// Those loads took no time, and an early refresh would never come for them.
	times := random.NewSampler(s.DB.Config.Read)
	usual := time.Duration(times.Quantile(0.5))
	s.App.EachStore(func(memory *store.Store) {
		memory.Each(func(_ uint32, e *store.Entry) {
			if e.Value.Fresh != 0 {
				e.Value = e.Value.WithLoadTime(usual)
			}
		})
	})
}

// preloadTiers fills each instance's tiers, for a strategy that has no other cache.
func (s Site) preloadTiers(k *app.Kind) {
	var count uint64
	for id, spec := range k.Stores {
		if id > 0 && (spec.Kind == strategies.Tier || spec.Kind == strategies.Server) {
			end := s.fitting(k, id, 0)
			if spec.Disk != 0 {
				end = s.fitting(k, int(spec.Disk), end)
			}
			count = max(count, end)
		}
	}
	read := assembly.JobSpec{Name: "preload", Run: func(env strategies.Env, m strategies.Message) error {
		_, err := k.Steps.Read(env, m.Key)
		return err
	}}
	for instance := range s.App.InstanceCount() {
		for rank := count; rank > 0; rank-- {
			s.App.RunInstantly(k, &read, s.Population.Key(k.Index, rank-1), instance)
			s.Engine.CheckIn()
		}
	}
}

// fitting returns the rank at which one of a strategy's stores is full, if it takes the rows from a rank on.
func (s Site) fitting(k *app.Kind, id int, rank uint64) uint64 {
	capacity, memory := k.Stores[id].Capacity, s.storeOf(k, id)
	last := min(uint64(s.Data[k.Index].Keys), uint64(strategies.MaxHeldRows/s.App.InstanceCount()))
	if !capacity.Limited() {
		return last
	}
	for room := int64(capacity.Entries) + int64(capacity.Bytes); rank < last; rank++ {
		if room -= memory.Weigh(int64(s.Population.Size(s.Population.Key(k.Index, rank))), 0); room < 0 {
			break
		}
	}
	return rank
}

// mostPopular returns the keys that fit in the cache, the most popular first.
func (s Site) mostPopular() (keys []rows.Key) {
	type part struct {
		workload.Band
		data int
	}
	var parts []part
	for _, k := range s.App.Kinds {
		bands := s.Population.Bands(k.Index)
		if len(bands) == 0 {
			bands = []workload.Band{{Ranks: uint64(s.Data[k.Index].Keys)}}
		}
		for i := 0; i < len(bands) && k.Caches; i++ {
			parts = append(parts, part{bands[i], k.Index})
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(b.Reads, a.Reads) })
	capacity := s.Cache.Config.Capacity
	room := int64(capacity.Entries) + int64(capacity.Bytes)
	for _, p := range parts {
		for rank := p.FirstRank; rank < p.FirstRank+p.Ranks && room >= 0 && len(keys) < strategies.MaxHeldRows; rank++ {
			key := s.Population.Key(p.data, rank)
			if capacity.Limited() {
				room -= s.Cache.Servers[0].Weigh(int64(s.Population.Size(key)), 0)
			}
			if room >= 0 {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

func loader(plan *assembly.Plan) strategies.JobFunc {
	return func(env strategies.Env, m strategies.Message) error {
		if plan.Fills {
			_, err := plan.Steps.Read(env, m.Key)
			return err
		}
		value, err := env.DB().Read(m.Key)
		if err == nil {
			_, err = plan.Steps.Offer(env, strategies.Set, m.Key, value)
		}
		return err
	}
}

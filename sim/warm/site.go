package warm

import (
	"runtime"
	"time"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/sim/app"
	"github.com/cachedrill/cachedrill/sim/cache"
	"github.com/cachedrill/cachedrill/sim/db"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

const never = units.Never

// Site is the parts that a start acts on: one region's instances and cache, and what all regions share.
type Site struct {
	Engine     *engine.Engine
	Service    *app.Service
	Region     string // empty if there is only one
	App        *app.App
	Cache      *cache.Cluster
	DB         *db.Database
	Meter      *measure.Meter
	Tap        *history.Tap
	Population *workload.Population
	Data       []workload.Data
	Streams    []workload.Stream
}

const (
	// headroom is for uneven nodes, and for entries that come and go.
	headroom = 1.5
	// mostReserved is where tables begin to be large: a rough guess stops there.
	mostReserved = 1 << 20
)

// reserve makes room in the cache for about so many entries.
func (s Site) reserve(entries float64) {
	entries = min(entries*headroom, strategies.MaxHeldRows)
	if limit := s.Cache.Config.Capacity.Entries; limit > 0 {
		entries = min(entries, float64(limit))
	}
	collectGarbage(entries) // or an earlier run's tables would stand beside these
	s.Cache.Reserve(entries)
}

// ReserveFor makes room for what a cache that starts empty will come to hold in a time.
func (s Site) ReserveFor(span time.Duration) {
	entries := 0.0
	for _, k := range s.App.Kinds {
		if k.Caches {
			entries += Distinct(s.Population.Bands(k.Index), min(span, k.TTL).Seconds())
		}
	}
	if limit := float64(s.Cache.Config.Capacity.Bytes); limit > 0 {
		entries = min(entries, limit/float64(s.Population.Size(s.Population.Key(0, 0))+1), mostReserved)
	}
	s.reserve(entries)
}

// collectGarbage frees memory for reuse, if the cache is large enough for that to matter.
func collectGarbage(entries float64) {
	if entries > mostReserved {
		runtime.GC()
	}
}

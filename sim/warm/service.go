// Package warm plans how a run reaches its steady state before 0s.
//
// Simulating the past is always right, but a large cache with a long TTL remembers hours of it. So the
// past has two stages. The history is a head start: each cached row's last few requests, drawn from
// theory. Full traffic is then simulated for as long as anything remains that the history does not know.
package warm

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// Service is all that a plan is made from.
type Service struct {
	Population *workload.Population
	Data       []Data
	Faults     faults.Summary
	Instances  int

	Capacity   units.Capacity // of the shared cache, as are the next five
	Nodes      int
	EvenNodes  bool // each has the same share of the keys
	Policy     evict.Kind
	LazyExpiry bool
	MovesPages bool // between Memcached's slab classes

	// A node's policy sees only the reads that it serves. So with the first of these a primary evicts as FIFO
	// would, and with the second a replica that takes over has its entries in the order of their fills.
	ReadsReplicas, MayFailOver bool

	Warmup, Duration time.Duration
	Requests         float64 // of the measured time
	MostRequests     float64 // that the past may have

	// OneOfSeveral says that this is one region of several. Their caches change together, so no history is drawn for any.
	OneOfSeveral bool

	// AlwaysDraw treats a small service as a large one, so that tests reach the history's approximations.
	AlwaysDraw bool
	// ReplaysAll runs every request of the history through the strategy, so that tests can check the direct fills.
	ReplaysAll bool
}

// oneOrder reports whether all the nodes that evict have seen every read.
func (s Service) oneOrder() bool { return !s.Capacity.Limited() || !s.ReadsReplicas && !s.MayFailOver }

// Slabs is Memcached's eviction as a Service's Policy.
var Slabs = evict.Kind{Name: "of Memcached", Settling: evict.Settling{Turnovers: 4, Learns: true}}

// Data is one kind of data: its traffic, and what its strategy was seen to do.
type Data struct {
	Index int
	Keys  uint64
	Parts []string // the names of the pattern and the defences
	workload.Traffic
	Rogue []faults.RogueWrites
	Behaviour

	// scatter is set by the plan if the history cannot tell when the rows expire.
	scatter bool
	// hasten, if set, is how soon they are made to expire in the first half of the past.
	hasten time.Duration
}

// Behaviour is what a few trial requests have shown of a strategy.
type Behaviour struct {
	Caches    bool
	TTL       time.Duration // the pattern's
	Lives     []Life        // in the shared cache; none if neither a read nor a write stored the row
	Pinned    uint64        // how many of the most popular rows never expire, although others do
	ReadFills bool
	Preloads  bool          // it loads every row before the first request
	Blocks    bool          // rows share entries
	Idle      time.Duration // an entry also expires when unread this long

	Write          rows.Op // the commonest write that changes a row in place
	OnWrite        Effect
	MixedWrites    bool // another write in the traffic has another effect
	KeepsExpiry    bool // a write changes the entry and leaves its expiry as it was
	InsertFills    bool
	Commands       int           // that a write's handler sends to change the cache
	Follows        bool          // it consumes the change log
	Race           time.Duration // how long after a write begins a read can still matter to its outcome
	ReadBack       time.Duration // about how long after a write begins it is read back, if it is
	ReadBackStream uint16        // whose clients do that

	Uses  Uses
	Pages *Derived // nil unless the kind is derived

	Tiers  []Store       // its own stores that keep rows
	Absent *Store        // where it remembers a key that no row has, if it does
	Notes  time.Duration // the longest life of anything else that it stores and that expires
	Timer  time.Duration // the longest period of its timers
}

// Effect is what a write does to its row's entry in the end.
type Effect uint8

// The effects of a write.
const (
	Keeps  Effect = iota
	Drops         // deletes it
	Renews        // replaces it, if there is one
	Fills         // stores one either way
)

// Life is how long a strategy kept one row, when its handlers drew a given chance.
type Life struct {
	Size, Bytes  int64         // of the row, and of its entry
	Fresh, Whole time.Duration // until a read reloads it, and until it is gone
	Chance       uint16

	// Plain says that the entry was the row itself, under its own key, and that nothing else was stored with it.
	// Logical says that the value also noted when it stops being fresh.
	Plain, Logical bool
}

// Store is a place for entries that no history is drawn for.
type Store struct {
	ID          int           // among the strategy's stores; 0 is the shared cache
	Lifetime    time.Duration // the longest of an entry
	Bytes       int64         // of an entry
	Capacity    units.Capacity
	Policy      evict.Settling
	Front       units.Capacity // of a tier on disk: that of the tier whose evictions it takes
	PerInstance bool
	Invalidated bool // a write removes the row's old copy from every instance
	Refreshed   bool // every read stores the row again
}

// Longest returns the longest lives of a row in the shared cache: until it is reloaded, and until it is gone.
func (b Behaviour) Longest() (fresh, whole time.Duration) {
	if len(b.Lives) == 0 {
		return b.TTL, b.TTL
	}
	for _, life := range b.Lives {
		fresh, whole = max(fresh, life.Fresh), max(whole, life.Whole)
	}
	return fresh, whole
}

// freshTimes returns a sample of how long a row stays in the shared cache until it is reloaded.
func (b Behaviour) freshTimes() (times []time.Duration) {
	for _, life := range b.Lives {
		times = append(times, life.Fresh)
	}
	if times == nil {
		return []time.Duration{b.TTL}
	}
	return times
}

// filling returns the bands with only those requests that store a row which is not cached.
func (d Data) filling() []workload.Band {
	bands := slices.Clone(d.Bands)
	for i := range bands {
		band := &bands[i]
		if d.OnWrite != Fills {
			band.Reads, band.Updates = band.Reads+band.ReadBacks, 0
		}
		if !d.ReadFills {
			band.Reads = 0
		}
	}
	return bands
}

// rogueWrites returns a function that gives the rogue writes a second for each row of a band.
func (d Data) rogueWrites() func(workload.Band) float64 {
	var traffic, each, perRequest float64
	for _, band := range d.Bands {
		traffic += float64(band.Ranks) * (band.Reads + band.Updates)
	}
	for _, flow := range d.Rogue {
		if flow.Popular && traffic > 0 {
			perRequest += flow.Rate / traffic
		} else {
			each += flow.Rate / float64(d.Keys)
		}
	}
	return func(band workload.Band) float64 { return each + perRequest*(band.Reads+band.Updates) }
}

// The service has been up for this long at most.
const longestUptime = 90 * 24 * time.Hour

func duration(seconds float64) time.Duration {
	return time.Duration(min(seconds, 2*longestUptime.Seconds()) * float64(time.Second))
}

func endless(lifetime time.Duration) bool { return lifetime > units.Never/2 }

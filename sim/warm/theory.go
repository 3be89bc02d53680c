package warm

// This file holds the cache theory that a plan rests on. Times are seconds, and rates are per second.

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cachedrill/cachedrill/sim/cache/evict"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// Distinct returns how many rows are read or written in a time.
func Distinct(bands []workload.Band, span float64) (rows float64) {
	for _, band := range bands {
		if rate := band.Reads + band.Updates; rate > 0 {
			rows -= float64(band.Ranks) * math.Expm1(-rate*span)
		}
	}
	return rows
}

// load is keys that compete for room in a cache.
type load struct {
	bands    []workload.Band
	weight   float64 // of an entry
	lifetime float64
}

func roomOf(capacity units.Capacity) float64 {
	if !capacity.Limited() {
		return math.Inf(1)
	}
	return float64(capacity.Entries) + float64(capacity.Bytes)
}

func weightIn(capacity units.Capacity, bytes float64) float64 {
	if capacity.Bytes > 0 {
		return max(bytes, 1)
	}
	return 1
}

// cheTime returns how long it takes to touch keys that fill the room (Che, Tung and Wang, 2002), or
// infinity if they never do. Deletes and expiry make the real turnover longer.
func cheTime(room float64, loads []load) float64 {
	return firstTime(func(span float64) bool {
		weight := 0.0
		for _, l := range loads {
			weight += l.weight * Distinct(l.bands, min(span, l.lifetime))
		}
		return weight > room
	})
}

// firstTime returns, to within 1%, from when on something holds, or infinity if not within the uptime.
func firstTime(holds func(span float64) bool) float64 {
	low, high := 1e-6, longestUptime.Seconds()
	if !holds(high) {
		return math.Inf(1)
	}
	for high > low*1.01 {
		if middle := math.Sqrt(low * high); holds(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}

// sweepTime returns how long active expiry takes to walk once through a cache that holds the sample.
// The longer it takes, the more expired entries it meets, and the more it meets, the faster it walks.
func sweepTime(sample []resident, nodes int) float64 {
	return firstTime(func(sweep float64) bool {
		var entries, met float64
		for _, r := range sample {
			if entries += r.rows * r.present(sweep); r.expired > 0 && r.expired < sweep {
				met += r.rows
			}
		}
		if met >= entries {
			return true
		}
		stops := distuv.Binomial{N: evict.SweepRound, P: met / entries}.CDF(evict.SweepRound / evict.SweepStop)
		return sweep/evict.SweepEvery.Seconds()*float64(nodes)*evict.SweepRound/stops >= entries
	})
}

// forgotten is the share of a store's reads, and of its entries, that may still depend on how it began.
const forgotten = 0.02

// forgottenAtLastResort is that share of the reads where each missing entry is an error during an outage.
const forgottenAtLastResort = 1e-4

// memory is how a store forgets the state that it began with.
type memory struct {
	bands    []workload.Band
	lifetime float64                     // the longest of an entry
	gap      float64                     // an entry that goes unread this long is evicted
	renewal  func(workload.Band) float64 // the rate of whatever else replaces a row's entry

	lastResort bool // it is read when all else has failed
}

// span returns how long the store must be simulated to forget. One lifetime replaces every entry, and
// a second one lets the refills spread out.
func (m memory) span() float64 {
	readsLeft := forgotten
	if m.lastResort {
		readsLeft = forgottenAtLastResort
	}
	return min(2*m.lifetime, firstTime(func(span float64) bool {
		var entries, reads, oldEntries, oldReads float64
		for _, band := range m.bands {
			rate := band.Reads + band.Updates
			if rate == 0 {
				continue
			}
			held := -float64(band.Ranks) * math.Expm1(-rate*min(m.lifetime, m.gap, longestUptime.Seconds()))
			old := held * math.Exp(-m.renewal(band)*span)
			if span > m.gap {
				// The mean time until a pause evicts the entry, beyond the pause itself.
				old *= math.Exp(-(span - m.gap) / max(math.Expm1(rate*m.gap)/rate-m.gap, 1e-9))
			}
			entries, oldEntries = entries+held, oldEntries+old
			reads, oldReads = reads+held*band.Reads, oldReads+old*band.Reads
		}
		return oldEntries <= forgotten*entries && oldReads <= readsLeft*reads
	}))
}

package study

// This file works out how large an incident could be that no seed happened to have.

import (
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/workload"
)

// exposure is how long a wrong copy of one kind of data can last, and how often it is read.
type exposure struct {
	bands   []workload.Band
	ttl     float64 // in seconds; 0 without a cache
	streams []int   // that read it
}

func exposures(s *scenario.Scenario, strategy scenario.Strategy, bands [][]workload.Band) []exposure {
	all := make([]exposure, len(s.Data))
	for data := range all {
		all[data] = exposure{bands: bands[data], ttl: strategy.TTLOf(data).Seconds()}
		for i, stream := range s.Workload {
			if stream.Data == s.Data[data].Name {
				all[data].streams = append(all[data].streams, i)
			}
		}
	}
	return all
}

// readsOfWrongCopy estimates how often one wrong copy is read, on average over all wrong reads. It assumes that
// every write is equally likely to leave a wrong copy. The copy lasts until the row's next write, its expiry or the
// end of the span, so a hot row that is seldom written weighs most.
func (e exposure) readsOfWrongCopy(span float64) float64 {
	written := slices.ContainsFunc(e.bands, func(b workload.Band) bool { return b.Updates > 0 })
	var sum, weights float64
	for _, b := range e.bands {
		// The weight is the share of the time that the row is wrong, but for a common factor.
		weight := float64(b.Ranks) * b.Reads
		if written {
			weight *= -math.Expm1(-b.Updates * e.ttl)
		}
		// A typical read falls into one of the longer gaps between writes, which is twice the mean.
		sum, weights = sum+weight*b.Reads*min(2/b.Updates, e.ttl, span), weights+weight
	}
	if weights == 0 {
		return 0
	}
	return sum / weights
}

func (e exposure) readRate() (rate float64) {
	for _, b := range e.bands {
		rate += float64(b.Ranks) * b.Reads
	}
	return rate
}

// readsOfCopies lists the metrics whose incident is a wrong copy that is read again and again.
var readsOfCopies = []string{"stale_reads", "stale_ratio", "dirty_reads", "false_absent", "good_ratio"}

// unseenIncident returns how many events of a metric one more incident in a scope might have.
func (m sample) unseenIncident(scope int, name string) float64 {
	if !slices.Contains(readsOfCopies, name) || !m.Caches() {
		return 1
	}
	part, reads := m.scopes[scope], m.mean(scope, "user_reads")
	span := (part.To - part.From).Seconds()
	var largest, steadyReads float64
	for data, e := range m.exposures {
		if (part.Data == measure.Every || part.Data == data) && (part.Stream == measure.Every || slices.Contains(e.streams, part.Stream)) {
			largest, steadyReads = max(largest, e.readsOfWrongCopy(span)), steadyReads+e.readRate()*span
		}
	}
	switch writes := m.mean(0, "writes"); {
	case !(reads > 0):
		return 1
	case writes == 0 && !m.faulty: // nothing can make a copy wrong
		return 1
	case steadyReads == 0: // all the traffic starts later, so only its totals are known
		return 1 + min(reads, 2*reads/max(writes, 1))
	}
	// The scope may have less than the steady traffic, as one stream does, or more, as a surge does.
	return 1 + largest*reads/steadyReads
}

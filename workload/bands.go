package workload

import (
	"cmp"
	"slices"
)

// Band is a run of neighbouring ranks whose keys see about the same traffic.
type Band struct {
	FirstRank, Ranks uint64  // ranks count from 0, the most popular
	Reads, Updates   float64 // per second and key
	ReadBacks        float64 // likewise: the updates that are read back, which Reads leaves out
}

// spread is how traffic divides among the ranks.
type spread interface {
	ranges() []rankRange
	weight(rankRange) float64
}

// flow is the reads or the updates of one stream.
type flow struct {
	spread
	reads, updates, readBacks float64 // per second
}

func (p *Population) flows(data int) []flow {
	var flows []flow
	keys := uint64(p.kinds[data].Keys)
	for _, s := range p.streams {
		if s.Trace != nil && s.start() == 0 && p.dataOf(s) == data {
			flows = append(flows, s.Trace.flows(keys)...)
		}
		s, ok := s.steady()
		if !ok || p.dataOf(s) != data {
			continue
		}
		if share := float64(s.Mix.Read); share > 0 {
			flows = append(flows, flow{spread: law{*s.Popularity, keys}, reads: share * s.startingRate()})
		}
		if share := float64(s.Mix.Update); share > 0 {
			rate := share * s.startingRate()
			flows = append(flows, flow{spread: law{*cmp.Or(s.WritePopularity, s.Popularity), keys}, updates: rate, readBacks: rate * float64(s.ReadBack.Share)})
		}
	}
	return flows
}

// Bands describes the traffic that a kind of data has at the start, for every rank in order, or is
// empty if it has none. Attacks and streams that start later are left out; increments and takes count
// as updates. A trace counts with its mean, although Steady cannot draw from it.
func (p *Population) Bands(data int) []Band {
	flows := p.flows(data)
	var ends []uint64
	for _, f := range flows {
		for _, r := range f.ranges() {
			ends = append(ends, r.end())
		}
	}
	slices.Sort(ends)
	var bands []Band
	first := uint64(0)
	for _, end := range slices.Compact(ends) {
		bands, first = append(bands, Band{FirstRank: first, Ranks: end - first}), end
	}
	weights := make([]float64, len(bands))
	for _, f := range flows {
		total := 0.0
		for i, b := range bands {
			weights[i] = f.weight(rankRange{b.FirstRank, b.Ranks})
			total += weights[i]
		}
		for i := range bands {
			share := weights[i] / total / float64(bands[i].Ranks)
			bands[i].Reads += share * f.reads
			bands[i].Updates += share * f.updates
			bands[i].ReadBacks += share * f.readBacks
		}
	}
	return bands
}

// counted is the popularity of a trace's reads or writes: their counts by rank.
type counted struct {
	counts []int64
	keys   uint64
}

func (c counted) ranges() []rankRange {
	ranges := law{Popularity{Zipf: new(1.0)}, uint64(len(c.counts))}.ranges()
	if seen := uint64(len(c.counts)); c.keys > seen {
		ranges = append(ranges, rankRange{seen, c.keys - seen})
	}
	return ranges
}

func (c counted) weight(r rankRange) (sum float64) {
	seen := uint64(len(c.counts))
	for _, n := range c.counts[min(r.first, seen):min(r.end(), seen)] {
		sum += float64(n)
	}
	return sum
}

// flows returns the trace's mean traffic.
func (t *Trace) flows(keys uint64) (flows []flow) {
	reads, writes := counted{t.reads, keys}, counted{t.writes, keys}
	share := reads.weight(rankRange{0, keys}) / float64(t.requests)
	if share > 0 {
		flows = append(flows, flow{spread: reads, reads: share * t.rate})
	}
	if share < 1 {
		flows = append(flows, flow{spread: writes, updates: (1 - share) * t.rate})
	}
	return flows
}

package workload

import (
	"cmp"
	"slices"

	"github.com/cachedrill/cachedrill/units"
)

// Band is a run of neighbouring ranks whose keys see about the same traffic.
type Band struct {
	FirstRank, Ranks uint64  // ranks count from 0, the most popular
	Reads, Updates   float64 // per second and key
	ReadBacks        float64 // per second and key: the updates that are read back, which Reads leaves out
}

// rankWeights is how traffic divides among the ranks.
type rankWeights interface {
	ranges() []rankRange
	weight(rankRange) float64
}

// flow is the reads or the updates of one stream.
type flow struct {
	rankWeights
	reads, updates, readBacks float64 // per second
}

// flowsOf returns the reads of a stream at its starting rate, and its writes that change a row in place.
func (p *Population) flowsOf(s Stream) (flows []flow) {
	if share := float64(s.Mix.Read); share > 0 {
		flows = append(flows, flow{rankWeights: p.weightsOf(s, s.Popularity), reads: share * float64(s.Batch) * s.startingRate()})
	}
	if share := s.Mix.changes(); share > 0 {
		flows = append(flows, p.writeFlow(s, share, s.Popularity))
	}
	return flows
}

// writeFlow returns a share of a stream's requests, which follow its write_popularity or else the usual one.
func (p *Population) writeFlow(s Stream, share units.Ratio, usual *Popularity) flow {
	rate := float64(share) * s.startingRate()
	f := flow{rankWeights: p.weightsOf(s, cmp.Or(s.WritePopularity, usual)), updates: rate}
	if s.ReadBack.Data == "" {
		f.readBacks = rate * float64(s.ReadBack.Share)
	}
	return f
}

// weightsOf returns the distribution of a popularity. An attack has no popularity, so for it this is uniform over
// its target rows.
func (p *Population) weightsOf(s Stream, popularity *Popularity) rankWeights {
	data := p.kinds[p.dataOf(s)].Data
	keys := uint64(data.Keys)
	if popularity != nil {
		return rankDistribution{*popularity, keys}
	}
	if c := s.attackedRows(data); c.count > 0 {
		return uniformRange{c.rankRange, keys}
	}
	return uniformRange{rankRange{0, keys}, keys}
}

// uniformRange is the same traffic for each of some neighbouring ranks, and none for the others.
type uniformRange struct {
	rankRange
	keys uint64
}

func (e uniformRange) ranges() []rankRange {
	all := []rankRange{{0, e.first}, e.rankRange, {e.end(), e.keys - e.end()}}
	return slices.DeleteFunc(all, func(r rankRange) bool { return r.count == 0 })
}

func (e uniformRange) weight(r rankRange) float64 {
	if e.overlaps(r) {
		return float64(r.count)
	}
	return 0
}

// Bands returns real users' starting traffic on a kind of data, for all ranks in order. It is empty if there is no
// such traffic. Increments and takes count as updates, and a trace counts at its mean rate.
func (p *Population) Bands(data int) []Band {
	var flows []flow
	for _, s := range p.streams {
		if s.Attack != "" || s.start() > 0 || p.dataOf(s) != data {
			continue
		}
		if s.Trace != nil {
			flows = append(flows, s.Trace.flows(uint64(p.kinds[data].Keys))...)
		} else if s.startingRate() > 0 {
			flows = append(flows, p.flowsOf(s)...)
		}
	}
	return bandsOf(flows)
}

func bandsOf(flows []flow) []Band {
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

// traceCounts is the popularity of a trace's reads or writes: their counts by rank.
type traceCounts struct {
	counts []int64
	keys   uint64
}

func (c traceCounts) ranges() []rankRange {
	ranges := rankDistribution{Popularity{Zipf: new(1.0)}, uint64(len(c.counts))}.ranges()
	if seen := uint64(len(c.counts)); c.keys > seen {
		ranges = append(ranges, rankRange{seen, c.keys - seen})
	}
	return ranges
}

func (c traceCounts) weight(r rankRange) (sum float64) {
	seen := uint64(len(c.counts))
	for _, n := range c.counts[min(r.first, seen):min(r.end(), seen)] {
		sum += float64(n)
	}
	return sum
}

// flows returns the trace's mean traffic.
func (t *Trace) flows(keys uint64) (flows []flow) {
	reads, writes := traceCounts{t.reads, keys}, traceCounts{t.writes, keys}
	share := reads.weight(rankRange{0, keys}) / float64(t.requests)
	if share > 0 {
		flows = append(flows, flow{rankWeights: reads, reads: share * t.rate})
	}
	if share < 1 {
		flows = append(flows, flow{rankWeights: writes, updates: (1 - share) * t.rate})
	}
	return flows
}

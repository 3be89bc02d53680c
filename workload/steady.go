package workload

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/units"
)

// Established reports whether the stream is taken to have run since long before the start.
func (s Stream) Established() bool { return s.Attack == "" && s.start() == 0 }

// steady returns the traffic that the stream would have sent since long before the run: single
// reads and updates, at its starting rate. It reports false if there is none.
func (s Stream) steady() (Stream, bool) {
	if s.Trace != nil {
		return Stream{}, false
	}
	reads, updates := s.Mix.Read*units.Ratio(s.Batch), s.Mix.Update+s.Mix.Increment+s.Mix.Take
	rate := units.Rate(s.startingRate() * float64(reads+updates))
	if !s.Established() || rate == 0 {
		return Stream{}, false
	}
	return Stream{
		Name: s.Name, Data: s.Data, Rate: &Rate{Constant: &rate}, Batch: 1,
		Popularity: s.Popularity, WritePopularity: s.WritePopularity, ReadBack: s.ReadBack,
		Mix: &Mix{Read: reads / (reads + updates), Update: updates / (reads + updates)},
	}, true
}

// Steady returns a generator of the traffic that Bands describes, from random streams of its own.
func (p *Population) Steady(from, until time.Duration) *Generator {
	g := p.newGenerator()
	for i, s := range p.streams {
		if s, ok := s.steady(); ok {
			rate := s.startingRate() / float64(time.Second)
			g.add(i, s, "steady", []leg{{from: float64(from), to: float64(until), a: rate, b: rate}})
			g.senders[i].past = past{until, p.growth(p.dataOf(s))}
		}
	}
	return g
}

// past lets the latest rows slide as they did before the run, with no row added: the starting rows
// count as inserted one after another, the most popular last.
type past struct {
	until  time.Duration
	growth float64 // rows per second
}

// unborn returns how many starting rows are still to be inserted.
func (p past) unborn(now time.Duration) uint64 { return uint64(p.growth * (p.until - now).Seconds()) }

// growth returns the new rows per second at the start. An insert first brings back a deleted row.
func (p *Population) growth(data int) (rate float64) {
	for _, s := range p.streams {
		if s.Trace == nil && s.Established() && p.dataOf(s) == data {
			rate += s.startingRate() * float64(s.Mix.Insert-s.Mix.Delete)
		}
	}
	return max(rate, 0)
}

// Slides reports whether inserts keep changing the data's favourites, which Bands cannot describe.
func (p *Population) Slides(data int) bool {
	return p.growth(data) > 0 && slices.ContainsFunc(p.streams, func(s Stream) bool {
		return s.Established() && p.dataOf(s) == data && s.Popularity != nil && s.Popularity.latest()
	})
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

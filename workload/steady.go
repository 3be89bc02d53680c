package workload

import (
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

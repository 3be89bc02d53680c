package workload

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
)

// Generator makes the requests of one run.
type Generator struct {
	population  *Population
	existing    []*existingRows // by data
	senders     []*sender       // by stream
	pastSenders []*sender       // by stream, for the time before 0s; nil if the stream sends nothing then
	open        []*sender       // the open loops
	expiries    []Arrival       // those still to come, in order

	// lockstep stops Fill from generating arrivals early. Closed loops that depend on which rows exist would otherwise
	// see future inserts and deletes.
	lockstep bool
}

// Generator returns the requests of a run that is measured from 0 until `until`. Streams that are Standing begin at
// `from`, which is at most 0.
func (p *Population) Generator(from, until time.Duration) *Generator {
	return p.generator(from, until, Stream.Standing)
}

// WarmGenerator is Generator for a warm start: every stream that Warms begins at `from`.
func (p *Population) WarmGenerator(from, until time.Duration) *Generator {
	return p.generator(from, until, Stream.Warms)
}

func (p *Population) generator(from, until time.Duration, hasPast func(Stream) bool) *Generator {
	g := &Generator{population: p, senders: make([]*sender, len(p.streams)), pastSenders: make([]*sender, len(p.streams))}
	for _, k := range p.kinds {
		g.existing = append(g.existing, newExistingRows(uint64(k.Keys)))
	}
	for i, s := range p.streams {
		if s.Trace != nil {
			g.addPlayer(i, s, from, until)
		} else {
			g.senders[i] = g.add(i, s, "run", s.segments(0, until))
			g.lockstep = g.lockstep || s.Clients > 0 && p.sharesChurn(s)
		}
		// Requests before 0s have their own random source, so the length of the warm-up changes no measured request.
		if past, ok := p.past(s); ok && from < 0 && hasPast(s) {
			g.pastSenders[i] = g.add(i, past, "past", past.segmentsBefore(from))
			g.pastSenders[i].attack = g.senders[i].attack
		}
		if a := s.attack(); a != nil && a.traits().expiry != nil {
			at, data := a.traits().expiry(s.Span(until)), p.dataOf(s)
			c := s.attackedRows(p.kinds[data].Data)
			for rank := c.first; rank < c.end() && at < until; rank++ {
				g.expiries = append(g.expiries, Arrival{At: at, Key: p.Key(data, rank), Stream: uint16(i), Marks: Expiry})
			}
		}
	}
	slices.SortStableFunc(g.expiries, func(a, b Arrival) int { return cmp.Compare(a.At, b.At) })
	return g
}

// sharesChurn reports whether any stream adds or removes rows of s's data.
func (p *Population) sharesChurn(s Stream) bool {
	return slices.ContainsFunc(p.streams, func(o Stream) bool {
		return o.Data == s.Data && (o.mix().churn() > 0 || o.Trace != nil && o.Trace.Deletes == "delete")
	})
}

// add returns a new sender, which is running if the stream is an open loop.
func (g *Generator) add(index int, s Stream, purpose string, segments []segment) *sender {
	n := g.newSender(index, s, purpose)
	if s.Clients == 0 {
		n.clock = newClock(segments, random.New(g.population.seed, purpose+" times of "+s.Name))
		g.open = append(g.open, n)
	}
	return n
}

// Fill writes the next arrivals of all open loops into buf, in order of time, and returns how many:
// possibly fewer than fit, and 0 only at the end. The keys of one read are never split between two
// calls, so buf must hold the largest batch.
func (g *Generator) Fill(buf []Arrival) int { return g.FillBefore(buf, math.MaxInt64) }

// FillBefore is Fill for the arrivals before an instant. A later call goes on from there.
func (g *Generator) FillBefore(buf []Arrival, end time.Duration) int {
	filled := 0
	for filled < len(buf) && (filled == 0 || !g.lockstep) {
		n, limit := g.earliest(float64(end))
		room := buf[filled:]
		if g.lockstep {
			room = room[:1]
		}
		switch {
		case n == nil && (len(g.expiries) == 0 || g.expiries[0].At >= end):
			return filled
		case n == nil:
			buf[filled], g.expiries = g.expiries[0], g.expiries[1:]
			filled++
		case n.player != nil:
			filled += n.play(room, limit)
		case n.plain():
			filled += n.fillPlain(room, limit)
		case filled+n.batch > len(buf):
			if filled == 0 {
				panic("workload: the buffer is smaller than a batch")
			}
			return filled
		default:
			made := len(n.request(instant(n.clock.next), buf[filled:filled]))
			if filled += made; made == 0 {
				n.clock.next = ended
			} else {
				n.clock.advance()
			}
		}
	}
	return filled
}

// earliest returns the open loop whose request comes next, and when anything else is next due. It
// returns nil if an expiry comes first, or nothing is left before the end.
func (g *Generator) earliest(end float64) (first *sender, limit float64) {
	soonest := end
	if len(g.expiries) > 0 {
		soonest = min(end, float64(g.expiries[0].At))
	}
	limit = soonest
	for _, n := range g.open {
		if at := n.clock.next; at < soonest {
			first, soonest, limit = n, at, soonest
		} else if at < limit {
			limit = at
		}
	}
	return first, limit
}

// Request appends the next request of one of a closed loop's clients.
func (g *Generator) Request(stream int, now time.Duration, buf []Arrival) []Arrival {
	if now < 0 {
		return g.pastSenders[stream].request(now, buf)
	}
	return g.senders[stream].request(now, buf)
}

// HasPast reports whether a stream sends requests before 0s.
func (g *Generator) HasPast(stream int) bool { return g.pastSenders[stream] != nil }

// Think returns the pause before a client's next request. It may be 0.
func (g *Generator) Think(stream int, client *random.Source) time.Duration {
	return time.Duration(g.senders[stream].think.Draw(client))
}

package measure

import "time"

// Stream is a source of work that is counted by itself. The scenario's streams come first, in its order,
// and then the background jobs of each kind of data. That list is repeated for each further region.
type Stream struct {
	Data    int
	Region  int  // from 0
	Hostile bool // left out of ratios and latencies, unless asked for by name
}

// Sample is what the system as a whole did in one second.
type Sample struct {
	DBBusy                          []float64 // how near each server was to its limit
	DBWaiting, DBConcurrency        int64     // peaks
	CacheEntries, CacheBytes        int64     // peaks
	CacheOps, Evictions             int64
	LocalBytes, Backlog             int64 // peaks
	NodeOps                         []int64
	NodeCPUSeconds, NodeLinkSeconds []float64
}

// Add adds what another region did in the same second.
func (s *Sample) Add(other *Sample) {
	s.DBBusy, s.NodeOps = append(s.DBBusy, other.DBBusy...), append(s.NodeOps, other.NodeOps...)
	s.NodeCPUSeconds, s.NodeLinkSeconds = append(s.NodeCPUSeconds, other.NodeCPUSeconds...), append(s.NodeLinkSeconds, other.NodeLinkSeconds...)
	s.DBWaiting, s.LocalBytes, s.Backlog = max(s.DBWaiting, other.DBWaiting), max(s.LocalBytes, other.LocalBytes), max(s.Backlog, other.Backlog)
	s.CacheEntries += other.CacheEntries
	s.CacheBytes += other.CacheBytes
	s.CacheOps += other.CacheOps
	s.Evictions += other.Evictions
}

type second struct {
	index   int64
	tallies []Tally
	samples []Sample // by Scope.Region
}

// Meter gathers each second's tallies and, once all its requests have ended, folds them into the
// scopes. So memory follows the seconds that are open, not the length of the run.
type Meter struct {
	duration time.Duration
	streams  []Stream
	scopes   []*account
	// perRegion is how many of the streams each region has.
	perRegion int

	current    *second // unmeasured before and after the measured time
	unmeasured *second
	ended      []*second
	spare      []*second
}

// NewMeter returns a meter that measures nothing until Start.
func NewMeter(duration time.Duration, streams []Stream, scopes []Scope) *Meter {
	m := &Meter{duration: duration, streams: streams}
	for m.perRegion < len(streams) && streams[m.perRegion].Region == 0 {
		m.perRegion++
	}
	for _, scope := range scopes {
		m.scopes = append(m.scopes, newAccount(scope, streams, m.perRegion))
	}
	m.unmeasured = m.newSecond(-1)
	m.current = m.unmeasured
	return m
}

// Duration returns the measured time.
func (m *Meter) Duration() time.Duration { return m.duration }

// InRegion returns the index of a stream's counterpart in a region.
func (m *Meter) InRegion(stream, region int) int { return stream%m.perRegion + region*m.perRegion }

// Tally returns a stream's tally for the present second.
func (m *Meter) Tally(stream int) *Tally { return &m.current.tallies[stream] }

// Tallies returns every stream's tally for the present second.
func (m *Meter) Tallies() []Tally { return m.current.tallies }

// Start begins the first measured second.
func (m *Meter) Start() { m.current = m.newSecond(0) }

// EndSecond ends the present second, which is cut short at the end of the measured time. The samples are
// that of the whole system and, if it has several regions, one for each.
func (m *Meter) EndSecond(samples ...Sample) {
	ended := m.current
	ended.samples = samples
	m.ended = append(m.ended, ended)
	m.fold()
	m.current = m.unmeasured
	if next := ended.index + 1; time.Duration(next)*time.Second < m.duration {
		m.current = m.newSecond(next)
	}
}

func (m *Meter) newSecond(index int64) *second {
	last := len(m.spare) - 1
	if last < 0 {
		return &second{index: index, tallies: make([]Tally, len(m.streams))}
	}
	s := m.spare[last]
	m.spare = m.spare[:last]
	for i := range s.tallies {
		s.tallies[i].reset()
	}
	s.index = index
	return s
}

func (m *Meter) fold() {
	for len(m.ended) > 0 && m.ended[0].settled() {
		s := *m.ended[0]
		from := time.Duration(s.index) * time.Second
		for _, a := range m.scopes {
			a.addSecond(&s, Span{from, min(from+time.Second, m.duration)})
		}
		m.spare, m.ended = append(m.spare, m.ended[0]), m.ended[1:]
	}
}

func (s *second) settled() bool {
	for i := range s.tallies {
		if s.tallies[i].open != 0 {
			return false
		}
	}
	return true
}

// Figures returns the figures of each scope, given the names of the nodes in each sample. It reports false if a
// request has not ended exactly once.
func (m *Meter) Figures(nodeNames ...[]string) ([]Figures, bool) {
	m.fold()
	figures := make([]Figures, len(m.scopes))
	for i, a := range m.scopes {
		figures[i] = a.figures(nodeNames[a.Region])
	}
	return figures, len(m.ended) == 0 && m.unmeasured.settled()
}

// Window records a stale window: a span in which a copy could be served although a write of the stream had outdated
// it. leftOver means that only its expiry removes the copy.
func (m *Meter) Window(stream int, open Span, leftOver bool) {
	seen := min(open.To, m.duration) - open.From
	for _, a := range m.scopes {
		if open.To <= a.From || open.From >= a.To && a.To < m.duration {
			continue
		}
		if a.readsData[stream] && a.To >= m.duration {
			a.ages.addWindow(open, m.duration)
		}
		if !a.covers[stream] {
			continue
		}
		a.windows.add(max(seen, 0), open.To-open.From, 1)
		a.incidents.windows.add(uint64(open.From), 1) // the copies that one write outdated are one incident
		if leftOver && open.To > m.duration {
			a.incidents.leftOver.add(uint64(open.From), 1)
		}
	}
}

// Visible records how long writes took to become visible. `older` is the span after them in which an older value
// could still be served.
func (m *Meter) Visible(stream int, arrived time.Duration, older Span, count int64) {
	seen, most := max(0, min(older.To, m.duration)-older.From), max(0, older.To-older.From)
	limit := 0
	for limit < len(VisibilityLimits) && most > VisibilityLimits[limit] {
		limit++
	}
	for _, a := range m.scopes {
		if a.holds(stream, arrived) {
			a.visible.add(seen, most, count)
			a.visibleWithin[limit] += count
		}
	}
}

// Lost records acknowledged writes that never took effect, or were overwritten by older ones.
func (m *Meter) Lost(stream int, arrived time.Duration, count int64) {
	for _, a := range m.scopes {
		if a.holds(stream, arrived) {
			a.incidents.lost.add(ofSecond(arrived), count)
		}
	}
}

// SameScopes reports whether two instants lie on the same side of every scope's bounds.
func (m *Meter) SameScopes(one, other time.Duration) bool {
	for _, a := range m.scopes {
		if one < a.From != (other < a.From) || one < a.To != (other < a.To) {
			return false
		}
	}
	return true
}

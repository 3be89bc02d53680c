package measure

import (
	"slices"
	"time"
)

// The thresholds of a bad second.
const (
	badErrorRatio = 0.05
	badDBBusy     = 0.9
)

// account accumulates one Scope.
type account struct {
	Scope
	covers   []bool // by stream
	inRatios []bool // by stream: it counts towards ratios and latencies, which hostile streams do not

	readsData []bool // by stream: its writes go to data that the scope covers

	all, users Tally
	incidents  timeIncidents
	length     time.Duration

	windows, visible censored
	visibleWithin    []int64 // by the first limit that they meet
	ages             openAges

	errorRatioPeak                    float64
	unavailable                       time.Duration
	outages                           []Span
	qpsPeak, primaryPeak, replicaPeak int64
	peaks                             Sample // the sum of each amount in a Sample, and the highest of each peak
	nodePeaks                         []float64
	series                            *seriesBuilder
}

func newAccount(scope Scope, streams []Stream, perRegion int) *account {
	a := &account{Scope: scope, visibleWithin: make([]int64, len(VisibilityLimits)+1)}
	for i, stream := range streams {
		named := scope.Stream == i%perRegion
		within := (scope.Data == Every || scope.Data == stream.Data) && (scope.Region == 0 || scope.Region == stream.Region+1)
		covers := within && (scope.Stream == Every || named)
		a.covers = append(a.covers, covers)
		a.readsData = append(a.readsData, within && (scope.Stream == Every || streams[scope.Stream].Data == stream.Data))
		a.inRatios = append(a.inRatios, covers && (named || !stream.Hostile))
	}
	if scope.Series {
		a.series = newSeriesBuilder(Span{scope.From, scope.To})
	}
	return a
}

func (a *account) holds(stream int, at time.Duration) bool {
	return a.covers[stream] && at >= a.From && at < a.To
}

// period is the totals of one second, or of one step of a Series, within one scope.
type period struct {
	Span
	all, users            counts
	requests, userAnswers int64
	dbBusy                float64
}

func (m *period) errorRatio() float64 { return ratio(m.users.errors, m.userAnswers) }

// bad reports whether the service has yet to recover. A default value or a false "not found" counts as an error
// here, since the client did not get its row.
func (m *period) bad() bool {
	return orZero(m.errorRatio())+orZero(ratio(m.users.unreal, m.users.reads())) > badErrorRatio || m.dbBusy > badDBBusy
}

func (a *account) addSecond(s *second, span Span) {
	m, sample := period{Span: span}, &s.samples[a.Region]
	for stream := range s.tallies {
		if t := &s.tallies[stream]; a.covers[stream] {
			m.all.add(&t.counts)
			m.requests += t.requests()
			if a.inRatios[stream] {
				m.users.add(&t.counts)
				m.userAnswers += t.requests()
			}
		}
	}
	if len(sample.DBBusy) > 0 {
		m.dbBusy = slices.Max(sample.DBBusy)
	}
	if r := a.Recovery; r != nil && span.From < r.Until && m.bad() {
		a.addBadSecond(span)
	}
	if span.From < a.From || span.From >= a.To {
		return
	}
	for stream := range s.tallies {
		if a.covers[stream] {
			a.all.merge(&s.tallies[stream])
		}
		if a.inRatios[stream] {
			a.users.merge(&s.tallies[stream])
			a.series.addLatency(&s.tallies[stream])
		}
	}
	a.addPeriod(&m)
	a.addSample(sample, span.To-span.From)
	a.series.add(&m)
}

func (a *account) addPeriod(m *period) {
	a.length += m.To - m.From
	a.incidents.addSecond(m)
	if errors := m.errorRatio(); errors > 0 {
		a.errorRatioPeak = max(a.errorRatioPeak, errors)
		if errors > badErrorRatio {
			a.unavailable += m.To - m.From
		}
	}
	a.qpsPeak = max(a.qpsPeak, m.all.sent())
	a.primaryPeak = max(a.primaryPeak, m.all.sentToPrimary)
	a.replicaPeak = max(a.replicaPeak, m.all.sentToReplicas)
}

func (a *account) addSample(s *Sample, length time.Duration) {
	p := &a.peaks
	p.DBWaiting, p.DBConcurrency = max(p.DBWaiting, s.DBWaiting), max(p.DBConcurrency, s.DBConcurrency)
	p.CacheEntries, p.CacheBytes = max(p.CacheEntries, s.CacheEntries), max(p.CacheBytes, s.CacheBytes)
	p.LocalBytes, p.Backlog = max(p.LocalBytes, s.LocalBytes), max(p.Backlog, s.Backlog)
	p.CacheOps = max(p.CacheOps, s.CacheOps)
	p.Evictions += s.Evictions
	if p.DBBusy == nil {
		nodes := len(s.NodeOps)
		p.DBBusy, p.NodeOps, a.nodePeaks = make([]float64, len(s.DBBusy)), make([]int64, nodes), make([]float64, nodes)
		p.NodeCPUSeconds, p.NodeLinkSeconds = make([]float64, nodes), make([]float64, nodes)
	}
	for i, busy := range s.DBBusy {
		p.DBBusy[i] += busy * length.Seconds()
	}
	for i, ops := range s.NodeOps {
		p.NodeOps[i] += ops
		p.NodeCPUSeconds[i] += s.NodeCPUSeconds[i]
		p.NodeLinkSeconds[i] += s.NodeLinkSeconds[i]
		a.nodePeaks[i] = max(a.nodePeaks[i], max(s.NodeCPUSeconds[i], s.NodeLinkSeconds[i])/length.Seconds())
	}
}

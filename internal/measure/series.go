package measure

import (
	"math"
	"time"
)

// seriesBuilder gathers seconds into the steps of a Series. A nil one does nothing.
type seriesBuilder struct {
	Series
	end     time.Duration
	step    period
	latency histogram
	worst   map[string]float64
}

func newSeriesBuilder(span Span) *seriesBuilder {
	const longest = MaxPoints * time.Second
	step := (span.To - span.From + longest - 1) / longest * time.Second
	return &seriesBuilder{
		Series: Series{Step: step, Points: map[string][]float64{}},
		end:    span.To, step: period{Span: Span{From: span.From}}, worst: map[string]float64{},
	}
}

func (b *seriesBuilder) addLatency(t *Tally) {
	if b != nil {
		b.latency.merge(&t.readLatency)
		b.latency.merge(&t.writeLatency)
	}
}

func (b *seriesBuilder) add(m *period) {
	if b == nil {
		return
	}
	length := (m.To - m.From).Seconds()
	b.step.To = m.To
	b.step.all.add(&m.all)
	b.step.users.add(&m.users)
	b.step.requests += m.requests
	b.step.userAnswers += m.userAnswers
	b.step.dbBusy += m.dbBusy * length
	if b.Step > time.Second {
		b.keep("db_qps_peak", float64(m.all.sent())/length, math.Max)
		b.keep("error_ratio_peak", m.errorRatio(), math.Max)
		b.keep("stale_ratio_peak", ratio(m.users.stale, m.users.reads()), math.Max)
		b.keep("hit_ratio_low", m.users.hitRatio(), math.Min)
	}
	if m.To-b.step.From >= b.Step || m.To >= b.end {
		b.endStep()
	}
}

func (b *seriesBuilder) keep(name string, value float64, worse func(a, b float64) float64) {
	switch kept, ok := b.worst[name]; {
	case !ok || math.IsNaN(kept):
		b.worst[name] = value
	case !math.IsNaN(value):
		b.worst[name] = worse(kept, value)
	}
}

func (b *seriesBuilder) endStep() {
	s := &b.step
	length := (s.To - s.From).Seconds()
	point := func(name string, value float64) { b.Points[name] = append(b.Points[name], value) }
	point("requests_per_second", float64(s.requests)/length)
	point("hit_ratio", s.users.hitRatio())
	point("error_ratio", s.errorRatio())
	point("stale_ratio", ratio(s.users.stale, s.users.reads()))
	point("stale_reads", float64(s.all.stale))
	point("own_stale_reads", float64(s.all.ownStale))
	point("dirty_reads", float64(s.all.dirty))
	point("db_qps", float64(s.all.sent())/length)
	point("db_utilization", s.dbBusy/length)
	point("latency_p50", b.latency.quantile(0.5))
	point("latency_p99", b.latency.quantile(0.99))
	for name, value := range b.worst {
		point(name, value)
	}
	clear(b.worst)
	b.latency.reset()
	b.step = period{Span: Span{From: s.To}}
}

func (b *seriesBuilder) finish() *Series {
	if b == nil {
		return nil
	}
	return &b.Series
}

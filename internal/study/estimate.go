package study

// This file turns one metric's figures from every seed into an estimate, by the method that fits it.

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

func (m sample) metrics(scope int) results.Metrics {
	all := results.Metrics{}
	for _, described := range metric.All {
		all[described.Name] = m.estimate(scope, described.Name)
	}
	return all
}

// values returns a metric from every seed.
func (m sample) values(scope int, name string) []results.Number {
	return m.each(scope, func(f measure.Figures) float64 {
		if value, ok := f.Values[name]; ok {
			return value
		}
		return math.NaN()
	})
}

func (m sample) mean(scope int, name string) float64 {
	return float64(results.Mean(m.values(scope, name)))
}

// clumped reports whether a metric counts events that come in bursts, as stale reads do: see measure.Clumps.
func (m sample) clumped(scope int, name string) bool {
	_, ok := m.runs[0].Scopes[scope].Clumps[name]
	return ok
}

func (m sample) estimate(scope int, name string) results.Estimate {
	described, _ := metric.Lookup(name)
	runs := m.values(scope, name)
	if m.clumped(scope, name) {
		return results.NewRareEstimate(described, runs, m.incidents(scope, name))
	}
	var ceilings []results.Number
	if slices.ContainsFunc(m.runs, func(run *measure.Result) bool { return run.Scopes[scope].Ceilings[name] > 0 }) {
		ceilings = m.each(scope, func(f measure.Figures) float64 { return max(f.Values[name], f.Ceilings[name]) })
	}
	e := results.NewEstimate(described, runs, ceilings)
	if p, ok := m.percentile(scope, name); ok {
		e.Mean = results.Number(measure.Pooled(p.runs, p.share, false))
		if len(m.runs) > 1 {
			e.Low, e.High = p.interval(e.Mean)
		}
	}
	return e
}

func (m sample) incidents(scope int, name string) (all results.Incidents) {
	var step float64
	for _, run := range m.runs {
		clumps := run.Scopes[scope].Clumps[name]
		all.Squares, step = all.Squares+clumps.Squares, step+clumps.Step/float64(len(m.runs))
		all.Largest = max(all.Largest, clumps.Largest)
	}
	all.Unseen = step * m.unseenIncident(scope, name)
	return all
}

// percentile is one of the ages or windows of all seeds together.
type percentile struct {
	share     float64
	runs      []measure.Lengths // those that have any
	incidents float64           // the effective sample size: lengths from one incident are not independent
}

// pooledPercentiles lists the metrics that are taken over all seeds together, and not averaged over them.
var pooledPercentiles = map[string]struct {
	share   float64
	counted string // the metric that counts the lengths
}{
	"stale_age_p50": {0.5, "stale_reads"}, "stale_age_p99": {0.99, "stale_reads"},
	"stale_window_p50": {0.5, "stale_windows"}, "stale_window_p99": {0.99, "stale_windows"},
}

// percentile reports false for a metric of another kind, and if no seed has such a length.
func (m sample) percentile(scope int, name string) (p percentile, ok bool) {
	kind, ok := pooledPercentiles[name]
	if !ok {
		return p, false
	}
	var count, squares float64
	for _, run := range m.runs {
		f := run.Scopes[scope]
		lengths := f.Windows
		if kind.counted == "stale_reads" {
			lengths = f.Ages
		}
		if lengths.Count > 0 {
			p.runs, count, squares = append(p.runs, lengths), count+float64(lengths.Count), squares+f.Clumps[kind.counted].Squares
		}
	}
	p.share, p.incidents = kind.share, count*count/squares
	return p, count > 0
}

// interval returns a confidence interval by Woodruff's method: it finds an interval for the share of the lengths
// below the percentile, and converts its ends to lengths. It cannot reach beyond the longest length that was seen.
func (p percentile) interval(value results.Number) (low, high results.Number) {
	const fewIncidents = 10 // in each seed; with more, the differences between seeds can be trusted
	n := float64(len(p.runs))
	margin := 0.0
	if len(p.runs) < 2 || p.incidents < fewIncidents*n {
		margin = 2 * math.Sqrt(p.share*(1-p.share)/p.incidents)
	}
	if len(p.runs) > 1 {
		var count float64
		excess := make([]float64, len(p.runs))
		for i, run := range p.runs {
			count, excess[i] = count+float64(run.Count), float64(run.Count)*(run.Seen.ShareUpTo(float64(value))-p.share)
		}
		margin = max(margin, results.Student(len(p.runs))*stat.StdDev(excess, nil)*math.Sqrt(n)/count)
	}
	at := func(share float64) results.Number { return results.Number(measure.Pooled(p.runs, share, false)) }
	return at(max(p.share-margin, 0)), at(min(p.share+margin, 1))
}

package study

// This file finds the figures that a condition names, with their confidence intervals.

import (
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/condition"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

// figure is what a condition's Ref stands for: over all seeds, and in each.
type figure struct {
	reading results.Reading
	seeds   []condition.Value
	// below and above are the distances from the reading to the ends of its confidence interval.
	below, above float64
	// least is the value that the metric would have after a single bad event, such as one stale read. It is set only if
	// there was no such event.
	least *float64
	// paired says that the reading is a mean of roughly normal values, so a paired t test applies.
	paired bool
}

func (f figure) overall() condition.Value {
	value := condition.Value{Least: float64(f.reading.Value), Most: float64(f.reading.Value)}
	if f.reading.Ceiling != nil {
		value.Most = float64(*f.reading.Ceiling)
	}
	return value
}

// figure returns a metric's figure in a scope. For an SLO, some metrics come from the worst seed instead of the
// mean.
func (m sample) figure(name string, scope int, forSLO bool) figure {
	if name == condition.Recovered {
		e := m.estimate(scope, "recovery_time")
		recovered := outcome{overall: !e.Mean.IsNull(), decided: true}
		for _, run := range e.Runs {
			recovered.seeds = append(recovered.seeds, !run.IsNull())
		}
		return recovered.figure(name, m.Name)
	}
	described, _ := metric.Lookup(name)
	e := m.estimate(scope, name)
	f := figure{reading: results.Reading{Metric: name, Strategy: m.Name, Value: e.Mean}}
	for i, run := range e.Runs {
		f.seeds = append(f.seeds, condition.Value{Least: float64(run), Most: float64(e.Most()[i])})
	}
	ceiling, low, high := results.Mean(e.Most()), e.Low, e.High
	var perfect results.Number // the metric's value if nothing goes wrong
	if described.Better == metric.Higher {
		perfect = 1
	}
	p, pooled := m.percentile(scope, name)
	switch clumped := m.clumped(scope, name); {
	case forSLO && described.FromWorstSeed():
		// The worst case is at least what one seed showed. The spread of the seeds may put it higher.
		f.reading.Value, f.reading.WorstSeed, f.reading.Extreme, ceiling = results.Max(e.Runs), true, true, results.Max(e.Most())
		low, high = f.reading.Value, max(f.reading.Value, results.NewEstimate(described, e.Runs, nil).High)
	case pooled:
		ceiling = results.Number(measure.Pooled(p.runs, p.share, true))
		f.reading.Extreme = p.incidents*(1-p.share) < 3 // too few are expected beyond it to be sure of seeing one
	case clumped && e.Mean == perfect:
		oneEvent := 1.0
		if described.Unit == metric.Ratio {
			oneEvent = 1e-12
		}
		f.least = new(math.Abs(float64(perfect) - oneEvent))
	default:
		f.reading.Extreme = e.Mean == 0 && described.Property() != ""
		f.paired = !clumped || !slices.Contains(e.Runs, perfect)
	}
	if ceiling > f.reading.Value {
		f.reading.Ceiling = &ceiling
	}
	if high > low {
		f.below, f.above, f.reading.Interval = float64(f.reading.Value-low), float64(high-f.reading.Value), &[2]results.Number{low, high}
	}
	return f
}

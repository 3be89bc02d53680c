package study

// This file finds the figures that a condition names, and asks whether chance could turn the condition round.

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
	// below and above say how far the truth may lie from the reading.
	below, above float64
	// least is the least that a figure could have been if anything had gone wrong. It is set only if nothing did.
	least *float64
	// paired says that the reading is a mean of seeds that vary about normally.
	paired bool
}

func (f figure) overall() condition.Value {
	value := condition.Value{Least: float64(f.reading.Value), Most: float64(f.reading.Value)}
	if f.reading.Ceiling != nil {
		value.Most = float64(*f.reading.Ceiling)
	}
	return value
}

// figure looks up a metric. An slo takes some from the worst seed.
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
		// What one seed has shown cannot be taken back, but the others may show that worse is to be expected.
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

// holds judges a condition on one value from each figure.
func holds(e *condition.Expr, figures []figure, value func(i int, f figure) condition.Value) bool {
	values := make([]condition.Value, len(figures))
	for i, f := range figures {
		values[i] = value(i, f)
	}
	return e.Holds(values)
}

func overall(_ int, f figure) condition.Value { return f.overall() }

func exactly(value float64) condition.Value { return condition.Value{Least: value, Most: value} }

// takeNoneAtItsWord deals with a condition such as stale_reads == 0, which allows nothing to go wrong.
// No interval could ever decide it, so it is a bound on the worst case, which held if nothing did.
func takeNoneAtItsWord(e *condition.Expr, figures []figure) {
	for i := range figures {
		f := &figures[i]
		if f.least != nil && holds(e, figures, overall) != holds(e, figures, func(k int, other figure) condition.Value {
			if k == i {
				return exactly(*f.least)
			}
			return other.overall()
		}) {
			f.below, f.above, f.reading.Interval, f.reading.Extreme = 0, 0, nil, true
		}
	}
}

// sameAcrossIntervals reports whether a condition has the given result at every corner of its figures'
// intervals, each widened by a factor. With ceilings, a length that was cut short may also be anywhere up to its ceiling.
func sameAcrossIntervals(e *condition.Expr, figures []figure, result bool, widen float64, ceilings bool) bool {
	for corner := range 1 << len(figures) {
		if result != holds(e, figures, func(i int, f figure) condition.Value {
			v, shift := f.overall(), widen*f.above
			if corner&(1<<i) == 0 {
				shift = -widen * f.below
			}
			v = condition.Value{Least: max(0, v.Least+shift), Most: max(0, v.Most+shift)}
			switch {
			case !ceilings:
				return v
			case corner&(1<<i) == 0:
				return exactly(v.Least)
			}
			return exactly(v.Most)
		}) {
			return false
		}
	}
	return true
}

// sameWhenPaired reports whether a comparison of several means has the given result beyond the noise,
// seed by seed. Strategies get the same requests, so their difference can be clear although their intervals
// overlap. All figures are moved together along each seed's deviation, by at least what the paired t test allows.
func sameWhenPaired(e *condition.Expr, figures []figure, result bool, widen float64) bool {
	seeds := len(figures[0].seeds)
	if len(figures) < 2 || slices.ContainsFunc(figures, func(f figure) bool { return !f.paired || f.reading.Ceiling != nil }) {
		return false
	}
	reach := widen * results.Student(seeds) / math.Sqrt(float64(seeds-1))
	for seed := range seeds {
		for _, factor := range []float64{-reach, reach} {
			if result != holds(e, figures, func(_ int, f figure) condition.Value {
				mean := float64(f.reading.Value)
				return exactly(mean + factor*(f.seeds[seed].Least-mean))
			}) {
				return false
			}
		}
	}
	return true
}

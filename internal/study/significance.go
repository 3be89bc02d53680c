package study

// This file asks whether chance could have reversed a condition's result.

import (
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/condition"
	"github.com/cachedrill/cachedrill/internal/results"
)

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

// decideZeroLimits handles a condition such as stale_reads == 0, which a single bad event would break. A confidence
// interval always reaches above 0, so the condition would stay undecided for ever. If no seed had such an event,
// this drops the interval and marks the figure as a worst case that was observed.
func decideZeroLimits(e *condition.Expr, figures []figure) {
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

// sameAcrossIntervals reports whether a condition has the given result for every combination of the ends of its
// figures' intervals, each widened by a factor. If ceilings is true, the upper end of a length that the run cut
// short is its ceiling.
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

// sameWhenPaired reports whether a comparison of several means keeps the given result in a paired test. Strategies
// get the same requests, so their difference can be clear although their intervals overlap. For each seed, all
// figures are moved together along that seed's deviation, at least as far as the paired t test allows.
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

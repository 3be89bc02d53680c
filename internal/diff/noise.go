package diff

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

type comparison struct {
	paired  bool    // both sides began with the same seeds
	stretch float64 // the new duration over the old

	oneRequest float64 // the step by which a ratio moves
}

// direction returns which way a metric moved, or Neutral if chance explains it more often than alpha.
func (c comparison) direction(m metric.Metric, from, to []results.Number, alpha float64) metric.Direction {
	a, b := results.WithData(from), results.WithData(to)
	if m.Name == "recovery_time" && len(a)+len(b) > 0 {
		switch {
		case len(a) == len(from) && len(b) == 0:
			return metric.Higher
		case len(a) == 0 && len(b) == len(to):
			return metric.Lower
		}
	}
	if len(a) < 2 || len(b) < 2 {
		return metric.Neutral
	}
	leastVariance := c.rounding(m, slices.Concat(a, b))
	if m.Unit == metric.Count && !strings.HasSuffix(m.Name, "_peak") && !strings.HasSuffix(m.Name, "_at_end") {
		for i := range a {
			a[i] *= c.stretch
		}
	}
	move := stat.Mean(b, nil) - stat.Mean(a, nil)
	if math.Abs(move) <= leastMove*math.Abs(stat.Mean(a, nil)) || c.chance(a, b, leastVariance, len(a) == len(from) && len(b) == len(to)) > alpha {
		return metric.Neutral
	}
	return metric.Direction(math.Copysign(1, move))
}

// rounding returns the variance that a figure has by moving in steps. A few seeds can tie by chance,
// which is no proof that it never varies.
func (c comparison) rounding(m metric.Metric, values []float64) float64 {
	step := 0.0
	switch {
	case m.Unit == metric.Ratio:
		step = c.oneRequest
	case !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) }):
		step = max(1, 0.02*slices.Min(values)) // a size moves by whole entries
	}
	return step * step / 12
}

// chance is the p-value of Student's test. With the same seeds the paired test is tried too, and paid for:
// it sees small moves, but has half the degrees of freedom.
func (c comparison) chance(a, b []float64, leastVariance float64, complete bool) float64 {
	tail := func(t, freedom float64) float64 {
		if math.IsInf(t, 0) {
			return 0
		}
		return 2 * distuv.StudentsT{Sigma: 1, Nu: freedom}.CDF(-math.Abs(t))
	}
	n, m := float64(len(a)), float64(len(b))
	move := stat.Mean(b, nil) - stat.Mean(a, nil)
	pooled := max(leastVariance, ((n-1)*stat.Variance(a, nil)+(m-1)*stat.Variance(b, nil))/(n+m-2))
	p := tail(move/math.Sqrt(pooled*(1/n+1/m)), n+m-2)
	if !c.paired || !complete {
		return p
	}
	differences := make([]float64, min(len(a), len(b)))
	for i := range differences {
		differences[i] = b[i] - a[i]
	}
	pairs := float64(len(differences))
	shift, variance := stat.MeanVariance(differences, nil)
	if shift*move <= 0 {
		return 2 * p
	}
	return 2 * min(p, tail(shift/math.Sqrt(max(leastVariance, variance)/pairs), pairs-1))
}

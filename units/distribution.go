package units

import (
	"errors"
	"math"
	"slices"
)

// Distribution is a time or size that varies. Exactly one form is set.
type Distribution[T ~int64] struct {
	Constant    *T            `yaml:"constant" short:"scalar" doc:"always this"`
	Exponential *T            `yaml:"exponential" doc:"exponential, with this mean"`
	Uniform     []T           `yaml:"uniform" doc:"uniform between two bounds"`
	Median      *T            `yaml:"median" doc:"log-normal, with p99"`
	P99         *T            `yaml:"p99" doc:"log-normal, with median"`
	Quantiles   *Quantiles[T] `yaml:"quantiles" doc:"as copied from a dashboard"`
}

// Quantiles are points of a measured distribution.
type Quantiles[T ~int64] struct {
	Min  *T `yaml:"min" doc:"the smallest value"`
	P50  *T `yaml:"p50" required:"true" doc:"the median"`
	P75  *T `yaml:"p75" doc:"the 75th percentile"`
	P90  *T `yaml:"p90" doc:"the 90th percentile"`
	P95  *T `yaml:"p95" doc:"the 95th percentile"`
	P99  *T `yaml:"p99" doc:"the 99th percentile"`
	P999 *T `yaml:"p999" doc:"the 99.9th percentile"`
	Max  *T `yaml:"max" doc:"the largest value"`
}

// Constant returns the distribution that is always value.
func Constant[T ~int64](value T) Distribution[T] { return Distribution[T]{Constant: &value} }

// Check refuses a distribution that has no form, several, or points out of order.
func (d Distribution[T]) Check() error {
	forms := 0
	for _, set := range []bool{d.Constant != nil, d.Exponential != nil, d.Uniform != nil, d.Median != nil || d.P99 != nil, d.Quantiles != nil} {
		if set {
			forms++
		}
	}
	switch {
	case forms != 1:
		return errors.New("give exactly one of: a constant, exponential, uniform, median with p99, quantiles")
	case d.Constant != nil && *d.Constant < 0:
		return Blame("constant", "cannot be negative")
	case d.Exponential != nil && *d.Exponential < 0:
		return Blame("exponential", "cannot be negative")
	case d.Uniform != nil && (len(d.Uniform) != 2 || d.Uniform[0] < 0 || d.Uniform[0] > d.Uniform[1]):
		return Blame("uniform", "needs two bounds, [low, high], with 0 ≤ low ≤ high")
	case d.Median != nil && d.P99 == nil:
		return Blame("median", "needs p99 beside it; for a constant, write the value alone")
	case d.P99 != nil && d.Median == nil:
		return Blame("p99", "needs median beside it")
	case d.Median != nil && *d.Median <= 0:
		return Blame("median", "must be above 0")
	case d.Median != nil && *d.P99 < *d.Median:
		return Blame("p99", "cannot be below the median")
	case d.Quantiles != nil:
		return d.Quantiles.check()
	}
	return nil
}

func (q Quantiles[T]) check() error {
	points := q.points()
	if q.P50 == nil || len(points) < 2 {
		return Blame("quantiles", "needs p50 and at least one more point")
	}
	if points[0].value < 0 {
		return Blame("quantiles."+points[0].name, "cannot be negative")
	}
	for i, p := range points[1:] {
		if p.value < points[i].value {
			return Blame("quantiles."+p.name, "cannot be below %s", points[i].name)
		}
	}
	return nil
}

// Mean returns the average value. That of the zero Distribution is 0.
func (d Distribution[T]) Mean() float64 {
	switch {
	case d.Exponential != nil:
		return float64(*d.Exponential)
	case d.Median != nil:
		sigma := d.sigma()
		return float64(*d.Median) * math.Exp(sigma*sigma/2)
	case d.Quantiles != nil:
		const step, reach = 1.0 / 256, 9 // in standard deviations
		valueAt, sum := d.Quantiles.curve(), 0.0
		for z := -reach + step/2; z < reach; z += step {
			sum += valueAt(z) * math.Exp(-z*z/2)
		}
		return sum * step / math.Sqrt(2*math.Pi)
	}
	return d.Inverse()(0.5) // the other forms are symmetric
}

// Inverse returns the function from a share u, 0 < u < 1, to the value that this share lies below.
func (d Distribution[T]) Inverse() func(u float64) float64 {
	switch {
	case d.Constant != nil:
		return func(float64) float64 { return float64(*d.Constant) }
	case d.Exponential != nil:
		return func(u float64) float64 { return -float64(*d.Exponential) * math.Log1p(-u) }
	case d.Uniform != nil:
		return func(u float64) float64 { return float64(d.Uniform[0]) + u*float64(d.Uniform[1]-d.Uniform[0]) }
	case d.Median != nil:
		sigma := d.sigma()
		return func(u float64) float64 { return float64(*d.Median) * math.Exp(sigma*normalScore(u)) }
	case d.Quantiles != nil:
		valueAt := d.Quantiles.curve()
		return func(u float64) float64 { return valueAt(normalScore(u)) }
	}
	return func(float64) float64 { return 0 }
}

func (d Distribution[T]) sigma() float64 {
	return math.Log(float64(*d.P99)/float64(*d.Median)) / normalScore(0.99)
}

// normalScore is the standard normal quantile, kept finite at 0 and 1.
func normalScore(u float64) float64 {
	const edge = 1 - 0x1p-52
	return math.Sqrt2 * math.Erfinv(min(max(2*u-1, -edge), edge))
}

type point struct {
	name         string
	score, value float64
}

// points lists the given quantiles in order. A dashboard's min and max are the extremes of many
// samples, so they stand at one in 10,000.
func (q Quantiles[T]) points() []point {
	var points []point
	for _, p := range []struct {
		name  string
		share float64
		value *T
	}{
		{"min", 0.0001, q.Min}, {"p50", 0.5, q.P50}, {"p75", 0.75, q.P75}, {"p90", 0.9, q.P90},
		{"p95", 0.95, q.P95}, {"p99", 0.99, q.P99}, {"p999", 0.999, q.P999}, {"max", 0.9999, q.Max},
	} {
		if p.value != nil {
			points = append(points, point{p.name, normalScore(p.share), float64(*p.value)})
		}
	}
	return points
}

// curve maps a normal score to a value. It is log-normal between neighbouring points, and the
// outermost pieces go on as far as min and max allow.
func (q Quantiles[T]) curve() func(score float64) float64 {
	points, low, high := q.points(), 0.0, float64(Never)
	if q.Min != nil {
		low = float64(*q.Min)
	}
	if q.Max != nil {
		high = float64(*q.Max)
	}
	return func(score float64) float64 {
		i := slices.IndexFunc(points[1:], func(p point) bool { return p.score >= score })
		if i < 0 {
			i = len(points) - 2
		}
		a, b := points[i], points[i+1]
		along := (score - a.score) / (b.score - a.score)
		value := along * b.value // zero has no logarithm
		if a.value > 0 {
			value = a.value * math.Pow(b.value/a.value, along)
		}
		return min(max(value, low), high)
	}
}

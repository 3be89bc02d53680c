package results

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cachedrill/cachedrill/internal/metric"
)

// Incidents says what a figure that counts things going wrong is made of, in the figure's own unit.
type Incidents struct {
	Squares float64 // the sum over all seeds of the square of what each incident added to its seed's figure
	Largest float64 // the most that one incident added
	Unseen  float64 // what one incident of a kind that no seed happened to have might add
}

// manyIncidents in each seed make the seeds' figures about normal. Unequal incidents count for less.
const manyIncidents = 10

// NewRareEstimate is NewEstimate for a figure that is a sum of incidents. Student's interval fails
// on these: most seeds have none or small ones, and so agree on a figure that is too low.
//
// This is the gamma interval of Fay and Feuer (1997) for weighted Poisson sums, whose upper end
// allows for one more incident. Its variance is never less than Student's interval implies, since
// incidents can share a cause. With many incidents the two intervals are the same.
func NewRareEstimate(m metric.Metric, runs []Number, incidents Incidents) Estimate {
	e := NewEstimate(m, runs, nil)
	values := WithData(runs)
	if len(values) < 2 {
		return e
	}
	if m.Better == metric.Higher { // what is rare is the shortfall from 100%
		for i := range values {
			values[i] = 1 - values[i]
		}
	}
	low, high := gammaInterval(values, incidents)
	if m.Unit == metric.Ratio && e.Mean <= 1 {
		high = min(high, 1)
	}
	if m.Better == metric.Higher {
		low, high = 1-high, 1-low
	}
	e.Low, e.High = min(Number(low), e.Mean), max(Number(high), e.Mean)
	return e
}

func gammaInterval(values []float64, incidents Incidents) (low, high float64) {
	n := float64(len(values))
	mean, variance := stat.MeanVariance(values, nil)
	total, between := n*mean, n*variance // both variances are those of the total

	poisson := incidents.Squares
	if total*total >= manyIncidents*n*poisson {
		poisson = 0
	}
	// Incidents that come like clockwork, such as one for each expiry, vary less than Poisson's. Believe
	// that only as far as the seeds prove it.
	poisson = min(poisson, between*(n-1)/distuv.ChiSquared{K: n - 1}.Quantile(0.01))

	spread := max(poisson, between*math.Pow(Student(len(values))/distuv.UnitNormal.Quantile(0.975), 2))
	// What the seeds have proved to be regular is no incident that could come once more.
	one := max(incidents.Unseen, min(incidents.Largest, math.Sqrt(poisson)))
	if total > 0 {
		one = max(one, max(poisson, between)/total) // the size of the incident that a typical event belongs to
	}
	return gammaQuantile(0.025, total, spread) / n, gammaQuantile(0.975, total+one, spread+one*one) / n
}

func gammaQuantile(p, mean, variance float64) float64 {
	const nearlyNormal = 1e4 // a shape beyond which the quantile is slow to find, and the skew is nothing
	switch shape := mean * mean / variance; {
	case mean <= 0:
		return 0
	case shape > nearlyNormal:
		return mean + distuv.UnitNormal.Quantile(p)*math.Sqrt(variance)
	default:
		return distuv.Gamma{Alpha: shape, Beta: mean / variance}.Quantile(p)
	}
}

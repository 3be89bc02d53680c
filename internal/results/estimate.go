package results

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cachedrill/cachedrill/internal/metric"
)

// Estimate is a metric over seeds, with the 95% interval of its mean. One seed gives no interval.
type Estimate struct {
	Mean Number   `json:"mean"`
	Low  Number   `json:"low"`
	High Number   `json:"high"`
	Runs []Number `json:"runs"`
	// Ceilings, if present, says that Runs are only "at least", and holds the most that each could reach.
	Ceilings []Number `json:"ceilings,omitempty"`
}

// NewEstimate summarises the runs of a metric. Runs without data are left out, except that one seed
// which never recovers leaves recovery_time without a value.
func NewEstimate(m metric.Metric, runs, ceilings []Number) Estimate {
	e := Estimate{Mean: Null, Low: Null, High: Null, Runs: runs, Ceilings: ceilings}
	if m.Name == "recovery_time" && slices.ContainsFunc(runs, Number.IsNull) {
		return e
	}
	mean, margin := interval(runs)
	e.Mean, e.Low, e.High = mean, max(0, mean-margin), mean+margin
	if m.Unit == metric.Ratio && mean <= 1 {
		e.High = min(e.High, 1)
	}
	return e
}

// WithData returns the numbers that are not null.
func WithData(runs []Number) []float64 {
	var values []float64
	for _, run := range runs {
		if !run.IsNull() {
			values = append(values, float64(run))
		}
	}
	return values
}

// Mean returns the mean of the numbers that are not null.
func Mean(runs []Number) Number {
	values := WithData(runs)
	switch {
	case len(values) == 0:
		return Null
	case slices.Min(values) == slices.Max(values): // a sum would round
		return Number(values[0])
	}
	return Number(stat.Mean(values, nil))
}

// Max returns the largest of the numbers that are not null.
func Max(runs []Number) Number {
	if values := WithData(runs); len(values) > 0 {
		return Number(slices.Max(values))
	}
	return Null
}

var studentQuantiles sync.Map // by the number of samples

// interval returns the mean and half the width of Student's 95% interval around it.
func interval(runs []Number) (mean, margin Number) {
	values := WithData(runs)
	if len(values) < 2 {
		return Mean(runs), Null
	}
	return Mean(runs), Number(Student(len(values)) * stat.StdErr(stat.StdDev(values, nil), float64(len(values))))
}

// Student returns how many standard errors a 95% interval reaches from the mean of so many samples.
func Student(samples int) float64 {
	t, known := studentQuantiles.Load(samples)
	if !known {
		t = distuv.StudentsT{Sigma: 1, Nu: float64(samples - 1)}.Quantile(0.975)
		studentQuantiles.Store(samples, t)
	}
	return t.(float64)
}

// Margin returns how far the interval reaches from the mean on its longer side, before it was cut off at 0 or 1.
func (e Estimate) Margin() Number {
	if e.Low == 0 && e.High == 1 { // neither end is left to tell
		_, margin := interval(e.Runs)
		return max(margin, e.Mean, 1-e.Mean)
	}
	return max(e.High-e.Mean, e.Mean-e.Low)
}

// Most returns the most that each run could reach.
func (e Estimate) Most() []Number {
	if e.Ceilings != nil {
		return e.Ceilings
	}
	return e.Runs
}

// Total returns the sum over the seeds.
func (e Estimate) Total() (sum float64) {
	for _, value := range WithData(e.Runs) {
		sum += value
	}
	return sum
}

// Difference returns the mean of a - b, paired by seed, and half the width of its 95% interval.
func Difference(a, b []Number) (mean, margin Number) {
	differences := make([]Number, min(len(a), len(b)))
	for i := range differences {
		differences[i] = a[i] - b[i]
	}
	return interval(differences)
}

// Below reports whether e is less than other beyond the noise, even if e reaches its ceilings.
func (e Estimate) Below(other Estimate) bool {
	mean, margin := Difference(e.Most(), other.Runs)
	return !e.Mean.IsNull() && !other.Mean.IsNull() && !math.IsInf(float64(mean), 0) && mean+margin < 0
}

package report

import (
	"math"
	"strconv"
	"strings"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

// intervalText writes an estimate's interval as a margin, or as a range where a reader who applied
// the margin would get less than 0 or more than 100%, or would be far off on the shorter side.
func intervalText(e results.Estimate, unit metric.Unit) string {
	margin := quantity(float64(e.Margin()), unit, 2)
	mean, reach := asRead(float64(e.Mean), unit, 3), asRead(float64(e.Margin()), unit, 2)
	below := e.Margin() > e.Mean || reach > mean
	above := unit == metric.Ratio && e.Mean <= 1 && (e.Mean+e.Margin() > 1 || mean+reach > 1+1e-12)
	lopsided := min(e.High-e.Mean, e.Mean-e.Low) < 0.7*e.Margin()
	if !below && !above && !lopsided {
		return "±" + strings.TrimSuffix(margin, "/s")
	}
	return Range(e, unit)
}

// Range writes the ends of an estimate's interval, to follow its mean.
func Range(e results.Estimate, unit metric.Unit) string {
	if e.Low < e.High/1000 {
		e.Low = 0 // its digits would say nothing
	}
	count := 2
	if unit == metric.Ratio && e.Low > 0.9 && e.Low < 1 { // two digits of its distance from 100%
		count = 3 - int(math.Floor(math.Log10(float64(100-100*e.Low))))
	}
	low, high := quantity(float64(e.Low), unit, count), quantity(float64(e.High), unit, 2)
	if m := multipleFor(float64(e.Low), unit); e.Low == 0 || m == multipleFor(float64(e.High), unit) {
		low = strings.TrimSuffix(low, m.name)
	}
	return "(" + strings.TrimSuffix(low, "/s") + "–" + strings.TrimSuffix(high, "/s") + ")"
}

// asRead returns a value as quantity rounds it.
func asRead(value float64, unit metric.Unit, count int) float64 {
	m := multipleFor(value, unit)
	number, err := strconv.ParseFloat(strings.TrimSuffix(quantity(value, unit, count), m.name), 64)
	if err != nil {
		return value // it is written as a word
	}
	return number * m.size
}

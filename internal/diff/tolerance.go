package diff

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/spell"
)

// Tolerances holds by how much of its old value each metric may get worse.
type Tolerances map[string]float64

// everyMetric stands for the metrics that have no tolerance of their own.
const everyMetric = "all"

// ParseTolerances reads items such as latency_p99=5%, each of which may be a list with commas.
func ParseTolerances(given []string) (Tolerances, error) {
	all, names := Tolerances{}, append(metric.Names(), everyMetric)
	for _, list := range given {
		for item := range strings.SplitSeq(list, ",") {
			name, value, _ := strings.Cut(item, "=")
			number, isShare := strings.CutSuffix(strings.TrimSpace(value), "%")
			percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
			if !isShare || err != nil || !(percent >= 0) || math.IsInf(percent, 1) {
				return nil, fmt.Errorf("expected a metric and a percentage of its old value, such as latency_p99=5%%; got %q", item)
			}
			i := spell.Index(names, strings.TrimSpace(name))
			if i < 0 {
				return nil, errors.New(spell.Unknown("metric", name, names))
			}
			if _, twice := all[names[i]]; twice {
				return nil, fmt.Errorf("%s is given twice", names[i])
			}
			all[names[i]] = percent / 100
		}
	}
	return all, nil
}

// Apply lets the moves pass that stay within their tolerance. Losing the slo never passes, nor a move from 0.
func (t Tolerances) Apply(d *results.Diff) {
	d.Regression = false
	for i := range d.Moves {
		shift := &d.Moves[i]
		share, own := t[shift.Metric]
		if !own {
			share = t[everyMetric]
		}
		_, isMetric := metric.Lookup(shift.Metric)
		if shift.Worse && isMetric && share > 0 && math.Abs(float64(shift.To-shift.From)) <= share*float64(shift.From) {
			shift.Worse, shift.Tolerated = false, true
		}
		d.Regression = d.Regression || shift.Worse
	}
}

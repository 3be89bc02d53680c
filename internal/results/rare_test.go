package results

import (
	"math"
	"slices"
	"testing"

	"github.com/cachedrill/cachedrill/internal/metric"
)

func TestRareEstimates(t *testing.T) {
	steady := []Number{1000, 1010, 990, 1020, 980}
	student := estimate("stale_reads", steady...)
	for name, c := range map[string]struct {
		metric    string
		runs      []Number
		incidents Incidents
		low, high Number
	}{
		// Garwood's limits for Poisson counts of 0 and 10 are 0 to 3.689 and 4.795 to 18.39.
		"none seen":          {"stale_reads", make([]Number, 5), Incidents{Unseen: 100}, 0, 3.689 * 100 / 5},
		"ten equal":          {"stale_reads", []Number{7, 21, 14, 14, 14}, Incidents{Squares: 10 * 49, Largest: 7, Unseen: 1}, 4.795 * 7 / 5, 18.39 * 7 / 5},
		"none short of 100%": {"good_ratio", slices.Repeat([]Number{1}, 5), Incidents{Unseen: 0.1}, 1 - 3.689*0.1/5, 1},
		"many small":         {"stale_reads", steady, Incidents{Squares: 5000, Largest: 1, Unseen: 1}, student.Low, student.High},
		"like clockwork":     {"stale_reads", slices.Repeat([]Number{1000}, 5), Incidents{Squares: 5e6, Largest: 1000, Unseen: 1}, 1000, 1000.6},
	} {
		m, _ := metric.Lookup(c.metric)
		e := NewRareEstimate(m, c.runs, c.incidents)
		if math.Abs(float64(e.Low-c.low)) > 0.001*float64(c.low) || math.Abs(float64(e.High/c.high-1)) > 0.001 || e.Low.IsNull() || e.High.IsNull() {
			t.Errorf("%s: got %v to %v, want %v to %v", name, e.Low, e.High, c.low, c.high)
		}
	}
}

package fit

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/results"
)

// timeline counts requests by steps of time, which double as the trace goes on.
type timeline struct {
	step   time.Duration
	counts []float64
	last   time.Duration
	fine   bool // its times have fractions of a second
}

const mostSteps = 512

func (t *timeline) count(at time.Duration) {
	for at/t.step >= mostSteps {
		for i, n := range t.counts {
			t.counts[i] = 0
			t.counts[i/2] += n
		}
		t.step, t.counts = 2*t.step, t.counts[:(len(t.counts)+1)/2]
	}
	for int(at/t.step) >= len(t.counts) {
		t.counts = append(t.counts, 0)
	}
	t.counts[at/t.step]++
	t.last, t.fine = at, t.fine || at%time.Second != 0
}

// duration takes a time in whole seconds to stand for all of its second.
func (t *timeline) duration() time.Duration {
	if t.fine {
		return t.last
	}
	return t.last + time.Second
}

func (t *timeline) rates(requests int64) results.FitRate {
	mean := float64(requests) / t.duration().Seconds()
	rate := results.FitRate{Mean: results.Number(mean), Step: t.step.Seconds(), Points: []float64{}}
	for i, n := range t.counts {
		// A sliver of a last step would give a wild rate.
		if covered := min(t.step, t.duration()-time.Duration(i)*t.step); covered >= t.step/2 || i == 0 {
			rate.Points = append(rate.Points, n/covered.Seconds())
		}
	}
	rate.Peak = results.Number(max(mean, slices.Max(rate.Points)))
	return rate
}

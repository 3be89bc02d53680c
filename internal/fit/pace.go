package fit

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/results"
)

// pace counts requests by steps of time, which double as the trace goes on.
type pace struct {
	step   time.Duration
	counts []float64
	last   time.Duration
	fine   bool // its times have fractions of a second
}

const mostSteps = 512

func (p *pace) count(at time.Duration) {
	for at/p.step >= mostSteps {
		for i, n := range p.counts {
			p.counts[i] = 0
			p.counts[i/2] += n
		}
		p.step, p.counts = 2*p.step, p.counts[:(len(p.counts)+1)/2]
	}
	for int(at/p.step) >= len(p.counts) {
		p.counts = append(p.counts, 0)
	}
	p.counts[at/p.step]++
	p.last, p.fine = at, p.fine || at%time.Second != 0
}

// duration takes a time in whole seconds to stand for all of its second.
func (p *pace) duration() time.Duration {
	if p.fine {
		return p.last
	}
	return p.last + time.Second
}

func (p *pace) rates(requests int64) results.FitRate {
	mean := float64(requests) / p.duration().Seconds()
	rate := results.FitRate{Mean: results.Number(mean), Step: p.step.Seconds(), Points: []float64{}}
	for i, n := range p.counts {
		// A sliver of a last step would give a wild rate.
		if covered := min(p.step, p.duration()-time.Duration(i)*p.step); covered >= p.step/2 || i == 0 {
			rate.Points = append(rate.Points, n/covered.Seconds())
		}
	}
	rate.Peak = results.Number(max(mean, slices.Max(rate.Points)))
	return rate
}

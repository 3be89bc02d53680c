package workload

// This file cuts a stream's rate into segments, from which the clock draws arrival times.

import (
	"math"
	"time"
)

// segment is a stretch of time over which a rate is a line or a wave. Times are in nanoseconds.
type segment struct {
	from, to float64
	a, b     float64 // the rates at the two ends, or a wave's low and high
	period   float64 // of a wave
	trough   float64 // an instant at which the wave is at its low
}

// angle returns how far a wave has turned at an instant, in radians.
func (l segment) angle(t float64) float64 { return 2 * math.Pi * (t - l.trough) / l.period }

func (l segment) rateAt(t float64) float64 {
	if l.period > 0 {
		return l.a + (l.b-l.a)*(1-math.Cos(l.angle(t)))/2
	}
	return l.a + (l.b-l.a)*(t-l.from)/(l.to-l.from)
}

func (l segment) requests() float64 {
	area := (l.a + l.b) / 2 * (l.to - l.from)
	if l.period > 0 {
		area -= (l.b - l.a) * l.period / (4 * math.Pi) * (math.Sin(l.angle(l.to)) - math.Sin(l.angle(l.from)))
	}
	return area
}

// segments splits the stream's rate into segments, for a run that warms up from `from` and is measured until
// `until`.
func (s Stream) segments(from, until time.Duration) []segment {
	var segments []segment
	scale := s.admitted() / float64(time.Second)
	add := func(l segment) {
		l.a, l.b = l.a*scale, l.b*scale
		if end := float64(until); l.to > end {
			if l.period == 0 {
				l.b = l.rateAt(end)
			}
			l.to = end
		}
		if l.from < l.to {
			segments = append(segments, l)
		}
	}
	rate, start, end := s.rate(), float64(s.start()), float64(s.end(until))
	// unchanging adds a constant rate or a wave.
	unchanging := func(r Rate, from, to float64) {
		if w := r.Wave; w != nil {
			add(segment{from: from, to: to, a: float64(w.Low), b: float64(w.High), period: float64(w.Period), trough: start})
		} else if c := r.Constant; c != nil {
			add(segment{from: from, to: to, a: float64(*c), b: float64(*c)})
		}
	}
	if s.Standing() {
		unchanging(rate.before(1), float64(from), 0)
	}
	unchanging(rate, start, end)
	for i := 1; i < len(rate.Ramp); i++ {
		length := (end - start) / float64(len(rate.Ramp)-1)
		add(segment{from: start + float64(i-1)*length, to: start + float64(i)*length, a: float64(rate.Ramp[i-1]), b: float64(rate.Ramp[i])})
	}
	for i, step := range rate.Steps {
		to := end
		if i+1 < len(rate.Steps) {
			to = min(end, float64(rate.Steps[i+1].At))
		}
		add(segment{from: float64(step.At), to: to, a: float64(step.Rate), b: float64(step.Rate)})
	}
	return segments
}

// segmentsBefore returns the segments from an instant up to 0s, as if the stream had run all along.
func (s Stream) segmentsBefore(from time.Duration) []segment {
	s.At, s.For = nil, nil
	return s.segments(from, 0)
}

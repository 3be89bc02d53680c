package workload

import (
	"math"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
)

// ended is the time of the next arrival when there are no more.
const ended = math.MaxFloat64

// clock generates the arrival times of a Poisson process. Where the rate varies it uses thinning: it draws at the
// segment's highest rate and keeps a share of the draws (Lewis and Shedler, 1979).
type clock struct {
	next      float64 // the time of the next arrival
	gap       float64 // the mean time between draws
	flatUntil float64 // the rate is constant until then, so no draw is thinned
	random    random.Source
	segments  []segment // the current one first
}

func newClock(segments []segment, source random.Source) clock {
	c := clock{random: source, segments: slices.DeleteFunc(segments, func(l segment) bool { return max(l.a, l.b) <= 0 })}
	c.enterSegment()
	c.settle()
	return c
}

func (c *clock) draw() { c.next += c.random.Exp() * c.gap }

func (c *clock) advance() {
	if c.draw(); c.next >= c.flatUntil {
		c.settle()
	}
}

// settle draws further arrival times until thinning keeps one.
func (c *clock) settle() {
	for len(c.segments) > 0 {
		switch l := &c.segments[0]; {
		case c.next >= l.to:
			c.segments = c.segments[1:]
			c.enterSegment()
		case l.a == l.b || c.random.Float() < l.rateAt(c.next)*c.gap:
			return
		default:
			c.draw()
		}
	}
}

// enterSegment makes the first draw of the current segment.
func (c *clock) enterSegment() {
	if len(c.segments) == 0 {
		c.next = ended
		return
	}
	l := c.segments[0]
	c.gap, c.flatUntil = 1/max(l.a, l.b), l.from
	if l.a == l.b {
		c.flatUntil = l.to
	}
	c.next = l.from + c.random.Exp()*c.gap
}

// instant rounds down, so that an arrival stays inside its stream's span.
func instant(nanoseconds float64) time.Duration { return time.Duration(math.Floor(nanoseconds)) }

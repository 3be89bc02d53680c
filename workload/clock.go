package workload

import (
	"math"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
)

// ended is the next arrival of a clock that has no more.
const ended = math.MaxFloat64

// clock makes the instants of a Poisson process. Where the rate varies it draws at the leg's highest
// rate and keeps a share (Lewis and Shedler, 1979).
type clock struct {
	next      float64 // the coming arrival
	gap       float64 // the mean time between draws
	flatUntil float64 // a draw before this needs no second look
	random    random.Source
	legs      []leg // the current one first
}

func newClock(legs []leg, source random.Source) clock {
	c := clock{random: source, legs: slices.DeleteFunc(legs, func(l leg) bool { return max(l.a, l.b) <= 0 })}
	c.enterLeg()
	c.settle()
	return c
}

func (c *clock) draw() { c.next += c.random.Exp() * c.gap }

func (c *clock) advance() {
	if c.draw(); c.next >= c.flatUntil {
		c.settle()
	}
}

// settle moves on from a draw until one is kept.
func (c *clock) settle() {
	for len(c.legs) > 0 {
		switch l := &c.legs[0]; {
		case c.next >= l.to:
			c.legs = c.legs[1:]
			c.enterLeg()
		case l.a == l.b || c.random.Float() < l.rateAt(c.next)*c.gap:
			return
		default:
			c.draw()
		}
	}
}

// enterLeg makes the first draw of the current leg.
func (c *clock) enterLeg() {
	if len(c.legs) == 0 {
		c.next = ended
		return
	}
	l := c.legs[0]
	c.gap, c.flatUntil = 1/max(l.a, l.b), l.from
	if l.a == l.b {
		c.flatUntil = l.to
	}
	c.next = l.from + c.random.Exp()*c.gap
}

// instant rounds down, so that an arrival stays inside its stream's span.
func instant(nanoseconds float64) time.Duration { return time.Duration(math.Floor(nanoseconds)) }

package faults

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/units"
)

// Occurrence is one period in which a fault is active. Conditions remember which occurrence set what, so that
// overlapping faults combine and each undoes only its own settings.
type Occurrence struct {
	effects *int64
	length  time.Duration // the fault's `for`, or 0
	ends    time.Duration
	undo    []func()
	ended   bool
}

// Start injects the fault once, and adds what it affects to a count. Its `for` counts from an instant.
func (f Fault) Start(target Target, from time.Duration, effects *int64) *Occurrence {
	o := &Occurrence{effects: effects, ends: units.Never}
	if f.For != nil {
		o.length, o.ends = *f.For, from+*f.For
	}
	f.Options.Inject(target, o)
	return o
}

// End undoes all that the occurrence set.
func (o *Occurrence) End() {
	o.ended = true
	for _, undo := range o.undo {
		undo()
	}
	o.undo = nil
}

func (o *Occurrence) affected(count int) { *o.effects += int64(count) }

type setting[T any] struct {
	by    *Occurrence
	value T
}

// condition is one thing that faults can change, such as a node's speed. It holds the setting of each active
// fault.
type condition[T any] struct {
	settings []setting[T]
	// Changed, if set, is called after each setting starts or ends.
	Changed func()
}

// On reports whether any fault has set the condition.
func (c *condition[T]) On() bool { return len(c.settings) > 0 }

func (c *condition[T]) set(by *Occurrence, value T) {
	c.settings = append(c.settings, setting[T]{by, value})
	by.undo = append(by.undo, func() {
		c.settings = slices.DeleteFunc(c.settings, func(s setting[T]) bool { return s.by == by })
		c.notify()
	})
	c.notify()
}

func (c *condition[T]) notify() {
	if c.Changed != nil {
		c.Changed()
	}
}

// Applies reports whether the condition is on, and if so counts one affected operation.
func (c *condition[T]) Applies() bool {
	for _, s := range c.settings {
		s.by.affected(1)
	}
	return c.On()
}

// Hold is a yes-or-no condition, which is on while any fault sets it.
type Hold struct{ condition[struct{}] }

func (h *Hold) hold(by *Occurrence) { h.set(by, struct{}{}) }

// Outage is a Hold whose end is known.
type Outage struct{ Hold }

// Delay returns when something that is due at an instant can get through.
func (o *Outage) Delay(due time.Duration) time.Duration {
	for _, s := range o.settings {
		s.by.affected(1)
		due = max(due, s.by.ends)
	}
	return due
}

// Factor multiplies a time by the factor of each active fault.
type Factor struct{ condition[float64] }

// slowest keeps a product of factors from overflowing the clock.
const slowest = 1000 * time.Hour

// Stretch returns a time as the faults make it.
func (f *Factor) Stretch(span time.Duration) time.Duration {
	for _, s := range f.settings {
		s.by.affected(1)
		span = time.Duration(min(float64(span)*s.value, float64(slowest)))
	}
	return span
}

// Extra adds the delay of each active fault.
type Extra struct{ condition[time.Duration] }

// Stretch returns a delay as the faults make it.
func (e *Extra) Stretch(span time.Duration) time.Duration {
	for _, s := range e.settings {
		s.by.affected(1)
		span += s.value
	}
	return span
}

// Chance is a random failure. Each active fault causes it independently, with its own probability.
type Chance struct{ condition[float64] }

// Samples reports whether the failure happens this time. It draws a number from 0 up to 1 for each active fault,
// until one of them applies.
func (c *Chance) Samples(draw func() float64) bool {
	for _, s := range c.settings {
		if draw() < s.value {
			s.by.affected(1)
			return true
		}
	}
	return false
}

// Total returns the chance that any of the faults happens.
func (c *Chance) Total() (chance float64) {
	for _, s := range c.settings {
		chance = either(chance, s.value)
	}
	return chance
}

// Latest is a number that the most recent fault decides.
type Latest struct{ condition[int] }

// Or returns the number, or the usual one when no fault sets it.
func (l *Latest) Or(usual int) int {
	if !l.On() {
		return usual
	}
	last := l.settings[len(l.settings)-1]
	if last.value != usual {
		last.by.affected(1)
	}
	return last.value
}

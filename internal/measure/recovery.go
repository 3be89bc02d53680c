package measure

import (
	"math"
	"slices"
	"time"
)

// Recovery says what a service has to recover from, and by when.
type Recovery struct {
	// Disturbances are in the order of their starts. The time to recover from one counts from its To.
	Disturbances []Span
	Until        time.Duration
}

// Equal reports whether both have the same disturbances and deadline. Either may be nil.
func (r *Recovery) Equal(other *Recovery) bool {
	return r == other || r != nil && other != nil && r.Until == other.Until && slices.Equal(r.Disturbances, other.Disturbances)
}

// addBadSecond adds a bad second to the outages, which are the unbroken stretches of such seconds.
func (a *account) addBadSecond(second Span) {
	if last := len(a.outages) - 1; last >= 0 && a.outages[last].To == second.From {
		a.outages[last].To = second.To
	} else {
		a.outages = append(a.outages, second)
	}
}

// recoveryTime returns the longest time for which an outage outlasted its cause.
func (a *account) recoveryTime() float64 {
	var longest time.Duration
	for _, outage := range a.outages {
		if outage.To >= a.Recovery.Until {
			return math.NaN()
		}
		all := a.Recovery.Disturbances
		if len(all) == 0 {
			continue
		}
		// An outage that ended before the scope began counts only if it followed the last disturbance.
		if outage.To > a.From || outage.To > all[len(all)-1].From {
			longest = max(longest, overrun(outage, all))
		}
	}
	return longest.Seconds()
}

// overrun returns for how long an outage outlasted its cause. The cause is the disturbance that began last
// before it, together with those that overlap that one and ended during the outage.
func overrun(outage Span, all []Span) time.Duration {
	began := all[0].From
	for _, d := range all {
		// A request counts in the second of its arrival, so an outage can seem to begin a second early.
		if next := outage.From + time.Second; d.From < next || d.From == next && began < outage.From {
			began = d.From
		}
	}
	ended, over := began, false
	for _, d := range all {
		if d.From <= ended && d.To >= began && d.To.Truncate(time.Second) <= outage.To {
			ended, over = max(ended, d.To), true
		}
	}
	if !over {
		return 0
	}
	return max(0, outage.To-ended)
}

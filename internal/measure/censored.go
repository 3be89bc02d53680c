package measure

// This file deals with ages and windows that the end of the run cut short.

import (
	"slices"
	"time"
)

// censored holds lengths of time that the end of the run may have cut short. seen has each as it was measured, and
// most has the length that it could have reached.
type censored struct{ seen, most histogram }

func (c *censored) add(seen, most time.Duration, count int64) {
	c.seen.add(seen, count)
	c.most.add(most, count)
}

func (c *censored) lengths() Lengths {
	return Lengths{Count: c.seen.total, Seen: c.seen.quantiles(), Most: c.most.quantiles()}
}

// openAges uses the stale windows to estimate whether a longer run would have seen older stale reads.
type openAges struct {
	oldest, reach time.Duration // the longest window that is open at the end: up to the end, and at its full length
	all, growing  float64       // seconds of all windows, and of those that opened in the run and outlast it
}

func (o *openAges) addWindow(open Span, end time.Duration) {
	seen := min(open.To, end) - open.From
	if seen <= 0 {
		return
	}
	o.all += seen.Seconds()
	if open.To <= end {
		return
	}
	o.oldest, o.reach = max(o.oldest, seen), max(o.reach, open.To-open.From)
	if open.From >= 0 {
		o.growing += seen.Seconds()
	}
}

// ceiling returns the most that quantile q of the ages could reach, or 0 if the end of the run did not cut it short.
//
// Where writes keep replacing outdated copies, a few young windows are open at any instant, and say nothing about
// the greatest age. So the maximum counts as cut short only if an open window is at least half as old. The
// percentiles count as cut short only if staleness was still growing: most of the stale time belongs to windows that
// opened in the run and are still open.
func (o *openAges) ceiling(q, greatestAge float64) float64 {
	if o.growing > o.all/2 || q == 1 && o.oldest.Seconds() >= greatestAge/2 {
		return seconds(o.reach)
	}
	return 0
}

func (a *account) ageLengths() Lengths {
	l := Lengths{Count: a.all.staleAge.total, Seen: a.all.staleAge.quantiles()}
	l.Most = l.Seen
	if ceiling := a.ages.ceiling(0, 0); ceiling > 0 {
		l.Most = slices.Clone(l.Seen)
		for i := range l.Most {
			l.Most[i] = max(l.Most[i], ceiling)
		}
	}
	return l
}

func (f *Figures) setCensored(name string, lengths *censored, q float64) {
	f.setAtLeast(name, orZero(lengths.seen.quantile(q)), orZero(lengths.most.quantile(q)))
}

func (f *Figures) setAtLeast(name string, seen, most float64) {
	f.Values[name] = seen
	if most > seen {
		f.Ceilings[name] = most
	}
}

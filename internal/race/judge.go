package race

import (
	"slices"

	"github.com/cachedrill/cachedrill/internal/explain"
)

// harms says which properties a schedule broke, by explain.Harm.
type harms [2]bool

// lastWriter returns the writer whose value the database ended with, or nil if no write of this schedule is there.
func (o *outcome) lastWriter() *client {
	if i := slices.IndexFunc(o.clients, func(c *client) bool { return c.word == o.truth }); i >= 0 {
		return o.clients[i]
	}
	return nil
}

// answer returns the value that a read showed, or 0. Of a page with an old and a new part, that is the old one.
func (o *outcome) answer(c *client) word {
	if o.lists && slices.Contains(c.shown, o.truth) {
		return o.truth
	}
	if i := slices.IndexFunc(c.shown, func(w word) bool { return w != o.truth }); i >= 0 && !o.lists {
		return c.shown[i]
	}
	return newest(c.shown)
}

// judge compares the reads with the write that the database ended with. Only that one is known to have been committed:
// a command can succeed although the service refused its request.
func (o *outcome) judge() (found harms) {
	last := o.lastWriter()
	for _, c := range o.clients {
		if shown := o.answer(c); c.writes() || shown == 0 || shown == o.truth {
			continue
		}
		found[explain.WrongCopy] = found[explain.WrongCopy] || c.beganAt >= o.quietAt
		found[explain.StaleRead] = found[explain.StaleRead] || last != nil && last.endedAt < c.beganAt
	}
	return found
}

// blind reports whether a last read showed no value, so that the cache could not be judged.
func (o *outcome) blind() bool {
	return slices.ContainsFunc(o.cached, func(c *client) bool { return len(c.shown) == 0 })
}

// sound reports whether the schedule went as planned.
func (o *outcome) sound() bool { return !o.strayed && !o.timedOut && !o.unsettled && !o.blind() }

package fit

import (
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/workload/trace"
)

// model is what a fitted scenario says of the traffic and of the cache that it met.
type model struct {
	groups   []group
	capacity int64  // in entries, or 0 for no limit
	solved   bool   // the capacity gives the hit ratio that the trace records
	warm     bool   // the cache starts in its steady state
	pattern  string // of the strategy
	ttl      float64
}

// group is a kind of data with its stream. Its keys follow one law.
type group struct {
	keys          int64
	exponent      float64 // of Zipf's law; 0 is uniform
	reads, writes float64 // in the whole trace
	sizes         *results.FitSizes
}

func (m model) keys() (total int64) {
	for _, g := range m.groups {
		total += g.keys
	}
	return total
}

// oneLaw returns the simplest model's groups: reads and writes follow one Zipf law, and sizes are independent of it.
func oneLaw(f *results.Fit, c *census) []group {
	return []group{{
		keys: f.Zipf.Keys, exponent: f.Zipf.Exponent, sizes: sizesOf(c.keys, (*key).playedSize),
		reads: float64(c.ops[trace.Read]), writes: float64(c.requests() - c.ops[trace.Read]),
	}}
}

func newModel(f *results.Fit, c *census, groups []group) model {
	m := model{groups: groups, capacity: max(1, (f.Trace.Keys+5)/10), pattern: "cache-aside"}
	if c.ops[trace.Write]+c.ops[trace.Increment] > c.ops[trace.Delete] {
		m.pattern = "update-after"
	}
	if len(f.TTLs) > 0 {
		m.ttl = f.TTLs[0].TTL
	}
	if c.all.misses() > 0 {
		m.warm = !c.startsEmpty()
	} else { // the start of a long trace would say little about the rest
		m.warm = !spanOf(f, c).whole
	}
	return m
}

package fit

import (
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/workload/trace"
)

// model is what a fitted scenario says of the traffic and of the cache that it met.
type model struct {
	groups   []group
	capacity int64   // in entries, or 0 for no limit
	solved   bool    // the capacity gives the hit ratio that the trace records
	warm     bool    // the cache starts in its steady state
	pattern  string  // of the strategy
	ttl      float64 // the most common
	oneTTL   bool    // every group has that one, as a trace that is played must
}

// group is a kind of data with its stream. Its keys follow one law.
type group struct {
	name, prefix  string  // the prefix is empty unless the trace has several
	ttl           float64 // of its prefix, or 0 if it has the model's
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

// oneLaw returns the simplest groups for some keys: reads and writes follow one Zipf law, and sizes are independent of it.
func oneLaw(keys []key, _ int) []group {
	g := group{sizes: sizesOf(keys, (*key).playedSize)}
	for i := range keys {
		g.reads, g.writes = g.reads+float64(keys[i].reads), g.writes+float64(keys[i].writes)
	}
	law := fitZipf(readCounts(keys))
	g.keys, g.exponent = law.Keys, law.Exponent
	return []group{g}
}

func readCounts(keys []key) (counts []int64) {
	for i := range keys {
		if keys[i].reads > 0 {
			counts = append(counts, keys[i].reads)
		}
	}
	return counts
}

// groupsBy divides the keys of each main prefix into at most so many groups.
func (c *census) groupsBy(divide func(keys []key, most int) []group) (all []group) {
	prefixes, keys, _ := c.byPrefix(false)
	for _, p := range prefixes {
		ttl, _ := storedTTL(keys[p.text])
		for i, g := range divide(keys[p.text], mostGroups/len(prefixes)) {
			if g.name = fmt.Sprintf("group%d", i+1); len(prefixes) > 1 {
				g.name, g.prefix, g.ttl = p.name, p.text, ttl
			}
			if len(prefixes) > 1 && i > 0 {
				g.name += fmt.Sprintf("-%d", i+1)
			}
			all = append(all, g)
		}
	}
	return all
}

// ownTTLs reports whether the groups differ in their TTLs.
func (m model) ownTTLs() bool {
	return !m.oneTTL && m.ttl > 0 && slices.ContainsFunc(m.groups, func(g group) bool { return g.ttl > 0 && g.ttl != m.ttl })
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

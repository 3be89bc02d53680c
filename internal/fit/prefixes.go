package fit

// This file divides keys by their main prefixes, and gathers what the files say of each.

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/cachedrill/cachedrill/internal/production"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/spell"
)

const (
	mostMain  = 7    // prefixes, besides the rest
	mainShare = 0.01 // of the reads, or of the sampled keys
)

// prefix is what the files say of a kind of data. Each field named …From says where a setting came from, for its comment in the scenario.
type prefix struct {
	name, text string // the text is empty for the rest
	captured   *capture
	sampled    []production.Key
	sizes      *results.FitSizes
	jitter     float64
	tier       int               // from 1, if it is one of several that the prefix is written as
	read       production.Timing // of its own table, if it has one
	write      production.Timing
	table      string

	keysFrom, ttlFrom, sizeFrom, patternFrom string // empty where it is to be solved for
}

func prefixOf(name []byte) string { return strings.ToValidUTF8(string(prefixPattern.Find(name)), "?") }

var lastPart = regexp.MustCompile(`[^:/|._-]*[:/|._-]*$`)

// mainPrefixes maps each prefix to the main one that it counts as, or to none. A rare one counts as its
// parent, since its last part may be a name, as in user:alice:.
func mainPrefixes(weights map[string]float64) map[string]string {
	var total float64
	main := map[string]string{}
	for _, text := range slices.Sorted(maps.Keys(weights)) {
		main[text], total = text, total+weights[text]
	}
	sums := func() map[string]float64 {
		sums := map[string]float64{}
		for text, weight := range weights {
			sums[main[text]] += weight // whole numbers, so the order does not matter
		}
		return sums
	}
	for range 4 {
		sum := sums()
		for text, as := range main {
			if parent := lastPart.ReplaceAllString(as, ""); sum[as] < mainShare*total && parent != "" {
				main[text] = parent
			}
		}
	}
	sum := sums()
	delete(sum, "")
	ranked := heaviestFirst(sum)
	for text, as := range main {
		if sum[as] < mainShare*total || !slices.Contains(ranked[:min(len(ranked), mostMain)], as) {
			main[text] = ""
		}
	}
	return main
}

func heaviestFirst(weights map[string]float64) []string {
	return slices.SortedFunc(maps.Keys(weights), func(a, b string) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(a, b)) })
}

var notInName = regexp.MustCompile(`[^\pL\d]+`)

// nameFor returns a name for a kind of data that needs no quotes, in a scenario or in a path of --set.
func nameFor(text string, alone bool, taken []string) string {
	base := strings.Trim(notInName.ReplaceAllString(text, "-"), "-")
	switch {
	case base == "" && alone:
		base = "rows"
	case base == "":
		base = "other"
	case !regexp.MustCompile(`^\pL`).MatchString(base) || slices.Contains([]string{"null", "true", "false"}, strings.ToLower(base)):
		base = "key-" + base
	}
	base = string([]rune(base)[:min(len([]rune(base)), 40)])
	name := base
	for n := 'b'; spell.Index(taken, name) >= 0; n++ {
		name = fmt.Sprintf("%s-%c", base, n)
	}
	return name
}

// named returns the prefixes with their names, the heaviest first.
func named(weights map[string]float64) []*prefix {
	var all []*prefix
	var names []string
	for _, text := range heaviestFirst(weights) {
		names = append(names, nameFor(text, len(weights) == 1, names))
		all = append(all, &prefix{name: names[len(names)-1], text: text})
	}
	return all
}

// byPrefix divides the trace's keys. The rest joins the busiest prefix if it is too little to describe.
// If asked to, it leaves out prefixes that are never read, such as those of locks and counters.
func (c *census) byPrefix(onlyRead bool) (prefixes []*prefix, keys map[string][]key, unread int64) {
	texts, weights := make([]string, len(c.keys)), map[string]float64{}
	for i := range c.keys {
		k := &c.keys[i]
		texts[i] = prefixOf(c.names[k.nameAt:][:k.nameLength])
		weights[texts[i]] += float64(k.reads)
	}
	main, keys, reads := mainPrefixes(weights), map[string][]key{}, map[string]float64{}
	for i, k := range c.keys {
		if onlyRead && main[texts[i]] == "" && weights[texts[i]] == 0 {
			unread += k.writes
			continue
		}
		as := main[texts[i]]
		keys[as], reads[as] = append(keys[as], k), reads[as]+float64(k.reads)
	}
	if rest, has := reads[""]; has && rest < mainShare/10*float64(c.all.reads) {
		delete(reads, "")
		busiest := named(reads)[0].text
		keys[busiest] = append(keys[busiest], keys[""]...)
	}
	return named(reads), keys, unread
}

// sampledPrefixes divides a sample of the cache's keys among the prefixes of a trace, or else by its own.
func sampledPrefixes(sample []production.Key, prefixes []*prefix) []*prefix {
	if prefixes == nil {
		weights, sums := map[string]float64{}, map[string]float64{}
		for _, k := range sample {
			weights[prefixOf([]byte(k.Name))]++
		}
		for text, as := range mainPrefixes(weights) {
			sums[as] += weights[text]
		}
		if sums[""] < mainShare*float64(len(sample)) {
			delete(sums, "")
		}
		prefixes = named(sums)
	}
	for _, k := range sample {
		var longest *prefix
		for _, p := range prefixes {
			if strings.HasPrefix(k.Name, p.text) && (longest == nil || len(p.text) > len(longest.text)) {
				longest = p
			}
		}
		if longest != nil {
			longest.sampled = append(longest.sampled, k)
		}
	}
	return prefixes
}

// storedTTL returns the mean TTL that keys were stored with, and how far it varies either way as a share.
// It is infinite if most had none, and 0 if no key was stored.
func storedTTL(keys []key) (ttl, jitter float64) {
	var ttls []float64
	stored := 0
	for i := range keys {
		if k := &keys[i]; k.ttl > 0 {
			ttls = append(ttls, float64(k.ttl))
		} else if k.fills+k.stores > 0 {
			stored++
		}
	}
	switch {
	case stored > len(ttls):
		return math.Inf(1), 0
	case ttls == nil:
		return 0, 0
	}
	slices.Sort(ttls)
	at := func(share float64) float64 { return stat.Quantile(share, stat.Empirical, ttls, nil) }
	// A spread that is even in its middle is jitter. Otherwise the prefix has several TTLs, and the median stands for them.
	if spread := (at(0.9) - at(0.1)) / 1.6 / at(0.5); spread > 0.02 && spread < 0.9 && at(0.3) < at(0.5) && at(0.5) < at(0.7) {
		return threeDigits(stat.Mean(ttls, nil)), spread
	}
	return threeDigits(at(0.5)), 0
}

// names reports whether a table is called as a part of the prefix is, in the singular or the plural.
func (p *prefix) names(table string) bool {
	return slices.ContainsFunc(append(strings.Split(p.name, "-"), p.name), func(part string) bool {
		part = spell.Plain(part)
		return slices.Contains([]string{part, part + "s", part + "es", strings.TrimSuffix(part, "y") + "ies", strings.TrimSuffix(part, "s")}, spell.Plain(table))
	})
}

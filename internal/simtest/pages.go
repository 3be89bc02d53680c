package simtest

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/cachedrill/cachedrill/strategies"
)

var (
	dataLine     = regexp.MustCompile(`(?m)^data: \{(.*)\}$`)
	streamStart  = regexp.MustCompile(`\{(name: (users|others)|attack:)`)
	strategyLine = regexp.MustCompile(`(?m)^strategies: \[\{(pattern: .*)\}\]$`)
)

// ForPages reports whether a design, which begins with its pattern, is only for a derived kind.
func ForPages(design string) bool {
	name, _, _ := strings.Cut(design, ",")
	part, _ := strategies.Lookup(name)
	return part.ForPages
}

// WithPages adds a random derived kind to a scenario of one kind of data and one strategy, and moves that strategy
// to it. Pages are read at a rate, and there are about so many.
func WithPages(r *rand.Rand, source string, rate, pages int) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	from := fmt.Sprintf("{data: rows, rows: %s, reorder: %s, pick: %s}", pick("1", "3"), pick("0%", "30%"), pick("uniform", "zipf"))
	kinds, forBoxes := fmt.Sprintf("{name: pages, keys: %d, built_from: %s}", pages, from), ""
	if r.IntN(3) == 0 {
		kinds = fmt.Sprintf("{name: boxes, keys: %d, built_from: %s}, {name: pages, keys: %[1]d, built_from: [{data: boxes, rows: 2, reorder: %[3]s}, {data: rows, rows: 1}]}",
			pages, from, pick("0%", "20%"))
		forBoxes = ", boxes: " + pick("cache-aside", "tag-versions", "id-list")
	}
	source = dataLine.ReplaceAllString(source, "data: [{name: rows, $1}, "+kinds+"]")
	source = strategyLine.ReplaceAllString(source, fmt.Sprintf("strategies: [{pattern: %s, per_data: {rows: {ttl: %s}, pages: {$1}%s}}]",
		pick("cache-aside", "lease", "delete-first", "delete-in-transaction", "update-after", "locked", "ttl-only"), pick("2s", "30s"), forBoxes))
	browse := fmt.Sprintf("{name: browse, data: pages, rate: %d/s, batch: %s}", rate, pick("1", "1", "2"))
	if r.IntN(2) == 0 {
		source = strings.Replace(source, "read_back: {", "read_back: {data: pages, ", 1)
	}
	if one := regexp.MustCompile(`(?m)^workload: \{(.*)\}$`); one.MatchString(source) {
		return one.ReplaceAllString(source, "workload: [{data: rows, $1}, "+browse+"]")
	}
	source = streamStart.ReplaceAllString(source, "{data: rows, $1")
	return strings.Replace(strings.Replace(source, "workload: [", "workload: ["+browse+", ", 1), "workload:\n", "workload:\n  - "+browse+"\n", 1)
}

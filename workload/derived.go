package workload

// This file describes derived kinds of data, such as lists and pages, and checks what they are built from.

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/cachedrill/cachedrill/units"
)

// Source is one kind of data that the pages of a derived kind show.
type Source struct {
	Data    string      `yaml:"data" required:"true" short:"scalar" doc:"the kind of data that its rows come from; it may be derived too"`
	Rows    int         `yaml:"rows" default:"20" min:"1" max:"1000" doc:"how many of them each page shows"`
	Pick    Popularity  `yaml:"pick" default:"uniform" doc:"how each page's rows are drawn"`
	Reorder units.Ratio `yaml:"reorder" default:"0%" doc:"the share of updates that also change which rows one other page should show"`
}

// The limits of a derived kind. Its rows count through all levels: 5 fragments of 20 rows are 100.
const (
	MaxPageRows = 1000
	maxLinks    = 50_000_000 // pages times the rows and fragments of each
)

// Derived reports whether the kind is built from others.
func (d Data) Derived() bool { return len(d.BuiltFrom) > 0 }

// Members returns how many rows or fragments a page shows directly.
func (d Data) Members() (count int) {
	for _, source := range d.BuiltFrom {
		count += source.Rows
	}
	return count
}

// Reach returns, by kind of data, how many of its keys are behind one page, through all levels.
// The kinds must have no cycle.
func Reach(all []Data, kind int) []int {
	known := make([][]int, len(all))
	var reach func(kind int) []int
	reach = func(kind int) []int {
		if known[kind] != nil {
			return known[kind]
		}
		counts := make([]int, len(all))
		for _, source := range all[kind].BuiltFrom {
			from := IndexOf(all, source.Data)
			counts[from] += source.Rows
			for deeper, count := range reach(from) {
				counts[deeper] = min(counts[deeper]+source.Rows*count, maxLinks)
			}
		}
		known[kind] = counts
		return counts
	}
	return reach(kind)
}

// Cycle returns the names along which a kind is built from itself, or nil. Every source must be known.
func Cycle(all []Data, kind int) []string {
	visited := make([]bool, len(all))
	var search func(at int) []string
	search = func(at int) []string {
		visited[at] = true
		for _, source := range all[at].BuiltFrom {
			next := IndexOf(all, source.Data)
			if next == kind {
				return []string{all[at].Name, all[kind].Name}
			}
			if !visited[next] {
				if rest := search(next); rest != nil {
					return append([]string{all[at].Name}, rest...)
				}
			}
		}
		return nil
	}
	return search(kind)
}

// CheckSources refuses a derived kind that its sources cannot fill, or that is too large. No kind may have a cycle.
func CheckSources(all []Data, kind int) error {
	var m problems
	d, plain, links := all[kind], 0, 0
	for from, count := range Reach(all, kind) {
		if links += count; !all[from].Derived() {
			plain += count
		}
		m.when(count > 0 && all[from].Keys > math.MaxUint32, "built_from", "%s has over 4 billion keys, which is the limit for a source", all[from].Name)
	}
	for i, source := range d.BuiltFrom {
		from, field := all[IndexOf(all, source.Data)], "built_from."+strconv.Itoa(i)
		m.when(units.Count(source.Rows) > from.Keys, field+".rows", "a page cannot show %d different rows of %s, which has %d", source.Rows, from.Name, from.Keys)
		source.Pick.checkAgainst(from, field+".pick", &m)
	}
	m.when(plain > MaxPageRows, "built_from", "a page would show %d rows in all, and the limit is 1,000", plain)
	m.when(plain <= MaxPageRows && float64(links)*float64(d.Keys) > maxLinks, "keys",
		"%v pages of %d rows each are over the limit of 50 million rows in all; scale the pages and the rate down together", d.Keys, links)
	return errors.Join(m...)
}

// ListsChange reports whether the streams can change which rows a page of the kind, or one of its fragments, should show.
func ListsChange(all []Data, kind int, streams []Stream) bool {
	changes := func(source Source) bool {
		return source.Reorder > 0 || slices.ContainsFunc(streams, func(s Stream) bool { return s.Data == source.Data && s.Churns() })
	}
	for from, count := range Reach(all, kind) {
		if (from == kind || count > 0) && slices.ContainsFunc(all[from].BuiltFrom, changes) {
			return true
		}
	}
	return false
}

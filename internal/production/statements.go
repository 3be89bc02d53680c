package production

// This file reads pg_stat_statements, and MySQL's and MariaDB's events_statements_summary_by_digest.

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// Statements is a database's reads and writes of the service's tables.
type Statements struct {
	File, Source string
	All          []Statement
}

// Statement is one kind of query. Its text is not kept, since it may hold values. Times are seconds.
type Statement struct {
	Table        string // the first that it names, in lower case
	Writes       bool
	Calls        float64
	Mean, Spread float64 // the standard deviation is 0 if the export does not tell it
}

// columns names those of one source, in order of preference.
type columns struct {
	source, text, calls  string
	total, mean, spreads []string
	p99                  string
	unit                 float64 // of its times, in seconds
}

var sources = []columns{
	{
		source: "pg_stat_statements", text: "query", calls: "calls", unit: 1e-3,
		total: []string{"total_exec_time", "total_time"}, mean: []string{"mean_exec_time", "mean_time"}, spreads: []string{"stddev_exec_time", "stddev_time"},
	},
	{source: "the digest summary", text: "digest_text", calls: "count_star", unit: 1e-12, total: []string{"sum_timer_wait"}, mean: []string{"avg_timer_wait"}, p99: "quantile_99"},
}

func readStatements(name, text string) (*Statements, error) {
	t, err := readTable(text)
	if err != nil {
		return nil, err
	}
	c := t.columns
	total, mean := t.column(c.total...), t.column(c.mean...)
	if total < 0 && mean < 0 {
		return nil, fmt.Errorf("it has no column of times; export %s or %s too", c.total[0], c.mean[0])
	}
	spread, p99 := t.column(c.spreads...), t.column(c.p99)
	t.findDecimalMark(total, mean, spread)
	found := &Statements{File: name, Source: c.source}
	for _, row := range t.rows {
		s, ours := classify(row.cells[t.column(c.text)])
		if !ours {
			continue
		}
		if s.Calls = t.number(row, t.column(c.calls), true); s.Calls == 0 {
			continue
		}
		whole := c.unit < 1e-9 // picoseconds have no fractions
		if total >= 0 {
			s.Mean = c.unit * t.number(row, total, whole) / s.Calls
		} else {
			s.Mean = c.unit * t.number(row, mean, whole)
		}
		if spread >= 0 {
			s.Spread = c.unit * t.number(row, spread, false)
		} else if p99 >= 0 {
			s.Spread = spreadFor(s.Mean, c.unit*t.number(row, p99, true))
		}
		if s.Mean > 3600 {
			t.fail(row, "a mean time of over an hour; export the times in the server's own unit")
		}
		found.All = append(found.All, s)
	}
	if t.err == nil && !slices.ContainsFunc(found.All, func(s Statement) bool { return !s.Writes && s.Mean > 0 }) {
		t.err = errors.New("it holds no timed SELECT from a table of the service; export it as a user who may see all statements, from the server that the service reads")
	}
	return found, t.err
}

// z99 is the 99th percentile of the standard normal distribution.
const z99 = 2.326

// spreadFor returns the standard deviation of the log-normal distribution with this mean and 99th percentile.
func spreadFor(mean, p99 float64) float64 {
	if p99 <= mean || mean == 0 {
		return 0
	}
	sigma := z99 - math.Sqrt(max(0, z99*z99-2*math.Log(p99/mean)))
	return mean * math.Sqrt(math.Expm1(sigma*sigma))
}

const (
	modifiers = `(?:\s+(?:ignore|low_priority|high_priority|delayed|quick)\b)*` // MySQL's
	writeVerb = `(?:(?:insert|replace|merge)` + modifiers + `\s+into|update` + modifiers + `|delete` + modifiers + `\s+from)`
)

const tableName = "((?:[\"`]?[\\pL_][\\pL\\d_$]*[\"`]?\\s*\\.\\s*)?)[\"`]?([\\pL_][\\pL\\d_$]{0,63})[\"`]?"

var (
	// ignored matches comments, strings, and the functions and operators that have a FROM of their own.
	ignored     = regexp.MustCompile(`(?is)/\*.*?\*/|--[^\n]*|'[^']*'|\b(?:extract|substring|trim)[\x60"]?\s*\([^()]*\)|\bis\s+(?:not\s+)?distinct\s+from\b`)
	writeTable  = regexp.MustCompile(`(?is)^[\s(]*(?:with\b.*?[()]\s*)?` + writeVerb + `\s+(?:only\s+)?` + tableName)
	selectTable = regexp.MustCompile(`(?is)^[\s(]*(?:select|with)\b.*?\bfrom\s+(?:only\s+)?` + tableName)
	ownedByDB   = regexp.MustCompile("^[\"`]?(pg_|information_schema|performance_schema|(mysql|sys)[\"`]?\\s*\\.|dual$|unnest$|generate_series$)")
	errNoHeader = errors.New("it lacks a column; export query and calls, or DIGEST_TEXT and COUNT_STAR, with the times")
)

// classify reports false for what is no read or write of the service's tables.
func classify(text string) (s Statement, ours bool) {
	text = ignored.ReplaceAllString(strings.ReplaceAll(text, `\n`, "\n"), " ")
	match := writeTable.FindStringSubmatch(text)
	if s.Writes = match != nil; !s.Writes {
		match = selectTable.FindStringSubmatch(text)
	}
	if match == nil {
		return s, false
	}
	s.Table = strings.ToLower(match[2])
	return s, !ownedByDB.MatchString(s.Table) && !ownedByDB.MatchString(strings.ToLower(match[1]))
}

// Timing is how long some statements take together, as a log-normal distribution. Times are seconds.
type Timing struct{ Calls, Median, P99, Mean float64 }

// Timing sums up the reads or the writes of the tables that are wanted. It leaves out statements with under
// a hundredth of the busiest one's calls: a nightly report would otherwise set the time of a read.
func (s *Statements) Timing(writes bool, wanted func(table string) bool) (t Timing) {
	chosen := slices.DeleteFunc(slices.Clone(s.All), func(s Statement) bool { return s.Writes != writes || !wanted(s.Table) || s.Mean == 0 })
	if len(chosen) == 0 {
		return t
	}
	const usualSpread, widest = 0.5, 2 // of the mean; one stalled query can make a standard deviation far wider
	busiest := slices.MaxFunc(chosen, func(a, b Statement) int { return cmp.Compare(a.Calls, b.Calls) })
	var squares float64
	for _, s := range chosen {
		if s.Calls >= busiest.Calls/100 {
			spread := min(cmp.Or(s.Spread, usualSpread*s.Mean), widest*s.Mean)
			t.Calls, t.Mean, squares = t.Calls+s.Calls, t.Mean+s.Calls*s.Mean, squares+s.Calls*(s.Mean*s.Mean+spread*spread)
		}
	}
	t.Mean /= t.Calls
	variance := max(0, math.Log(squares/t.Calls/(t.Mean*t.Mean))) // of the logarithm
	t.Median = t.Mean * math.Exp(-variance/2)
	t.P99 = t.Median * math.Exp(z99*math.Sqrt(variance))
	return t
}

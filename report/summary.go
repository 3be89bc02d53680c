package report

// This file makes Markdown that is short enough for a pull request, and refers to no other file.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

const mostSummaryLines = 40

// shortMarkdown cuts the longest lists and tables until the blocks fit in mostSummaryLines. So what matters
// most must come first in each. `rest` says where the whole is.
func shortMarkdown(rest string, blocks ...Block) []byte {
	for most := mostSummaryLines; ; most-- {
		m := &markdown{}
		for _, b := range blocks {
			if b = shortened(b, most, rest); b != nil {
				m.block(b)
			}
		}
		if text := strings.TrimSuffix(m.String(), "\n"); strings.Count(text, "\n") <= mostSummaryLines || most == 1 {
			return []byte(text)
		}
	}
}

// shortened returns a list or table with at most so many lines and a note of the rest, or nil if it is empty.
func shortened(b Block, most int, rest string) Block {
	more := func(count int) string { return fmt.Sprintf("… and %d more %s", count, rest) }
	switch b := b.(type) {
	case List:
		var lines List
		for _, s := range b {
			lines = append(lines, Statement{Tone: s.Tone, Text: strings.TrimSpace(s.Text + " " + strings.Join(s.Details, " · "))})
		}
		if len(lines) > most+1 {
			lines = append(lines[:most], Statement{Text: more(len(b) - most)})
		}
		if lines == nil {
			return nil
		}
		return lines
	case Table:
		if len(b.Rows) > most+1 {
			last := TextRow(make([]string, len(b.Header))...)
			last.Cells[0].Text = more(len(b.Rows) - most)
			b.Rows = append(slices.Clone(b.Rows[:most]), last)
		}
		if len(b.Rows) == 0 {
			return nil
		}
		return b
	}
	return b
}

// summary has the verdict, the main figures and what to do. Strategies that are required or meet the slo come first.
func summary(r *results.Results) []byte {
	table := withSLOColumn(metricTable(r, wholeRun, metric.Main...), r)
	rows := table.Rows
	table.Rows = nil
	for _, i := range sortedIndices(r.Strategies, func(s results.Strategy) float64 {
		switch {
		case slices.Contains(r.Required, s.Name):
			return 0
		case meets(s):
			return 1
		}
		return 2
	}) {
		table.Rows = append(table.Rows, rows[i])
	}
	slo, _ := sloStatements(r)
	lead := min(len(slo), 1)
	statements := slices.Concat(requirements(r), liveStatements(r), sweepStatements(r), slo[:lead], expectations(r), disagreements(r))
	if harm := harms(r); harm.Tone == Caution {
		statements = append(statements, harm)
	}
	statements = slices.Concat(statements, cautions(r.Warnings), slo[lead:])
	return shortMarkdown("in "+HTMLFile, Heading(r.Name), Text(heading(r).Subtitle+"."), statements, table, briefAdvice(r), Code(r.Command))
}

// requirements says whether the strategies of `run --require` pass.
func requirements(r *results.Results) List {
	var failures []string
	for _, t := range r.Trials() {
		if t.Required && t.Standing() != results.Met {
			failures = append(failures, t.Label+": "+strings.Join(shortcomings(t.Unmet(), nil), "; "))
		}
	}
	names := listInWords(namesWhere(r.Strategies, func(s results.Strategy) bool { return slices.Contains(r.Required, s.Name) }))
	switch {
	case failures != nil:
		return List{{Bad, "Failed: " + names + " must meet the SLO.", failures[:min(len(failures), mostNamed)]}}
	case names != "":
		return List{{Tone: Good, Text: "Passed: " + names + " must meet the SLO, and " + plural(len(r.Required), "does.", "do.")}}
	}
	return nil
}

package report

import (
	"cmp"
	"fmt"

	"github.com/cachedrill/cachedrill/internal/condition"
	"github.com/cachedrill/cachedrill/internal/results"
)

// Diff returns the page of what changed between two results.
func Diff(d *results.Diff) Page {
	verdict := List{{Tone: Good, Text: "No regression."}}
	if d.Regression {
		verdict[0] = Statement{Tone: Bad, Text: "A regression."}
	}
	verdict[0].Text += fmt.Sprintf(" %s beyond the noise, allowing for %d comparisons.", Count(len(d.Moves), "figure moved", "figures moved"), d.Comparisons)
	for i, only := range [][]string{d.Removed, d.Added} {
		if len(only) > 0 {
			verdict = append(verdict, Statement{Tone: Caution, Text: "Only in the " + []string{"old", "new"}[i] + " results, so not compared: " + series(only) + "."})
		}
	}
	p := Page{Sections: []Section{{Blocks: []Block{verdict}}}}
	settings := Table{Header: []string{"Setting", "Old", "New"}, Prose: true}
	for _, s := range d.Settings {
		settings.Rows = append(settings.Rows, TextRow(s.Path, cmp.Or(s.Old, noData), cmp.Or(s.New, noData)))
	}
	moves := Table{Header: []string{"Strategy and metric", "Old", "New", "It is"}}
	for _, m := range d.Moves {
		row := TextRow(m.Strategy+": "+m.Metric, value(m.Metric, m.From, false), value(m.Metric, m.To, false), "neither")
		if m.Metric == condition.MeetsSLO {
			row.Cells[1].Text, row.Cells[2].Text = fmt.Sprint(m.From == 1), fmt.Sprint(m.To == 1)
		}
		if m.Worse {
			row.Cells[3] = Cell{Text: "worse", Tone: Bad}
		} else if m.Better {
			row.Cells[3] = Cell{Text: "better", Tone: Good}
		}
		moves.Rows = append(moves.Rows, row)
	}
	for i, t := range []Table{settings, moves} {
		if len(t.Rows) > 0 {
			p.Sections = append(p.Sections, Section{[]string{"Settings that changed", "Figures that moved"}[i], []Block{t}})
		}
	}
	return p
}

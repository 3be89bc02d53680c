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
	onlyIn := func(side string, strategies []string) {
		if len(strategies) > 0 {
			verdict = append(verdict, Statement{Tone: Caution, Text: "Only in the " + side + " results, so not compared: " + listInWords(strategies) + "."})
		}
	}
	onlyIn("old", d.Removed)
	onlyIn("new", d.Added)
	p := PageOf(verdict)
	settings := Table{Header: []string{"Setting", "Old", "New"}, Prose: true}
	for _, s := range d.Settings {
		settings.Rows = append(settings.Rows, TextRow(s.Path, cmp.Or(s.Old, noData), cmp.Or(s.New, noData)))
	}
	moves := Table{Header: []string{"Strategy and metric", "Old", "New", "It is"}}
	for _, m := range d.Moves {
		row := TextRow(m.Strategy+": "+m.Metric, metricText(m.Metric, m.From, false), metricText(m.Metric, m.To, false), "neither")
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
	if len(settings.Rows) > 0 {
		p.Sections = append(p.Sections, Section{"Settings that changed", []Block{settings}})
	}
	if len(moves.Rows) > 0 {
		p.Sections = append(p.Sections, Section{"Figures that moved", []Block{moves}})
	}
	return p
}

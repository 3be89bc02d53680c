package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/internal/condition"
	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

// Diff returns the page of what changed between two results.
func Diff(d *results.Diff) Page {
	p := PageOf(diffVerdict(d))
	for _, t := range []Table{changedSettings(d), mainFigures(d), otherMoves(d)} {
		if len(t.Rows) > 0 {
			p.Sections = append(p.Sections, Section{Blocks: []Block{t}})
		}
	}
	return p
}

// DiffMarkdown is Diff for a pull request.
func DiffMarkdown(d *results.Diff) []byte {
	return shortMarkdown("without --markdown", diffVerdict(d), mainFiguresByStrategy(d), Text("A change without a word beside it is within the noise."), otherMoves(d), changedSettings(d))
}

func diffVerdict(d *results.Diff) List {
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
	return verdict
}

func changedSettings(d *results.Diff) Table {
	t := Table{Header: []string{"Setting", "Old", "New"}, Prose: true}
	for _, s := range d.Settings {
		t.Rows = append(t.Rows, TextRow(s.Path, cmp.Or(s.Old, noData), cmp.Or(s.New, noData)))
	}
	return t
}

// shiftOf returns a figure's move beyond the noise, or nil.
func shiftOf(d *results.Diff, m results.Move) *results.Shift {
	if i := slices.IndexFunc(d.Moves, func(s results.Shift) bool { return s.Strategy == m.Strategy && s.Metric == m.Metric }); i >= 0 {
		return &d.Moves[i]
	}
	return nil
}

// moveRow has a figure's name, its old and its new value, and a word on the change.
func moveRow(d *results.Diff, m results.Move) Row {
	change := Cell{Text: "moved"}
	switch shift := shiftOf(d, m); {
	case shift == nil:
		change.Text = "within noise"
	case shift.Worse:
		change = Cell{Text: "worse", Tone: Bad}
	case shift.Better:
		change = Cell{Text: "better", Tone: Good}
	case shift.Tolerated:
		change = Cell{Text: "worse, within tolerance", Tone: Caution}
	}
	row := TextRow(m.Strategy+": "+m.Metric, metricText(m.Metric, m.From, false), metricText(m.Metric, m.To, false))
	if m.Metric == condition.MeetsSLO {
		row.Cells[1].Text, row.Cells[2].Text = fmt.Sprint(m.From == 1), fmt.Sprint(m.To == 1)
	}
	return Row{Cells: append(row.Cells, change)}
}

func mainFigures(d *results.Diff) Table {
	t := Table{Header: []string{"Main metric", "Old", "New", "Change"}}
	for _, m := range d.Main {
		t.Rows = append(t.Rows, moveRow(d, m))
	}
	return t
}

// mainFiguresByStrategy has one row for each strategy, those that got worse first.
func mainFiguresByStrategy(d *results.Diff) Table {
	t, strategies := briefTable("Strategy"), slices.Collect(slices.Chunk(d.Main, len(metric.Main)))
	for _, i := range sortedIndices(strategies, func(own []results.Move) float64 {
		return firstIf(slices.ContainsFunc(d.Moves, func(s results.Shift) bool { return s.Worse && s.Strategy == own[0].Strategy }))
	}) {
		row := TextRow(strategies[i][0].Strategy)
		for _, m := range strategies[i] {
			cells := moveRow(d, m).Cells
			cell := Cell{Text: cells[1].Text + " → " + cells[2].Text}
			if shift := shiftOf(d, m); shift != nil {
				if cell.Note = "(" + cells[3].Text + ")"; shift.Worse {
					cell.Tone = Best
				}
			}
			row.Cells = append(row.Cells, cell)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// otherMoves has the moves of all but the main metrics, those for the worse first.
func otherMoves(d *results.Diff) Table {
	t := Table{Header: []string{"Other metric", "Old", "New", "Change"}}
	for _, i := range sortedIndices(d.Moves, func(s results.Shift) float64 { return firstIf(s.Worse) }) {
		if m := d.Moves[i].Move; !slices.Contains(metric.Main, m.Metric) {
			t.Rows = append(t.Rows, moveRow(d, m))
		}
	}
	return t
}

package report

import (
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/internal/results"
)

var verdictTones = map[results.Verdict]Tone{results.Holds: Good, results.Broken: Bad, results.Unknown: Caution}

// Verified names what a verification is about.
func Verified(v results.Verification) string {
	if v.Data != "" {
		return v.Strategy + " (" + v.Data + ")"
	}
	return v.Strategy
}

// Verdicts returns the table of `verify`, with its bounds.
func Verdicts(all []results.Verification) Page {
	t := Table{Header: slices.Concat([]string{"Strategy", "Fault"}, results.PropertyNames[:], []string{"States"})}
	for _, v := range all {
		row := TextRow(Verified(v), v.Fault)
		for _, finding := range v.Properties.All() {
			row.Cells = append(row.Cells, Cell{Text: string(finding.Verdict), Tone: verdictTones[finding.Verdict]})
		}
		row.Cells = append(row.Cells, Cell{Text: fmt.Sprint(v.States)})
		t.Rows = append(t.Rows, row)
	}
	return PageOf(append([]Block{t}, verdictNotes(all)...)...)
}

// verdictNotes states each of the bounds and each reason for "unknown" once, with whom it is about.
func verdictNotes(all []results.Verification) (notes []Block) {
	var texts, everyone []string
	about := map[string][]string{}
	add := func(list []string, item string) []string {
		if slices.Contains(list, item) {
			return list
		}
		return append(list, item)
	}
	for _, v := range all {
		own := []string{"“holds” means within these bounds: " + v.Bounds + "."}
		for _, finding := range v.Properties.All() {
			if finding.Verdict == results.Unknown {
				own = append(own, "“unknown” means that no violation was found, but "+finding.Reason+".")
			}
		}
		for _, text := range own {
			texts, about[text] = add(texts, text), add(about[text], inSentence(Verified(v)))
		}
		everyone = add(everyone, Verified(v))
	}
	for _, text := range texts {
		if len(about[text]) < len(everyone) {
			text = "For " + listInWords(about[text]) + ", " + text
		}
		notes = append(notes, Text(text))
	}
	return notes
}

// verdictTable sets each strategy's verdicts beside its measured rates.
func verdictTable(r *results.Results) []Block {
	t := Table{Header: []string{"Strategy", "Stale reads", "Lost writes"}, Prose: true}
	var all []results.Verification
	for i, s := range r.Strategies {
		for j, v := range s.Verified {
			if j == 0 || v.Data != s.Verified[j-1].Data {
				row, metrics := strategyRow(r, i), s.Metrics
				if v.Data != "" {
					row.Cells[0].Note, metrics = v.Data, s.Data[v.Data]
				}
				row.Cells = append(row.Cells, estimateCell(metrics, "stale_ratio"), estimateCell(metrics, "lost_writes"))
				t.Rows = append(t.Rows, row)
			}
			if len(t.Rows) == 1 {
				t.Header = append(t.Header, faultHeader(v.Fault))
			}
			row := &t.Rows[len(t.Rows)-1]
			row.Cells, all = append(row.Cells, verdictCell(v)), append(all, v)
		}
	}
	if len(all) == 0 {
		return nil
	}
	return append([]Block{
		Heading("Can it go wrong at all?"),
		Text("The rates were measured. The verdicts come from trying every interleaving on one row, with one kind of fault at a time, whether or not this scenario has it. " +
			"“Can stay stale”: an old copy outlasts all work in flight. “Stale reads”: a read can be old, but the copies end up right. cachedrill verify prints the shortest sequence of each."),
		t,
	}, verdictNotes(all)...)
}

func faultHeader(fault string) string {
	if fault == "none" {
		return "No fault"
	}
	return "With " + fault
}

// verdictCell names the gravest property that is broken.
func verdictCell(v results.Verification) Cell {
	p, open := v.Properties, ""
	for _, worst := range []struct {
		results.Finding
		name, words string
	}{{p.Durable, "durable", "loses writes"}, {p.Converges, "converges", "can stay stale"}, {p.FreshReads, "fresh_reads", "stale reads"}} {
		if worst.Verdict == results.Broken && worst.Story != nil {
			return Cell{Text: worst.words, Note: worst.Cause + open, Tone: Bad}
		}
		if worst.Verdict == results.Unknown {
			open += "; " + worst.name + " unknown"
		}
	}
	if open == "" {
		return Cell{Text: string(results.Holds), Tone: Good}
	}
	return Cell{Text: string(results.Unknown), Tone: Caution}
}

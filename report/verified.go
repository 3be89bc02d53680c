package report

import (
	"fmt"
	"slices"
	"strings"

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
	return verdicts(all, "Strategy", results.PropertyNames[:], "States")
}

// ServiceVerdicts returns the table of `race`, which counts schedules and cannot judge `durable`.
func ServiceVerdicts(v results.Verification) Page {
	return verdicts([]results.Verification{v}, "Searched", results.PropertyNames[:2], "Schedules")
}

func verdicts(all []results.Verification, subject string, properties []string, effort string) Page {
	t := Table{Header: slices.Concat([]string{subject, "Fault"}, properties, []string{effort})}
	for _, v := range all {
		row, findings := TextRow(Verified(v), v.Fault), v.Properties.All()
		for _, finding := range findings[:len(properties)] {
			row.Cells = append(row.Cells, Cell{Text: string(finding.Verdict), Tone: verdictTones[finding.Verdict]})
		}
		row.Cells = append(row.Cells, Cell{Text: fmt.Sprint(v.States)})
		t.Rows = append(t.Rows, row)
	}
	return PageOf(append([]Block{t}, verdictNotes(all)...)...)
}

// note is a bound or a reason for "unknown", with the strategies and the faults that it is about.
type note struct {
	text               string
	strategies, faults []string
}

func (n *note) add(v results.Verification) {
	if name := inSentence(Verified(v)); !slices.Contains(n.strategies, name) {
		n.strategies = append(n.strategies, name)
	}
	if !slices.Contains(n.faults, v.Fault) {
		n.faults = append(n.faults, v.Fault)
	}
}

// scope says whom and what the note is about, unless it is about everything.
func (n *note) scope(everything *note) string {
	var parts []string
	if len(n.strategies) < len(everything.strategies) {
		parts = append(parts, "for "+listInWords(n.strategies))
	}
	if len(n.faults) < len(everything.faults) {
		parts = append(parts, "under "+listInWords(n.faults))
	}
	if parts == nil {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

func addNote(notes []*note, text string, v results.Verification) []*note {
	i := slices.IndexFunc(notes, func(n *note) bool { return n.text == text })
	if i < 0 {
		i, notes = len(notes), append(notes, &note{text: text})
	}
	notes[i].add(v)
	return notes
}

// verdictNotes states each bound and each reason for "unknown" once.
func verdictNotes(all []results.Verification) (blocks []Block) {
	var everything note
	var bounds, doubts []*note
	for _, v := range all {
		everything.add(v)
		for bound := range strings.SplitSeq(v.Bounds, results.BoundSeparator) {
			bounds = addNote(bounds, bound, v)
		}
		for _, finding := range v.Properties.All() {
			if finding.Verdict == results.Unknown {
				doubts = addNote(doubts, finding.Reason, v)
			}
		}
	}
	var others List
	for i, n := range bounds {
		if text := n.text + n.scope(&everything); i == 0 {
			blocks = append(blocks, Text("“holds” means within these bounds: "+text+"."))
		} else {
			others = append(others, Statement{Text: strings.ToUpper(text[:1]) + text[1:] + "."})
		}
	}
	if others != nil {
		blocks = append(blocks, others)
	}
	for _, n := range doubts {
		blocks = append(blocks, Text("“unknown” means that no violation was found, but "+n.text+n.scope(&everything)+"."))
	}
	return blocks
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
		Text("The rates were measured. The verdicts come from trying every interleaving on one row, with one kind of fault at a time, whether or not this scenario has it. cachedrill verify --fault all tries more kinds. " +
			"“Can stay stale”: an old copy outlasts all work in flight. “Stale reads”: a read can be old, but the copies end up right. cachedrill verify also prints the shortest sequence of each."),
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

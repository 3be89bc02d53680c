package report

import (
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/internal/results"
)

func tuningPage(t *results.Tuning) Page {
	if t.Sizing != nil {
		return sizingPage(t)
	}
	p := Page{Title: t.Name, Subtitle: fmt.Sprintf("%s tried in %s", Count(t.Designs, "design", "designs"), Count(t.Runs, "run", "runs"))}
	shown, title := t.Winners, "These are the simplest strategies found that meet the SLO:"
	if len(shown) == 0 {
		shown, title = t.Nearest, "No design that was tried meets the SLO; these come nearest:"
	}
	if len(t.Winners) == 0 && slices.ContainsFunc(shown, func(d results.Design) bool { return d.Standing() == results.TooClose }) {
		title = "No design that was tried is known to meet the SLO; these come nearest:"
	}
	var list List
	table, paste := briefTable("Strategy"), []Block{Text("Under strategies, in a file without defaults:")}
	for _, d := range shown {
		s := Statement{Tone: Good, Text: d.Name}
		if s.Details = shortcomings(d.Unmet(), d.Harms); len(d.Harms) == 0 && d.Standing() == results.TooClose {
			s.Tone = Unsure
		} else if s.Details != nil || len(t.Winners) == 0 {
			s.Tone = Bad
		}
		for _, less := range d.Without {
			broken := shortcomings(less.Missed, less.Harms)
			if broken == nil {
				broken = []string{"it still meets the SLO on these seeds"}
			}
			for _, text := range broken {
				s.Details = append(s.Details, "without "+less.Defence+", "+text)
			}
		}
		list = append(list, s)
		table.Rows = append(table.Rows, briefRow(d.Name, d.Brief))
		paste = append(paste, Code("- "+d.YAML))
	}
	list = append(list, cautions(t.Warnings)...)
	note := fmt.Sprintf("Winners were confirmed on at least %d seeds that the search did not use, and the figures are from those.", len(t.FreshSeeds))
	if len(t.Winners) == 0 {
		note = "A design wins only if it clearly meets the SLO, also on seeds that the search did not use."
	}
	if !t.Exhaustive {
		note += " The budget left designs untried, so a larger --budget may find a simpler or better one."
	}
	p.Sections = []Section{{"Verdict", append(sloBlocks(t), Text(title), list, table, Text(note))}, {"To paste", append(paste, Details{"To reproduce", reproduce(t.Command, t.Origin)})}}
	return p
}

func shortcomings(missed []results.Judgement, harms []string) (all []string) {
	for _, j := range missed {
		verb := "it misses "
		if j.Standing() == results.TooClose {
			verb = "it is too close to call on "
		}
		all = append(all, verb+j.Words()+": got "+readings(j, false))
	}
	if len(harms) > 0 {
		all = append(all, "it has "+listInWords(harms)+" above 0, which the SLO does not allow for")
	}
	return all
}

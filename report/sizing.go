package report

import (
	"fmt"
	"strconv"

	"github.com/cachedrill/cachedrill/internal/results"
)

// sloBlocks states what a search was for. Older results do not say.
func sloBlocks(t *results.Tuning) []Block {
	if len(t.SLO) == 0 {
		return nil
	}
	return []Block{Text("The SLO: " + listInWords(t.SLO) + ".")}
}

func sizingPage(t *results.Tuning) Page {
	p := Page{Title: t.Name, Subtitle: fmt.Sprintf("%s tried in %s", Count(t.Designs, "system", "systems"), Count(t.Runs, "run", "runs"))}
	var list List
	table, paste := briefTable("Strategy"), []Block{}
	for _, system := range t.Sizing.Systems {
		list = append(list, systemStatement(system, t.Sizing.Priced))
		if system.Metrics != nil {
			table.Rows = append(table.Rows, briefRow(system.Name, system.Brief))
		}
		flags := ""
		for _, size := range system.Sizes {
			flags += " --set " + size.Path + "=" + size.Value
		}
		if system.Found {
			paste = append(paste, Text("For "+system.Name+":"), Code(flags[1:]))
		}
	}
	note := fmt.Sprintf("A system that meets the SLO was confirmed on at least %d seeds that the search did not use, and its figures are from those.", len(t.FreshSeeds))
	if !t.Sizing.Priced {
		note += " Without --price, each setting costs its share of the top of its range."
	}
	if !t.Exhaustive {
		note += " The budget left systems untried, so a larger --budget may find a cheaper one."
	}
	verdict := append(sloBlocks(t), append(list, cautions(t.Warnings)...), table, Text(note))
	p.Sections = []Section{{"Verdict", verdict}, {"To paste", append(paste, Details{"To reproduce", reproduce(t.Command, t.Origin)})}}
	return p
}

func systemStatement(system results.System, priced bool) Statement {
	var sizes []string
	for _, size := range system.Sizes {
		sizes = append(sizes, size.Path+" "+size.Value)
	}
	if !system.Found {
		tone, finding := Bad, " meets the SLO on no system that was tried."
		if len(system.Harms) == 0 && system.Standing() == results.TooClose {
			tone, finding = Unsure, " is not known to meet the SLO on any system that was tried."
		}
		return Statement{tone, system.Name + finding + " The largest has " + listInWords(sizes) + ".", shortcomings(system.Unmet(), system.Harms)}
	}
	s := Statement{Tone: Good, Text: system.Name + " meets the SLO with " + listInWords(sizes)}
	if priced {
		s.Text += ", which costs " + strconv.FormatFloat(system.Cost, 'f', 2, 64)
	}
	s.Text += "."
	for _, size := range system.Sizes {
		broken := shortcomings(size.Missed, size.Harms)
		switch {
		case size.Less == "":
			s.Details = append(s.Details, size.Path+" is at the bottom of its range")
		case broken == nil:
			s.Details = append(s.Details, size.Path+" "+size.Less+" does not go with the other settings")
		default:
			s.Details = append(s.Details, "with "+size.Path+" "+size.Less+", "+broken[0])
		}
	}
	return s
}

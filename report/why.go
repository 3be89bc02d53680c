package report

import (
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/internal/results"
)

// why is the section on causes, verdicts and the worst incidents. Without any it has no blocks.
func why(r *results.Results) Section {
	var blocks []Block
	if chart, ok := causes(r); ok {
		blocks = append(blocks, figureRow{chart})
	}
	blocks = append(blocks, verdictTable(r)...)
	var diagrams figureRow
	for i, s := range charted(r) {
		if e := s.Explanation; e != nil {
			for j, story := range []*results.Story{e.Lost, e.Read, e.Window} {
				if story != nil {
					caption := fmt.Sprintf("%s (seed %d). %s", story.Title, e.Seed, story.Summary)
					diagrams = append(diagrams, chartFigure{fmt.Sprintf("story-%d-%d", i+1, j+1), s.Name + ": " + story.Cause, caption, sequenceChart{story}})
				}
			}
		}
	}
	if len(diagrams) > 0 {
		blocks = append(blocks, Heading("The worst incident of each strategy"),
			Text("Only the steps that caused it. Times are seconds, and below 0 before the measured time. cachedrill explain prints the same as text or for Mermaid."), diagrams)
	}
	return Section{"Why reads go stale", blocks}
}

func causes(r *results.Results) (chartFigure, bool) {
	var chart barChart
	for _, s := range charted(r) {
		for i := 0; s.Explanation != nil && i < len(s.Explanation.Causes); i++ {
			if name := s.Explanation.Causes[i].Name; !slices.Contains(chart.Parts, name) {
				chart.Parts = append(chart.Parts, name)
			}
		}
	}
	caption := "From a replay of the seed with the strategy's worst stale read."
	sampled := false
	for i, s := range charted(r) {
		e := s.Explanation
		if e == nil || e.Sampled == 0 {
			continue
		}
		bar := chartBar{Mark: Mark(i), Name: fmt.Sprintf("%s: all %d", s.Name, e.Sampled), Shares: make([]float64, len(chart.Parts))}
		if int64(e.Sampled) < e.StaleReads {
			bar.Name, sampled = fmt.Sprintf("%s: a sample of %d from %d", s.Name, e.Sampled, e.StaleReads), true
		}
		for _, cause := range e.Causes {
			bar.Shares[slices.Index(chart.Parts, cause.Name)] = float64(cause.Reads) / float64(e.Sampled)
		}
		chart.Bars = append(chart.Bars, bar)
	}
	if sampled {
		caption += " A sample's shares are estimates, within about 5 points of that seed's, and can miss a rare cause."
	}
	return chartFigure{"causes", "Stale reads by cause", caption, chart}, len(chart.Bars) > 0
}

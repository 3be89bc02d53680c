package report

// This file says how far the scenario can be trusted: beside production, and under other defaults.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/results"
)

func disagreements(r *results.Results) (list List) {
	var details []string
	for _, o := range r.Observed {
		if !o.Agrees {
			details = append(details, fmt.Sprintf("%s, %s: %s observed, %s simulated", o.Strategy, o.Metric, metricText(o.Metric, o.Observed, false), metricText(o.Metric, o.Simulated.Mean, false)))
		}
	}
	if details != nil {
		list = List{{Caution, "The simulation disagrees with production. Mend the scenario's traffic, keys, ttl or capacity before you rely on the rest.", details}}
	}
	return list
}

func observed(r *results.Results) Section {
	if len(r.Observed) == 0 {
		return Section{}
	}
	t := Table{Header: []string{"Strategy and metric", "Observed", "Simulated", "Result"}}
	for _, o := range r.Observed {
		row := TextRow(o.Strategy+": "+o.Metric, metricText(o.Metric, o.Observed, false))
		verdict := map[bool]Cell{true: {Text: "agree", Tone: Good}, false: {Text: "disagree", Tone: Bad}}[o.Agrees]
		t.Rows = append(t.Rows, Row{Cells: append(row.Cells, estimateCell(results.Metrics{o.Metric: o.Simulated}, o.Metric), verdict)})
	}
	note := "The simulated figures are from before the first fault or attack, if the run has such a time."
	has := func(metric string) bool {
		return slices.ContainsFunc(r.Observed, func(o results.Observation) bool { return o.Metric == metric })
	}
	if has("evictions") {
		note += " Evictions are counted over that time."
	}
	blocks := []Block{t, Text(note)}
	if !has("cache_entries_peak") && !has("cache_bytes_peak") {
		blocks = append(blocks, List{{Tone: Caution, Text: "Models with very different keys and popularity agree on these figures, and differ under more load or less memory. " +
			"Add entries to observed, or let `cachedrill fit` give the range."}})
	}
	return Section{"Beside production", blocks}
}

func sensitivity(r *results.Results) Section {
	if r.Sensitivity == nil {
		return Section{}
	}
	var decisive List
	var paths []string
	t := Table{Header: []string{"Default", "Tried", "Largest move beyond the noise"}, Prose: true}
	for _, p := range r.Sensitivity {
		if !slices.Contains(paths, p.Path) {
			paths = append(paths, p.Path)
		}
		if text := fmt.Sprintf("Measure %s: its default is %s.", p.Path, p.Default); len(p.Changes) > 0 {
			if len(decisive) == 0 || decisive[len(decisive)-1].Text != text {
				decisive = append(decisive, Statement{Tone: Caution, Text: text})
			}
			last := &decisive[len(decisive)-1]
			last.Details = append(last.Details, "at "+p.Tried+", "+strings.Join(p.Changes, "; "))
		}
		move := "none"
		if m := p.Largest; m != nil {
			move = fmt.Sprintf("%s, %s: %s to %s", m.Strategy, m.Metric, metricText(m.Metric, m.From, false), metricText(m.Metric, m.To, false))
		}
		t.Rows = append(t.Rows, TextRow(p.Path+": "+p.Default, p.Tried, move))
	}
	intro := fmt.Sprintf("%s left at a default, and each was halved and doubled where its range allows. %d of them changed the verdict.",
		Count(len(paths), "number was", "numbers were"), len(decisive))
	return Section{"Sensitivity", []Block{Text(intro), decisive, Details{"Every probe", []Block{t}}}}
}

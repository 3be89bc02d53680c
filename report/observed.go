package report

// This file compares the simulation with the scenario's figures from production.

import (
	"fmt"
	"slices"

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
		list = List{{Caution, "The simulation disagrees with production. Correct the scenario's traffic, keys, ttl or capacity before you rely on the rest.", details}}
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
		verdict := passCell(o.Agrees, "agree", "disagree")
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

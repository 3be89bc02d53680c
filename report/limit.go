package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

func limitsPage(l *results.Limits) Page {
	at := func(n results.Number) string { return quantity(float64(n), metric.Unit(l.Unit), 4) }
	p := Page{Title: l.Name, Subtitle: fmt.Sprintf("%s from %s to %s, %s at each value", l.Path, at(l.From), at(l.To), seedRange(l))}
	var list List
	tried := Table{Header: []string{"Strategy", l.Path, "SLO", "Figures"}, Prose: true}
	for _, limit := range l.Results {
		p.Legend, list = append(p.Legend, limit.Strategy), append(list, limitStatement(limit, l.Path, at))
		for _, point := range limit.Tried {
			var figures []string
			for _, j := range point.SLO {
				figures = append(figures, j.Words()+": "+readings(j, false))
			}
			row := TextRow(limit.Strategy, at(point.Value), string(point.Standing()))
			tried.Rows = append(tried.Rows, Row{Cells: append(row.Cells, Cell{Items: figures})})
		}
	}
	note := "On one side of the range in brackets the SLO is clearly met, and on the other it is clearly missed. Inside that range, more seeds are needed."
	if l.Seeds == 1 {
		note = "With one seed the noise is unknown, so the range in brackets is only the search's last step."
	}
	list = append(list, cautions(l.Warnings)...)
	p.Sections = []Section{{"Limits", []Block{list, Text(note), limitCharts(l), Details{"Every value tried", []Block{tried}}, Details{"To reproduce", reproduce(l.Command, l.Origin)}}}}
	return p
}

func seedRange(l *results.Limits) string {
	most := l.Seeds
	for _, limit := range l.Results {
		for _, point := range limit.Tried {
			most = max(most, point.Seeds)
		}
	}
	if most > l.Seeds {
		return fmt.Sprintf("%d to %d seeds", l.Seeds, most)
	}
	return Count(l.Seeds, "seed", "seeds")
}

// valuesWhere lists the values that were tried and have a standing.
func valuesWhere(l results.Limit, standing results.Standing, at func(results.Number) string) (values []string) {
	for _, point := range l.Tried {
		if point.Standing() == standing {
			values = append(values, at(point.Value))
		}
	}
	return values
}

func limitStatement(l results.Limit, setting string, at func(results.Number) string) Statement {
	missed, unsure := []string{"it misses " + l.BrokenBy}, valuesWhere(l, results.TooClose, at)
	if l.Unaffected {
		verdict := cmp.Or(map[string]string{results.AlwaysHolds: "meets", results.NeverDecided: "is too close to call on"}[l.Outcome], "misses")
		return Statement{Tone: Caution, Text: fmt.Sprintf("%s has its own value for this setting, or no use for it. As written it %s the SLO.", l.Strategy, verdict)}
	}
	switch l.Outcome {
	case results.AlwaysHolds:
		return Statement{Tone: Good, Text: l.Strategy + " meets the SLO over the whole range."}
	case results.NeverHolds:
		return Statement{Bad, l.Strategy + " misses the SLO over the whole range.", missed}
	case results.NeverDecided:
		text := fmt.Sprintf("%s is not known to meet the SLO anywhere in the range. It is too close to call at %s, so raise runs or duration.", l.Strategy, listInWords(unsure))
		return Statement{Unsure, text, []string{"it does not clearly meet " + l.BrokenBy}}
	case results.NotMonotonic:
		text := fmt.Sprintf("%s has no single limit: the verdict changes more than once. Of %d values it meets the SLO at %s. Search a narrower range, or with more runs.",
			l.Strategy, len(l.Tried), listInWords(valuesWhere(l, results.Met, at)))
		if unsure != nil {
			missed = []string{"it does not clearly meet " + l.BrokenBy, "it is too close to call at " + listInWords(unsure)}
		}
		return Statement{Caution, text, missed}
	}
	bound := "at most"
	if l.Outcome == results.HoldsAbove {
		bound = "at least"
	}
	s := Statement{Text: fmt.Sprintf("%s meets the SLO if %s is %s %s (the exact limit lies between %s and %s).", l.Strategy, setting, bound, at(l.Limit), at(l.Low), at(l.High))}
	if valuesWhere(l, results.Missed, at) != nil {
		s.Details = []string{"beyond that range it misses " + l.BrokenBy}
	} else {
		s.Details = []string{"from there to the end of the range, it is too close to call on " + l.BrokenBy}
	}
	if unsure != nil {
		s.Details = append(s.Details, "it is too close to call at "+listInWords(unsure))
	}
	return s
}

// limitCharts draws each condition's figure at every value that was tried, with a ring at each strategy's limit.
func limitCharts(l *results.Limits) (figures figureRow) {
	limits, ringed := l.Results[:min(len(l.Results), mostCharted)], map[Mark]float64{}
	var at []float64
	for i, limit := range limits {
		for _, point := range limit.Tried {
			at = append(at, float64(point.Value))
		}
		if !limit.Limit.IsNull() {
			ringed[Mark(i)] = float64(limit.Limit)
		}
	}
	at = slices.Compact(slices.Sorted(slices.Values(at)))
	for k, j := range l.Results[0].Tried[0].SLO {
		if j.Limit == nil {
			continue
		}
		h := heatMap{XLabel: l.Path}
		h.Metric, _ = metric.Lookup(j.Figures[0].Metric)
		for _, limit := range limits {
			cells := slices.Repeat([]heatCell{{Value: math.NaN()}}, len(at))
			for _, point := range limit.Tried {
				own := point.SLO[k]
				place, _ := slices.BinarySearch(at, float64(point.Value))
				cells[place] = heatCell{float64(own.Figures[0].Value), own.Standing() != results.Met}
			}
			h.Cells = append(h.Cells, cells)
		}
		chart := h.asLines(at, metric.Unit(l.Unit))
		chart.Rules, chart.Ringed, chart.Joined = []chartRule{{"the condition's bound", float64(*j.Limit)}}, ringed, true
		caption := "A ring marks a strategy's limit, and a cross where this condition is missed or too close to call." + logNote(chart.Y.Log)
		figures = append(figures, chartFigure{fmt.Sprint("condition-", k+1), j.Words(), caption, chart})
	}
	return figures
}

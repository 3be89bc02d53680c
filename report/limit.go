package report

import (
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

func limitsPage(l *results.Limits) Page {
	at := func(n results.Number) string { return quantity(float64(n), metric.Unit(l.Unit), 4) }
	p := Page{Title: l.Name, Subtitle: fmt.Sprintf("%s from %s to %s, %s at each value", l.Path, at(l.From), at(l.To), Count(l.Seeds, "seed", "seeds"))}
	var list List
	tried := Table{Header: []string{"Strategy", l.Path, "SLO", "Figures"}, Prose: true}
	for _, limit := range l.Results {
		p.Legend, list = append(p.Legend, limit.Strategy), append(list, limitStatement(limit, at))
		for _, point := range limit.Tried {
			var figures []string
			for _, j := range point.SLO {
				figures = append(figures, j.Words()+": "+readings(j, false))
			}
			row := TextRow(limit.Strategy, at(point.Value), map[bool]string{true: "met", false: "missed"}[point.Meets])
			tried.Rows = append(tried.Rows, Row{Cells: append(row.Cells, Cell{Items: figures})})
		}
	}
	note := "An interval runs from where the SLO holds across its figures' 95% intervals to where it fails across them."
	if l.Seeds == 1 {
		note = "One seed gives no noise to allow for, so an interval is only the search's last step."
	}
	p.Sections = []Section{{"Limits", []Block{list, Text(note), limitCharts(l), Details{"Every value tried", []Block{tried}}, Details{"To reproduce", []Block{Code(l.Command)}}}}}
	return p
}

func limitStatement(l results.Limit, at func(results.Number) string) Statement {
	missed := []string{"it misses " + l.BrokenBy}
	if l.Unaffected {
		verdict := map[bool]string{true: "meets", false: "misses"}[l.Outcome == results.AlwaysHolds]
		return Statement{Tone: Caution, Text: fmt.Sprintf("%s has its own value for this setting, or no use for it. As written it %s the SLO.", l.Strategy, verdict)}
	}
	switch l.Outcome {
	case results.AlwaysHolds:
		return Statement{Tone: Good, Text: l.Strategy + " meets the SLO over the whole range."}
	case results.NeverHolds:
		return Statement{Bad, l.Strategy + " misses the SLO over the whole range.", missed}
	case results.NotMonotonic:
		var met []string
		for _, point := range l.Tried {
			if point.Meets {
				met = append(met, at(point.Value))
			}
		}
		text := fmt.Sprintf("%s has no one limit: the answer is not monotonic. Of %d values it meets the SLO at %s. Search a narrower range, or with more runs.", l.Strategy, len(l.Tried), listInWords(met))
		return Statement{Caution, text, missed}
	}
	way := map[string]string{results.HoldsBelow: "up", results.HoldsAbove: "down"}[l.Outcome]
	text := fmt.Sprintf("%s meets the SLO %s to %s (%s to %s).", l.Strategy, way, at(l.Limit), at(l.Low), at(l.High))
	return Statement{Text: text, Details: []string{"beyond that it misses " + l.BrokenBy}}
}

// limitCharts draws each condition's figure at the values that were tried for every strategy.
func limitCharts(l *results.Limits) (figures figureRow) {
	var at []float64
	for _, point := range l.Results[0].Tried {
		if !slices.ContainsFunc(l.Results, func(other results.Limit) bool { return pointAt(other, point.Value) == nil }) {
			at = append(at, float64(point.Value))
		}
	}
	for k, j := range l.Results[0].Tried[0].SLO {
		if j.Limit == nil {
			continue
		}
		h := heatMap{XLabel: l.Path}
		h.Metric, _ = metric.Lookup(j.Figures[0].Metric)
		for _, limit := range l.Results[:min(len(l.Results), mostCharted)] {
			var cells []heatCell
			for _, value := range at {
				own := pointAt(limit, results.Number(value)).SLO[k]
				cells = append(cells, heatCell{float64(own.Figures[0].Value), !own.Holds})
			}
			h.Cells = append(h.Cells, cells)
		}
		chart := h.asLines(at, metric.Unit(l.Unit))
		chart.Rules = []chartRule{{"the condition's bound", float64(*j.Limit)}}
		figures = append(figures, chartFigure{fmt.Sprint("condition-", k+1), j.Words(), "A cross marks where it is missed." + logNote(chart.Y.Log), chart})
	}
	return figures
}

func pointAt(l results.Limit, value results.Number) *results.LimitPoint {
	if i := slices.IndexFunc(l.Tried, func(p results.LimitPoint) bool { return p.Value == value }); i >= 0 {
		return &l.Tried[i]
	}
	return nil
}

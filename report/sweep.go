package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

// mostMapped bounds the strategies that get heat maps, mostListed the rows of a sweep's table, and
// mostNamed the points in a sentence.
const (
	mostMapped = 6
	mostListed = 400
	mostNamed  = 10
)

func sweep(r *results.Results) Section {
	s := r.Sweep
	if s == nil {
		return Section{}
	}
	var paths []string
	for _, axis := range s.Axes {
		paths = append(paths, axis.Path)
	}
	blocks := []Block{Text("This part varies " + listInWords(paths) + "; the rest is about the scenario as written. sweep.csv has every figure of every point.")}
	if r.Strategies[0].MeetsSLO != nil {
		blocks = append(blocks, Text("A cross marks where the SLO is missed. Where it is too close to call, a chart has a cross too and the table a question mark."))
	}
	switch len(s.Axes) {
	case 1:
		blocks = append(blocks, sweepCurves(r))
	case 2:
		blocks = append(blocks, sweepMaps(r)...)
	}
	blocks = append(blocks, sweepTable(s))
	return Section{"Sweep", blocks}
}

// sweepStatements opens a sweep's report: where each strategy meets the slo, and where the ranking changes.
func sweepStatements(r *results.Results) (list List) {
	if r.Sweep == nil {
		return nil
	}
	if r.Strategies[0].MeetsSLO != nil {
		list = sweepVerdict(r)
	}
	return append(list, rankingChanges(r.Sweep)...)
}

func pointName(p results.SweepPoint) string { return strings.Join(p.Values, ", ") }

// sweepVerdict says where each strategy meets the slo, and along one axis where that stops.
func sweepVerdict(r *results.Results) (list List) {
	points := r.Sweep.Points
	for i, s := range r.Strategies {
		var met, unsure, turns []string
		for k, point := range points {
			here := point.Strategies[i]
			if here.Meets() {
				met = append(met, pointName(point))
			} else if here.Standing() == results.TooClose {
				unsure = append(unsure, pointName(point))
			}
			if k == 0 || len(r.Sweep.Axes) > 1 || here.Meets() == points[k-1].Strategies[i].Meets() {
				continue
			}
			inside, outside := points[k-1], point
			if here.Meets() {
				inside, outside = outside, inside
			}
			for _, j := range results.Those(outside.Strategies[i].SLO, results.Missed) {
				turns = append(turns, fmt.Sprintf("it meets %s at %s, but not at %s: got %s", j.Words(), pointName(inside), pointName(outside), readings(j, false)))
			}
		}
		switch {
		case len(met) == len(points):
			list = append(list, Statement{Tone: Good, Text: s.Name + " meets the SLO at every point."})
		case met == nil && unsure != nil:
			list = append(list, Statement{Tone: Unsure, Text: s.Name + " is not known to meet the SLO at any point."})
		case met == nil:
			list = append(list, Statement{Tone: Bad, Text: s.Name + " misses the SLO at every point."})
		case len(r.Sweep.Axes) == 1:
			list = append(list, Statement{Caution, s.Name + " meets the SLO only at " + listInWords(met) + ".", turns})
		default:
			list = append(list, Statement{Tone: Caution, Text: fmt.Sprintf("%s meets the SLO at %d of %d points.", s.Name, len(met), len(points))})
		}
		if last := &list[len(list)-1]; len(unsure) > mostNamed {
			last.Details = append(last.Details, fmt.Sprintf("it is too close to call at %d points", len(unsure)))
		} else if unsure != nil {
			last.Details = append(last.Details, "it is too close to call at "+strings.Join(unsure, "; "))
		}
	}
	return list
}

func sweepTable(s *results.Sweep) Table {
	t := briefTable("Point and strategy")
	for _, point := range s.Points {
		for _, b := range point.Strategies {
			if len(t.Rows) < mostListed {
				t.Rows = append(t.Rows, briefRow(pointName(point)+": "+b.Name, b))
			}
		}
	}
	return t
}

func briefCell(b results.Brief, name string) heatCell {
	return heatCell{float64(b.Metrics.Get(name).Mean), b.MeetsSLO != nil && !b.Meets()}
}

// newHeatMap returns a map whose colours span a metric over the whole sweep.
func newHeatMap(s *results.Sweep, name string) heatMap {
	h := heatMap{Least: math.Inf(1)}
	h.Metric, _ = metric.Lookup(name)
	for _, point := range s.Points {
		for _, b := range point.Strategies {
			if value := briefCell(b, name).Value; drawable(value) {
				h.Least, h.Most = min(h.Least, value), max(h.Most, value)
			}
		}
	}
	return h
}

// sweepCurves draws lines over values that are quantities, and a heat map over any others.
func sweepCurves(r *results.Results) (figures figureRow) {
	s, axis := r.Sweep, r.Sweep.Axes[0]
	at, numeric := axis.Amounts, len(axis.Amounts) > 1
	if !numeric {
		at = make([]float64, len(s.Points)) // they keep their order
	}
	order := sortedIndices(at, func(value float64) float64 { return value })
	for _, name := range metric.Main {
		h := newHeatMap(s, name)
		h.XLabel, h.Columns = axis.Path, axis.Values
		for i, strategy := range charted(r) {
			var cells []heatCell
			for _, point := range order {
				cells = append(cells, briefCell(s.Points[point].Strategies[i], name))
			}
			h.Rows, h.Cells = append(h.Rows, strategy.Name), append(h.Cells, cells)
		}
		figure := chartFigure{File: "sweep-" + name, Title: titles[name], Chart: h}
		if numeric {
			figure.Chart = h.asLines(slices.Sorted(slices.Values(at)), metric.Unit(axis.Unit))
		}
		figures = append(figures, figure)
	}
	return figures
}

func sweepMaps(r *results.Results) (blocks []Block) {
	s := r.Sweep
	down, across := s.Axes[0], s.Axes[1]
	for i, strategy := range r.Strategies[:min(len(r.Strategies), mostMapped)] {
		var figures figureRow
		for _, name := range metric.Main {
			h := newHeatMap(s, name)
			h.XLabel, h.YLabel, h.Columns, h.Rows = across.Path, down.Path, across.Values, down.Values
			for row := range slices.Chunk(s.Points, len(across.Values)) {
				var cells []heatCell
				for _, point := range row {
					cells = append(cells, briefCell(point.Strategies[i], name))
				}
				h.Cells = append(h.Cells, cells)
			}
			figures = append(figures, chartFigure{File: fmt.Sprintf("sweep-%d-%s", i+1, name), Title: strategy.Name + ": " + titles[name], Chart: h})
		}
		blocks = append(blocks, figures)
	}
	return blocks
}

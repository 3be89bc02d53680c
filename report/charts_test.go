package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

func numbered(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint("strategy ", i))
	}
	return names
}

// A page picks among scales that were made from pairs. Fitting the chosen lines themselves gives no narrower one.
func TestEveryChoiceOfLinesHasItsScale(t *testing.T) {
	source := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		axis, series := []chartAxis{{}, {Log: true}, {Tight: true}}[source.IntN(3)], make([][]float64, 5)
		var chosen []float64
		for i := range series {
			size := math.Pow(10, float64(source.IntN(4)))
			series[i] = []float64{size * float64(source.IntN(9)), size * float64(1+source.IntN(99))}
			if i == 0 || source.IntN(2) == 0 {
				chosen = append(chosen, series[i]...)
			}
		}
		scales, want := axis.fit(slices.Concat(series...)).narrower(series), axis.fit(chosen)
		i := slices.IndexFunc(scales, func(s plotScale) bool {
			return !slices.ContainsFunc(chosen, func(v float64) bool { return v == 0 && !s.Zero || v > 0 && (v < s.Least || v > s.Most) })
		})
		if i < 0 || scales[i].High-scales[i].Low > want.high-want.low+1e-9 {
			t.Fatalf("%v on %+v: want %g to %g, got scale %d of %+v", chosen, axis, want.low, want.high, i, scales)
		}
	}
}

func TestAScatterLabelIsNearestToItsOwnPoint(t *testing.T) {
	source, f, placed := rand.New(rand.NewPCG(5, 6)), frame{Rectangle: vg.Rectangle{Max: vg.Point{X: 400, Y: 200}}}, 0
	for range 300 {
		points := make([]vg.Point, 12)
		for i := range points {
			points[i] = vg.Point{X: vg.Length(source.IntN(300)), Y: vg.Length(source.IntN(150))}
		}
		box, ok := freePlace(f, points, 0, 60, nil)
		distance := func(p vg.Point) float64 {
			return math.Hypot(float64(max(box.Min.X-p.X, p.X-box.Max.X, 0)), float64(max(box.Min.Y-p.Y, p.Y-box.Max.Y, 0)))
		}
		if ok {
			placed++
		}
		if ok && slices.ContainsFunc(points[1:], func(p vg.Point) bool { return distance(p) < 2*distance(points[0]) }) {
			t.Fatalf("%v is no clear label for the first of %v", box, points)
		}
	}
	if placed < 100 {
		t.Errorf("only %d of 300 points got a label", placed)
	}
}

func TestLimitChartsHaveEveryPointAndMarkTheLimit(t *testing.T) {
	limit := func(limit results.Number, values ...results.Number) results.Limit {
		l := results.Limit{Limit: limit}
		for _, v := range values {
			l.Tried = append(l.Tried, results.LimitPoint{Value: v, SLO: []results.Judgement{{Limit: new(results.Number(5)), Figures: []results.Reading{{Metric: "reads", Value: v}}}}})
		}
		return l
	}
	svg := limitCharts(&results.Limits{Results: []results.Limit{limit(4, 1, 4, 5, 9), limit(results.Null, 1, 7, 9)}})[0].Chart.draw().svg("")
	if requireAll(t, "the chart", svg, `data-y="1 4 5 9"`, `data-y="1 7 9"`); strings.Count(svg, `"ring"`) != 1 {
		t.Errorf("want one ring in %s", svg)
	}
}

func TestASweepSaysWhereTheRankingChanges(t *testing.T) {
	s := &results.Sweep{Axes: []results.SweepAxis{{Values: []string{"3", "1", "2"}, Amounts: []float64{3, 1, 2}}}}
	for i, load := range []results.Number{30, 10, 20} {
		point := results.SweepPoint{Values: s.Axes[0].Values[i : i+1]}
		for j, load := range []results.Number{load, 20} {
			point.Strategies = append(point.Strategies, results.Brief{Name: "ab"[j : j+1], Metrics: results.Metrics{
				"requests": estimate("requests", 1, 1, 1), "db_qps_mean": estimate("db_qps_mean", load, load+1, load+2)}})
		}
		s.Points = append(s.Points, point)
	}
	if got := rankingChanges(s)[0].Details; !slices.Equal(got, []string{"DB load, mean: b overtakes a between 1 and 3 (21/s against 31/s there)"}) {
		t.Errorf("got %q", got)
	}
}

func TestTheLargestReportsKeepToTheirLimits(t *testing.T) {
	r := invented(numbered(60), 1800, 8)
	r.Required, r.Warnings = []string{"strategy 59"}, numbered(50)
	r.Regions = numbered(4)
	d := &results.Diff{Regression: true}
	for i, s := range r.Strategies {
		r.Strategies[i].Advice = []results.Advice{{Harm: results.Overload, Cause: s.Name, Change: "local: true", Outcome: results.Removes}}
		r.Strategies[i].RegionSeries = map[string]results.Series{}
		for _, region := range r.Regions {
			r.Strategies[i].RegionSeries[region] = s.Series
		}
		d.Settings = append(d.Settings, results.SettingChange{Path: s.Name})
		for _, name := range append([]string{"evictions"}, metric.Main...) {
			move := results.Move{Strategy: s.Name, Metric: name}
			if d.Moves = append(d.Moves, results.Shift{Move: move, Worse: i == 59}); name != "evictions" {
				d.Main = append(d.Main, move)
			}
		}
	}
	all := files(t, r)
	if size := len(all[HTMLFile]); size > 2<<20 {
		t.Errorf("the page has %d bytes", size)
	}
	for _, text := range []string{string(all[summaryFile]), string(DiffMarkdown(d))} {
		if lines := strings.Count(text, "\n"); lines > 40 || lines < 30 || !strings.Contains(text, "\n| strategy 59 |") {
			t.Errorf("%d lines, or the strategy that matters is cut: %s", lines, text)
		}
	}
}

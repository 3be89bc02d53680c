package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

func anyHostile(r *results.Results) bool {
	return slices.ContainsFunc(r.Streams, func(s results.Stream) bool { return s.Hostile })
}

// anyReads reports whether real users read at all. Otherwise the charts about reads would be empty.
func anyReads(r *results.Results) bool {
	return slices.ContainsFunc(r.Strategies, func(s results.Strategy) bool { return !s.Metrics.Get("stale_ratio").Mean.IsNull() })
}

func comparisonTable(r *results.Results) Table {
	columns := []string{"hit_ratio", "db_qps_mean", "db_qps_peak", "stale_ratio", "stale_window_max", "error_ratio", "latency_p99", "cache_bytes_peak"}
	if namesWhere(r.Strategies, func(s results.Strategy) bool { return s.Metrics.Get("own_stale_reads").Mean > 0 }) != nil {
		columns = slices.Insert(columns, 5, "own_stale_reads")
	}
	if len(r.Events) > 0 {
		columns = append(columns, "recovery_time")
	}
	t := metricTable(r, wholeRun, columns...)
	for column, name := range columns {
		ranked := rank(r, r.Strategies, name)
		if !ranked.fewLead() {
			continue
		}
		for _, leader := range ranked.order[:ranked.leaders] {
			row := slices.IndexFunc(r.Strategies, func(s results.Strategy) bool { return s.Name == leader.Name })
			t.Rows[row].Cells[column+1].Tone = Best
		}
	}
	for i, s := range r.Strategies {
		if parts := strings.Join(append([]string{s.Pattern}, s.Defences...), " + "); parts != s.Name {
			t.Rows[i].Cells[0].Note = parts
		}
	}
	return withSLOColumn(t, r)
}

func intervalNote(r *results.Results) string {
	note := fmt.Sprintf("Means over %d seeds, with their 95%% intervals as ± or as a range. The longest window is that of the worst seed.", len(r.Seeds))
	if len(r.Seeds) == 1 {
		note = "One seed, so no intervals."
	}
	if namesWhere(r.Strategies, func(s results.Strategy) bool { return s.Metrics.Get("stale_window_max").Ceilings != nil }) != nil {
		note += " ≥ marks a stale window still open at the end."
	}
	if anyHostile(r) {
		note += " Ratios and latencies are those of real users; load counts attackers too."
	}
	return note
}

// needsLogAxis reports whether values lie so far apart that they need a log axis.
func needsLogAxis(values []float64, factor float64) bool {
	values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !(v > 0) })
	return len(values) > 0 && slices.Max(values) > factor*slices.Min(values)
}

func comparison(r *results.Results) Section {
	note := intervalNote(r) + " Bold figures beat the rest of their column beyond the noise, compared seed by seed. A strategy that refuses more work than another is never bold."
	if len(r.Strategies) > mostCharted {
		note += fmt.Sprintf(" Charts show the first %d strategies.", mostCharted)
	}
	blocks := []Block{comparisonTable(r), Text(note)}
	if anyReads(r) {
		blocks = append(blocks, figureRow{tradeOffChart(r, "db_qps_mean", "mean"), tradeOffChart(r, "db_qps_peak", "peak")})
	}
	if t := conditionTable(r); len(t.Rows) > 0 {
		blocks = append(blocks, Details{"Every condition, and in how many seeds it held", []Block{t}})
	}
	return Section{"Comparison", blocks}
}

func tradeOffChart(r *results.Results, load, which string) chartFigure {
	chart := scatterChart{X: chartAxis{Label: "database queries, " + which, Unit: metric.PerSecond, Tight: true}, Y: chartAxis{Label: "stale reads", Unit: metric.Ratio}}
	var loads, stale []float64
	for i, s := range charted(r) {
		p := scatterPoint{Mark(i), s.Name, s.Metrics.Get(load), s.Metrics.Get("stale_ratio")}
		chart.Points = append(chart.Points, p)
		loads = append(loads, float64(p.X.Mean))
		stale = append(stale, float64(p.Y.Mean))
	}
	chart.X.Log, chart.Y.Log = needsLogAxis(loads, 30), needsLogAxis(stale, 30)
	return chartFigure{"staleness-against-" + which + "-load", "Staleness against " + which + " database load", "Lower left is better. Points in a crowd have no label; the legend names them." + logNote(chart.X.Log || chart.Y.Log), chart}
}

func logNote(log bool) string {
	if log {
		return " Log scale."
	}
	return ""
}

func conditionTable(r *results.Results) Table {
	t := Table{Header: []string{"Condition", "For", "Figures", "Result"}, Prose: true}
	add := func(j results.Judgement, subject string, withStrategies bool) {
		result := standingCell(j.Standing())
		result.Text = cmp.Or(map[results.Standing]string{results.Met: "holds", results.Missed: "fails"}[j.Standing()], result.Text)
		result.Note = fmt.Sprintf("held in %d of %d", j.SeedsHeld, len(r.Seeds))
		if j.Skipped {
			result = Cell{Text: "skipped"}
		}
		row := TextRow(j.Words(), subject, readings(j, withStrategies))
		t.Rows = append(t.Rows, Row{Cells: append(row.Cells, result)})
	}
	for _, s := range r.Strategies {
		for _, j := range s.SLO {
			add(j, s.Name, false)
		}
	}
	for _, j := range r.Expect {
		add(j, "expect", true)
	}
	return t
}

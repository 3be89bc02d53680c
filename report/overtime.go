package report

import (
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

func floats(numbers []results.Number) []float64 {
	values := make([]float64, len(numbers))
	for i, n := range numbers {
		values[i] = float64(n)
	}
	return values
}

// timeline charts one series of every strategy. Where a step spans several seconds, it takes the worst of them.
func timeline(r *results.Results, name, worst string, y chartAxis) lineChart {
	first := r.Strategies[0].Series
	if first.Points[worst] != nil {
		name = worst
	}
	chart := lineChart{X: chartAxis{Unit: metric.Seconds, Max: r.Duration}, Y: y, Span: first.Step}
	for i := range first.Points[name] {
		chart.At = append(chart.At, float64(i)*first.Step)
	}
	for i, s := range charted(r) {
		chart.Lines = append(chart.Lines, chartLine{Mark(i), floats(s.Series.Points[name])})
	}
	for _, e := range r.Events {
		chart.Bands = append(chart.Bands, chartBand{e.Name, e.Attack, e.Spans})
	}
	return chart
}

// databaseLoad shows how busy the database is, and not its queries against a capacity. Writes, waits for locks and
// slow kinds of data all fill it with fewer queries than it could serve of plain reads.
func databaseLoad(r *results.Results) chartFigure {
	chart := timeline(r, "db_utilization", "", chartAxis{Unit: metric.Ratio})
	chart.Rules = []chartRule{{"fully busy", 1}}
	caption := "How near the busiest server is to its capacity, or to having no free connection."
	if chart.Span > 1 {
		caption += " Each point is the mean of its seconds."
	}
	return chartFigure{"database-load", "Database load", caption, chart}
}

func overTime(r *results.Results) Section {
	note := "Each point is one second, as a mean over the seeds."
	if step := r.Strategies[0].Series.Step; step > 1 {
		note = fmt.Sprintf("Each point is the worst second of %gs (for latency, all of them), as a mean over the seeds.", step)
	}
	if len(r.Events) > 0 {
		note += " Faults are shaded red and attacks yellow."
	}
	stale := timeline(r, "stale_ratio", "stale_ratio_peak", chartAxis{Unit: metric.Ratio})
	latency := chartAxis{Unit: metric.Seconds, Log: true}
	figures := figureRow{
		databaseLoad(r),
		{"database-queries", "Database queries", "Queries sent, served or not.", timeline(r, "db_qps", "db_qps_peak", chartAxis{Unit: metric.PerSecond})},
		{"hit-ratio", "Hit ratio", "Reads answered by a cache.", timeline(r, "hit_ratio", "hit_ratio_low", chartAxis{Unit: metric.Ratio, Tight: true})},
		{"errors", "Errors", "Requests that failed or timed out.", timeline(r, "error_ratio", "error_ratio_peak", chartAxis{Unit: metric.Ratio})},
		{"latency-p99", "Latency, 99th percentile", "Failed requests count too. Log scale.", timeline(r, "latency_p99", "", latency)},
		{"stale-reads", "Stale reads", "Reads older than a write that was already done.", stale},
		{"latency-p50", "Latency, median", "Log scale.", timeline(r, "latency_p50", "", latency)},
	}
	if !anyReads(r) {
		figures = slices.DeleteFunc(figures, func(f chartFigure) bool { return f.File == "hit-ratio" || f.File == "stale-reads" })
	}
	blocks := []Block{Text(note), figures}
	episodes := r.Strategies[0].Events
	for _, i := range sortedIndices(episodes, func(e results.Episode) float64 { return e.From }) {
		e := episodes[i]
		blocks = append(blocks,
			Heading(fmt.Sprintf("%s and its aftermath, %s to %s", e.Name, position(e.From, metric.Seconds), position(e.To, metric.Seconds))),
			metricTable(r, func(s results.Strategy) results.Metrics { return s.Events[i].Metrics },
				"hit_ratio", "db_qps_peak", "stale_ratio", "error_ratio", "error_ratio_peak", "unavailable_time", "latency_p99", "recovery_time"))
	}
	return Section{"Over time", blocks}
}

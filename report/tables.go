package report

// This file has the tables of metrics that several pages share.

import (
	"slices"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

// titles are the column headings of the metrics.
var titles = map[string]string{
	"requests": "Requests", "hit_ratio": "Hit ratio", "db_qps_mean": "DB load, mean", "db_qps_peak": "DB load, peak",
	"stale_ratio": "Stale reads", "stale_window_max": "Longest stale window", "own_stale_reads": "Missed own write",
	"error_ratio": "Errors", "error_ratio_peak": "Errors, worst second", "latency_p50": "Latency p50", "latency_p99": "Latency p99",
	"recovery_time": "Recovery", "cache_bytes_peak": "Cache memory", "unavailable_time": "Unavailable",
	"read_latency_p99": "Read latency p99", "write_latency_p50": "Write latency p50", "cross_region_calls": "Calls to other regions",
}

// strategyRow starts a row about the strategy at an index.
func strategyRow(r *results.Results, index int) Row {
	row := TextRow(r.Strategies[index].Name)
	if index < mostCharted {
		row.Mark = new(Mark(index))
	}
	return row
}

// metricTable has a row for each strategy, with the metrics of the part of its results that `of` picks.
func metricTable(r *results.Results, of func(results.Strategy) results.Metrics, columns ...string) Table {
	t := Table{Header: []string{"Strategy"}}
	for _, name := range columns {
		t.Header = append(t.Header, titles[name])
	}
	for i, s := range r.Strategies {
		row, metrics := strategyRow(r, i), of(s)
		for _, name := range columns {
			row.Cells = append(row.Cells, estimateCell(metrics, name))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// withSLOColumn adds each strategy's standing to a metricTable, after its name. Without an slo it adds nothing.
func withSLOColumn(t Table, r *results.Results) Table {
	if r.Strategies[0].MeetsSLO == nil {
		return t
	}
	t.Header = slices.Insert(t.Header, 1, "SLO")
	for i, s := range r.Strategies {
		t.Rows[i].Cells = slices.Insert(t.Rows[i].Cells, 1, standingCell(s.Standing()))
	}
	return t
}

// wholeRun picks a strategy's metrics over all streams and the whole run.
func wholeRun(s results.Strategy) results.Metrics { return s.Metrics }

// briefTable starts a table of the main metrics, for rows from briefRow.
func briefTable(label string) Table {
	t := Table{Header: []string{label}}
	for _, name := range metric.Main {
		t.Header = append(t.Header, titles[name])
	}
	return t
}

func briefRow(label string, b results.Brief) Row {
	sign := map[results.Standing]string{results.Missed: "× ", results.TooClose: "? "}[b.Standing()]
	row := TextRow(sign + label)
	for _, name := range metric.Main {
		row.Cells = append(row.Cells, estimateCell(b.Metrics, name))
	}
	return row
}

// passCell shows the result of a check in one of two words.
func passCell(passed bool, good, bad string) Cell {
	if passed {
		return Cell{Text: good, Tone: Good}
	}
	return Cell{Text: bad, Tone: Bad}
}

package report

import (
	"maps"
	"slices"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

func breakdown(r *results.Results) Section {
	var blocks []Block
	var figures figureRow
	if r.Strategies[0].Metrics.Get("writes").Mean > 0 {
		figures = figureRow{visibilityChart(r)}
		blocks = []Block{Heading("Writes visible everywhere within"), visibilityTable(r)}
	}
	if chart := nodeChart(r); len(chart.At) > 1 {
		figures = append(figures, chartFigure{"nodes", "Load per cache node", "Busy share of CPU or link. Nodes are ranked within each seed.", chart})
	}
	if anyReads(r) {
		figures = append(figures, outcomes(r))
	}
	blocks = append(slices.Insert(blocks, 0, Block(figures)), Heading("Cache nodes"), nodeTable(r))
	columns := []string{"requests", "hit_ratio", "db_qps_mean", "stale_ratio", "error_ratio", "latency_p50", "latency_p99"}
	for _, stream := range r.Streams {
		title := "Stream: " + stream.Name
		if stream.Hostile {
			title += " (not real users)"
		}
		if len(r.Streams) > 1 {
			blocks = append(blocks, Heading(title), metricTable(r, func(s results.Strategy) results.Metrics { return s.Streams[stream.Name] }, columns...))
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(r.Strategies[0].Data)) {
		blocks = append(blocks, Heading("Data: "+kind), metricTable(r, func(s results.Strategy) results.Metrics { return s.Data[kind] },
			"hit_ratio", "db_qps_mean", "stale_ratio", "stale_window_max", "error_ratio", "latency_p99"))
	}
	return Section{"In detail", append(regionBlocks(r), blocks...)}
}

func visibilityChart(r *results.Results) chartFigure {
	chart := lineChart{X: chartAxis{Label: "time since the write", Unit: metric.Seconds, Log: true}, Y: chartAxis{Unit: metric.Ratio, Tight: true}, Symbols: true}
	for _, v := range r.Strategies[0].VisibleWithin {
		chart.At = append(chart.At, v.Seconds)
	}
	for i, s := range charted(r) {
		line := chartLine{Mark: Mark(i)}
		for _, v := range s.VisibleWithin {
			line.Values = append(line.Values, float64(v.Share))
		}
		chart.Lines = append(chart.Lines, line)
	}
	return chartFigure{"stale-windows", "Stale windows", "The share of writes after which no tier could serve anything older for longer than this.", chart}
}

func visibilityTable(r *results.Results) Table {
	t := Table{Header: []string{"Strategy", "At once", "10 ms", "1 s", "1 min", "Slowest write"}}
	for i, s := range r.Strategies {
		row := strategyRow(r, i)
		for _, limit := range []float64{0, 0.01, 1, 60} {
			cell := Cell{Text: noData}
			if at := slices.IndexFunc(s.VisibleWithin, func(v results.Visibility) bool { return v.Seconds == limit }); at >= 0 {
				cell.Text = Quantity(float64(s.VisibleWithin[at].Share), metric.Ratio)
			}
			row.Cells = append(row.Cells, cell)
		}
		row.Cells = append(row.Cells, estimateCell(s.Metrics, "visible_after_max"))
		t.Rows = append(t.Rows, row)
	}
	return t
}

func outcomes(r *results.Results) chartFigure {
	chart := barChart{Parts: []string{"local hit", "hit", "coalesced", "database", "filtered", "missing", "degraded", "error"}}
	for i, s := range charted(r) {
		bar := chartBar{Mark: Mark(i), Name: s.Name}
		for _, outcome := range []string{"local_hit", "hit", "coalesced", "db", "filtered", "missing", "degraded", "read_error"} {
			bar.Shares = append(bar.Shares, float64(s.Metrics.Get(outcome+"_ratio").Mean))
		}
		bar.Shares[1] -= bar.Shares[0] // hit_ratio includes local hits
		chart.Bars = append(chart.Bars, bar)
	}
	return chartFigure{"outcomes", "How reads ended", "Each read of a real user has exactly one outcome.", chart}
}

func nodeChart(r *results.Results) lineChart {
	chart := lineChart{X: chartAxis{Label: "nodes, the busiest first", Unit: metric.Count, Tight: true, Whole: true}, Y: chartAxis{Unit: metric.Ratio}}
	for i, s := range charted(r) {
		line := chartLine{Mark: Mark(i)}
		for rank, node := range s.Nodes {
			if line.Values = append(line.Values, float64(node.Utilization)); rank == len(chart.At) {
				chart.At = append(chart.At, float64(rank+1))
			}
		}
		chart.Lines = append(chart.Lines, line)
	}
	chart.Symbols = len(chart.At) <= 32
	return chart
}

func nodeTable(r *results.Results) Table {
	t := Table{Header: []string{"Strategy", "Nodes", "Busiest node", "Busiest node, commands", "Busiest node, worst second", "Idlest node"}}
	for i, s := range r.Strategies {
		if len(s.Nodes) == 0 {
			continue
		}
		busiest, idlest, row := s.Nodes[0], s.Nodes[len(s.Nodes)-1], strategyRow(r, i)
		busy := func(share results.Number) string { return Quantity(float64(share), metric.Ratio) + " busy" }
		row.Cells = append(row.Cells, TextRow(Quantity(float64(len(s.Nodes)), metric.Count), busy(busiest.Utilization),
			Quantity(float64(busiest.OpsPerSecond), metric.PerSecond), busy(busiest.UtilizationPeak), busy(idlest.Utilization)).Cells...)
		t.Rows = append(t.Rows, row)
	}
	return t
}

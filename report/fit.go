package report

import (
	"fmt"
	"math"
	"path"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

const curvesNote = "The curves are LRU's, from an empty cache in which nothing expires."

func fitPage(f *results.Fit) Page {
	if f.Service != nil {
		return servicePage(f)
	}
	return Page{
		Title: "Fit of " + path.Base(f.Trace.Name), Subtitle: traceLine(f.Trace), Legend: []string{"trace", "fitted"},
		Sections: []Section{fitVerdict(f), fitTraffic(f), fitKeys(f), traceNotes(f.Trace, curvesNote)},
	}
}

func fitVerdict(f *results.Fit) Section {
	verdict := List{{Tone: Good, Text: "The fitted scenario behaves like the trace."}}
	switch {
	case !f.Curve.Close || f.Checks != nil && !f.Close:
		verdict = List{{Tone: Bad, Text: "The fitted scenario does not behave like the trace. Use the trace itself:"}}
	case f.Checks == nil: // saved before fit ran the simulator
		verdict = List{{Tone: Caution, Text: "The fitted scenario has the trace's miss ratios by entries. Run fit again to check the rest."}}
	}
	blocks := []Block{verdict}
	if verdict[0].Tone == Bad {
		blocks = append(blocks, Code(f.Stream), Code("cache: {start: cold}"))
	}
	return Section{Title: "Verdict", Blocks: append(append(blocks, fitChecks(f)...), fitCharts(f))}
}

func checkRow(name string, real, fitted float64, unit metric.Unit, near bool) Row {
	row := TextRow(name, Quantity(real, unit), Quantity(fitted, unit))
	row.Cells = append(row.Cells, passCell(near, "close", "differs"))
	return row
}

// curveRows shows each curve where the two differ most.
func curveRows(curve results.FitCurve) (rows []Row) {
	worst := func(sizes, inTrace, fitted []float64, unit metric.Unit, suffix string) {
		at := 0
		for i := range sizes {
			if math.Abs(inTrace[i]-fitted[i]) > math.Abs(inTrace[at]-fitted[at]) {
				at = i
			}
		}
		if len(sizes) > 0 {
			rows = append(rows, checkRow("LRU's hit ratio at "+Quantity(sizes[at], unit)+suffix, 1-inTrace[at], 1-fitted[at], metric.Ratio, curve.Close || math.Abs(inTrace[at]-fitted[at]) <= results.CloseHitRatio))
		}
	}
	worst(curve.Entries, curve.Trace, curve.Fitted, metric.Count, " entries")
	worst(curve.Bytes, curve.TraceByBytes, curve.FittedByBytes, metric.Bytes, "")
	return rows
}

func fitChecks(f *results.Fit) []Block {
	table := Table{Prose: true, Header: []string{"figure", "trace", "fitted", "result"}, Rows: curveRows(f.Curve)}
	for _, check := range f.Checks {
		table.Rows = append(table.Rows, checkRow(check.Metric+" "+check.Condition, float64(check.Trace), float64(check.Fitted), metric.Ratio, check.Close))
	}
	note := "LRU is shown where the two differ most, of " + Count(len(f.Curve.Entries), "cache size", "cache sizes") + "."
	if f.Checks != nil && f.Simulated < f.Trace.Requests() {
		note += " The other rows come from the simulator, which ran the first " + countOf(f.Simulated) + " requests."
	} else if f.Checks != nil {
		note += " The other rows come from the simulator."
	}
	if f.Groups > 1 {
		note += fmt.Sprintf(" The trace has several prefixes or no single Zipf law, so the scenario has %d kinds of data.", f.Groups)
	}
	return []Block{table, Text(note)}
}

func fitCharts(f *results.Fit) figureRow {
	curve := func(file, by string, unit metric.Unit, sizes, inTrace, fitted []float64) chartFigure {
		return chartFigure{File: file, Title: "Miss ratio by " + by, Caption: "The trace and as many of the scenario's requests, through LRU.", Chart: lineChart{
			X: chartAxis{Label: by, Unit: unit, Log: true}, Y: chartAxis{Label: "missed", Unit: metric.Ratio},
			At: sizes, Lines: []chartLine{{0, inTrace}, {1, fitted}}, Symbols: true,
		}}
	}
	charts := figureRow{curve("miss-ratio", "entries", metric.Count, f.Curve.Entries, f.Curve.Trace, f.Curve.Fitted)}
	if f.Curve.Bytes != nil {
		charts = append(charts, curve("miss-ratio-by-bytes", "bytes", metric.Bytes, f.Curve.Bytes, f.Curve.TraceByBytes, f.Curve.FittedByBytes))
	}
	return append(charts, chartFigure{
		File: "popularity", Title: "Popularity", Caption: fmt.Sprintf("Reads of each key, and what Zipf %g would give in a trace this long.", f.Zipf.Exponent),
		Chart: lineChart{
			X: chartAxis{Label: "rank", Unit: metric.Count, Log: true}, Y: chartAxis{Label: "reads", Unit: metric.Count, Log: true},
			At: f.Zipf.Ranks, Lines: []chartLine{{0, f.Zipf.Counts}, {1, f.Zipf.Fitted}},
		},
	})
}

func shareOf(part, whole int64) string { return Quantity(float64(part)/float64(whole), metric.Ratio) }

func bytesOf(size int64) string {
	if size == 0 {
		return noData
	}
	return Quantity(float64(size), metric.Bytes)
}

func fitTraffic(f *results.Fit) Section {
	t, requests := f.Trace, f.Trace.Requests()
	rate, sizes := "no usable times", "not recorded"
	if !f.Duration.IsNull() {
		rate = fmt.Sprintf("%s for %s, with a peak of %s over %s", Quantity(float64(f.Rate.Mean), metric.PerSecond), Quantity(float64(f.Duration), metric.Seconds),
			Quantity(float64(f.Rate.Peak), metric.PerSecond), Quantity(f.Rate.Step, metric.Seconds))
	}
	if s := f.Sizes; s != nil {
		sizes = fmt.Sprintf("median %s, mean %s, p99 %s, largest %s, of %s keys", bytesOf(s.P50), Quantity(s.Mean, metric.Bytes), bytesOf(s.P99), bytesOf(s.Max), countOf(s.Keys))
	}
	var ttls []string
	for _, ttl := range f.TTLs {
		ttls = append(ttls, Quantity(ttl.TTL, metric.Seconds)+" ("+Quantity(ttl.Share, metric.Ratio)+")")
	}
	if ttls == nil {
		ttls = []string{"none recorded"}
	}
	blocks := []Block{Table{Prose: true, Header: []string{"traffic", "in the trace"}, Rows: []Row{
		TextRow("rate", rate),
		TextRow("mix", fmt.Sprintf("%s reads, %s writes, %s deletes", shareOf(t.Reads, requests), shareOf(t.Writes, requests), shareOf(t.Deletes, requests))),
		TextRow("popularity", fmt.Sprintf("Zipf exponent %g over %s keys", f.Zipf.Exponent, countOf(f.Zipf.Keys))),
		TextRow("keys seen once", countOf(f.SeenOnce)+", with "+shareOf(f.SeenOnce, requests)+" of requests"),
		TextRow("sizes", sizes),
		TextRow("TTLs", listInWords(ttls)),
	}}}
	if len(f.Rate.Points) > 1 {
		chart := lineChart{X: chartAxis{Label: "time", Unit: metric.Seconds}, Y: chartAxis{Label: "requests", Unit: metric.PerSecond}, Span: f.Rate.Step, Lines: []chartLine{{0, f.Rate.Points}}}
		for i := range f.Rate.Points {
			chart.At = append(chart.At, float64(i)*f.Rate.Step)
		}
		blocks = append(blocks, figureRow{{File: "rate", Title: "Rate over time", Caption: "Reads, writes and deletes, without fills.", Chart: chart}})
	}
	return Section{Title: "Traffic", Blocks: blocks}
}

func fitKeys(f *results.Fit) Section {
	requests := f.Trace.Requests()
	keys := func(title string, list []results.FitKey) Table {
		table := Table{Header: []string{title, "requests", "share", "size"}}
		for _, k := range list {
			table.Rows = append(table.Rows, TextRow(k.Key, countOf(k.Requests), shareOf(k.Requests, requests), bytesOf(k.Size)))
		}
		return table
	}
	blocks := []Block{keys("hot key", f.HotKeys)}
	if f.Sizes != nil && f.Sizes.Min < f.Sizes.Max {
		blocks = append(blocks, keys("big key", f.BigKeys))
	}
	if len(f.Prefixes) > 1 || f.Prefixes[0].Prefix != "" {
		table := Table{Header: []string{"prefix", "keys", "requests", "bytes", "hottest", "biggest"}}
		for _, p := range f.Prefixes {
			if p.Prefix == "" {
				p.Prefix = "(other)"
			}
			if p.Biggest.Size == 0 {
				p.Biggest.Key = noData
			}
			table.Rows = append(table.Rows, TextRow(p.Prefix, countOf(p.Keys), shareOf(p.Requests, requests), bytesOf(p.Bytes), p.Hottest.Key, p.Biggest.Key))
		}
		blocks = append(blocks, table)
	}
	return Section{Title: "Keys", Blocks: blocks}
}

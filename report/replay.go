package report

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

func replayPage(r *results.Replay) Page {
	p := Page{Title: "Replay of " + path.Base(r.Trace.Name), Subtitle: traceLine(r.Trace)}
	if r.Sample < 1 {
		p.Subtitle += "; estimated from " + Quantity(r.Sample, metric.Ratio) + " of the keys"
	}
	byPolicy := r.ByPolicy()
	for _, own := range byPolicy {
		p.Legend = append(p.Legend, own[0].Policy)
	}
	if len(r.Curve) > 0 {
		if !slices.Contains(p.Legend, "lru") {
			p.Legend = append(p.Legend, "lru")
		}
		p.Sections = append(p.Sections, memoryNeeded(r, Mark(slices.Index(p.Legend, "lru"))))
	}
	p.Sections = append(p.Sections, missSection("Miss ratio", "miss-ratio", byPolicy, func(m results.Misses) float64 { return m.MissRatio }))
	if !r.Results[0].ByteMissRatio.IsNull() {
		p.Sections = append(p.Sections, missSection("Byte miss ratio", "byte-miss-ratio", byPolicy, func(m results.Misses) float64 { return float64(m.ByteMissRatio) }))
	}
	p.Sections = append(p.Sections, traceNotes(r.Trace, "Each cache starts empty, so a key's first read misses. Nothing expires, and bytes are those of values alone."))
	return p
}

func traceLine(t results.Trace) string {
	var parts []string
	add := func(n int64, thing string) {
		if n > 0 {
			parts = append(parts, countOf(n)+" "+plural(int(n), thing, thing+"s"))
		}
	}
	add(t.Reads, "read")
	add(t.Writes, "write")
	add(t.Deletes, "delete")
	add(t.Fills, "fill")
	add(t.Keys, "distinct key")
	if t.Columns != "" {
		t.Format += " (" + t.Columns + ")"
	}
	return t.Format + ": " + listInWords(parts)
}

func countOf(n int64) string { return Quantity(float64(n), metric.Count) }

func traceNotes(t results.Trace, last string) Section {
	var list List
	for _, note := range t.Notes {
		list = append(list, Statement{Tone: Caution, Text: note})
	}
	return Section{Title: "Notes", Blocks: []Block{append(list, Statement{Text: last})}}
}

func capacityLabel(m results.Misses) string {
	if m.Unit == "bytes" {
		return quantity(float64(m.Capacity), metric.Bytes, 4)
	}
	label := strconv.FormatInt(m.Capacity, 10) + " " + plural(int(m.Capacity), "entry", "entries")
	if m.Share > 0 {
		label += " (" + Quantity(m.Share, metric.Ratio) + ")"
	}
	return label
}

func missSection(title, file string, byPolicy [][]results.Misses, figure func(results.Misses) float64) Section {
	table := Table{Header: []string{"capacity"}}
	for _, row := range byPolicy {
		table.Header = append(table.Header, row[0].Policy)
	}
	for i, m := range byPolicy[0] {
		row, least, rivals := TextRow(capacityLabel(m)), math.Inf(1), 0
		for _, policy := range byPolicy {
			if policy[i].Policy != "belady" { // it knows the future, so no real cache can use it
				least, rivals = min(least, figure(policy[i])), rivals+1
			}
		}
		for _, policy := range byPolicy {
			cell := Cell{Text: quantity(figure(policy[i]), metric.Ratio, 4)}
			if rivals > 1 && figure(policy[i]) == least {
				cell.Tone = Best
			}
			row.Cells = append(row.Cells, cell)
		}
		table.Rows = append(table.Rows, row)
	}
	var figures figureRow
	for _, x := range []chartAxis{{Label: "entries", Unit: metric.Count, Log: true}, {Label: "bytes", Unit: metric.Bytes, Log: true}} {
		if chart := missChart(x, byPolicy, figure); len(chart.At) > 1 {
			figures = append(figures, chartFigure{File: file + "-by-" + x.Label, Title: title + " by " + x.Label, Caption: "Lower is better.", Chart: chart})
		}
	}
	section := Section{Title: title, Blocks: []Block{Text(title + " of reads, by capacity and policy:"), table}}
	if figures != nil {
		section.Blocks = append(section.Blocks, figures)
	}
	return section
}

func missChart(x chartAxis, byPolicy [][]results.Misses, figure func(results.Misses) float64) lineChart {
	chart := lineChart{X: x, Y: chartAxis{Label: "missed", Unit: metric.Ratio}, Symbols: true}
	for i, row := range byPolicy {
		row = slices.DeleteFunc(slices.Clone(row), func(m results.Misses) bool { return m.Unit != x.Label })
		slices.SortFunc(row, func(a, b results.Misses) int { return cmp.Compare(a.Capacity, b.Capacity) })
		line := chartLine{Mark: Mark(i)}
		chart.At = nil
		for _, m := range row {
			chart.At, line.Values = append(chart.At, float64(m.Capacity)), append(line.Values, figure(m))
		}
		chart.Lines = append(chart.Lines, line)
	}
	return chart
}

func memoryNeeded(r *results.Replay, lru Mark) Section {
	var answers List
	for _, t := range r.Targets {
		goal := "A hit ratio of " + quantity(t.HitRatio, metric.Ratio, 6)
		answer := Statement{Tone: Good, Text: fmt.Sprintf("%s takes an LRU cache of %.0f %s", goal, float64(t.Entries), plural(int(t.Entries), "entry", "entries"))}
		if t.Entries.IsNull() {
			answer = Statement{Tone: Bad, Text: fmt.Sprintf("%s is out of reach: with room for every key, %s of reads still miss", goal, Quantity(r.Curve[len(r.Curve)-1].MissRatio, metric.Ratio))}
		} else if !t.Bytes.IsNull() {
			answer.Text += ", or about " + Quantity(float64(t.Bytes), metric.Bytes) + " of values"
		}
		answer.Text += "."
		answers = append(answers, answer)
	}
	chart := missChart(chartAxis{Label: "entries", Unit: metric.Count, Log: true}, [][]results.Misses{r.Curve}, func(m results.Misses) float64 { return m.MissRatio })
	chart.Symbols, chart.Lines[0].Mark = false, lru
	return Section{Title: "How much memory", Blocks: []Block{answers, figureRow{{
		File: "lru-curve", Title: "LRU's miss-ratio curve", Caption: "It ends where every key fits.", Chart: chart,
	}}}}
}

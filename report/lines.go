package report

import (
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// lineChart is a chart of series over shared, rising positions.
type lineChart struct {
	X, Y    chartAxis
	At      []float64
	Lines   []chartLine
	Bands   []chartBand
	Rules   []chartRule
	Crossed map[Mark][]bool // the points of each line to cross out, if any
	Symbols bool            // mark each point
	Span    float64         // each point covers so much from its position on, unless 0
}

// chartLine has a value for each position. NaN leaves a gap.
type chartLine struct {
	Mark   Mark
	Values []float64
}

// chartRule is a level drawn across the chart.
type chartRule struct {
	Label string
	Value float64
}

// mostIntervals bounds a line's detail. Beyond it, neighbouring points give way to their extremes.
const mostIntervals = 240

func (l lineChart) draw() *canvas {
	var values []float64
	for _, line := range l.Lines {
		values = append(values, line.Values...)
	}
	for _, rule := range l.Rules {
		values = append(values, rule.Value)
	}
	x := l.X.fit(l.At)
	rows, rowCount := l.labelRows(x)
	above := vg.Length(rowCount) * (lineHeight - 2)
	c := newCanvas(chartWidth, chartHeight+above)
	f := c.axes(x, l.Y.fit(values), above)
	for i, band := range l.Bands {
		band.draw(c, f, rows[i])
	}
	for _, rule := range l.Rules {
		y := f.at(0, rule.Value).Y
		c.layer(nil, func(d draw.Canvas) {
			d.StrokeLine2(draw.LineStyle{Color: faultInk, Width: 1}, f.Min.X, y, f.Max.X, y)
		})
		c.label(f.Min.X+5, y-fontSize-1, f.Size().X, faultInk, rule.Label)
	}
	width := (len(l.At) + mostIntervals - 1) / mostIntervals
	c.hover = &hover{}
	for from := 0; from < len(l.At); from += width {
		first, last := l.At[from], l.At[min(from+width, len(l.At))-1]+l.Span
		title := position(first, l.X.Unit)
		if last > first {
			title += " to " + position(last, l.X.Unit)
		}
		c.hover.X, c.hover.Titles = append(c.hover.X, math.Round(float64(f.at((first+last)/2, 0).X)*10)/10), append(c.hover.Titles, title)
	}
	for _, line := range l.Lines {
		l.drawLine(c, f, line, width)
	}
	return c
}

// extremes returns the indices of the least and the largest drawable value, in order, or none.
func extremes(values []float64, from, to int) []int {
	least, most := -1, -1
	for i := from; i < min(to, len(values)); i++ {
		if drawable(values[i]) && (least < 0 || values[i] < values[least]) {
			least = i
		}
		if drawable(values[i]) && (most < 0 || values[i] > values[most]) {
			most = i
		}
	}
	if least < 0 {
		return nil
	}
	return slices.Compact([]int{min(least, most), max(least, most)})
}

func (l lineChart) drawLine(c *canvas, f frame, line chartLine, width int) {
	row, pieces := hoverRow{Mark: line.Mark}, [][]vg.Point{nil}
	for from := 0; from < len(l.At); from += width {
		kept, text := extremes(line.Values, from, min(from+width, len(l.At))), noData
		for _, i := range kept {
			pieces[len(pieces)-1] = append(pieces[len(pieces)-1], f.at(l.At[i]+l.Span/2, line.Values[i]))
		}
		if kept == nil {
			pieces = append(pieces, nil)
		} else {
			a, b := line.Values[kept[0]], line.Values[kept[len(kept)-1]]
			if text = Quantity(min(a, b), l.Y.Unit); text != Quantity(max(a, b), l.Y.Unit) {
				text += " to " + Quantity(max(a, b), l.Y.Unit)
			}
		}
		row.Values = append(row.Values, text)
	}
	c.hover.Rows = append(c.hover.Rows, row)
	c.layer(&line.Mark, func(d draw.Canvas) {
		symbol := line.Mark.symbol()
		symbol.Radius = 2.6
		for i, crossed := range l.Crossed[line.Mark] {
			if crossed && drawable(line.Values[i]) {
				at, style := f.at(l.At[i], line.Values[i]), draw.LineStyle{Color: line.Mark.color(), Width: 1.8}
				d.StrokeLine2(style, at.X-6, at.Y-6, at.X+6, at.Y+6)
				d.StrokeLine2(style, at.X-6, at.Y+6, at.X+6, at.Y-6)
			}
		}
		for _, piece := range pieces {
			if len(piece) > 1 {
				d.StrokeLines(line.Mark.line(), piece)
			}
			if l.Symbols || len(piece) == 1 {
				for _, point := range piece {
					d.DrawGlyphNoClip(symbol, point)
				}
			}
		}
	})
}

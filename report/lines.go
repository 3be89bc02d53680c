package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
)

// lineChart is a chart of series over shared, rising positions.
type lineChart struct {
	X, Y    chartAxis
	At      []float64
	Lines   []chartLine
	Bands   []chartBand
	Rules   []chartRule
	Crossed map[Mark][]bool  // the points of each line to cross out, if any
	Ringed  map[Mark]float64 // the position on each line to draw a ring around, if any
	Symbols bool             // mark each point
	Joined  bool             // a line goes on across the positions at which it has no value
	Span    float64          // each point covers so much from its position on, unless 0

	halvings int // of the number of points that are drawn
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

// mostIntervals bounds a line's detail, and mostChartIntervals that of all lines together. Beyond them,
// neighbouring points give way to their extremes.
const mostIntervals, mostChartIntervals = 240, 2000

// spacedSymbols is how many symbols a line has that does not mark each point. They tell it from one of a like colour.
const spacedSymbols = 3

func (l lineChart) draw() *canvas {
	var levels []float64
	for _, rule := range l.Rules {
		levels = append(levels, rule.Value)
	}
	var series [][]float64
	for _, line := range l.Lines {
		series = append(series, slices.Concat(line.Values, levels))
	}
	x, y := l.X.fit(l.At), l.Y.fit(slices.Concat(append(series, levels)...))
	rows, rowCount := l.labelRows(x)
	above := vg.Length(rowCount) * (lineHeight - 2)
	c := newCanvas(chartWidth, chartHeight+above)
	f := c.axes(x, y, above)
	for i, band := range l.Bands {
		band.draw(c, f, rows[i])
	}
	intervals := max(1, min(mostIntervals, mostChartIntervals/max(len(l.Lines), 1))>>l.halvings)
	if l.Joined { // its lines have few points each, and none may go
		intervals = max(intervals, len(l.At))
	}
	width := (len(l.At) + intervals - 1) / intervals
	c.plot = &plotData{Top: tenths(c.height - f.Max.Y), Bottom: tenths(c.height - f.Min.Y), Log: y.Log, Scales: y.narrower(series), X: []float64{}, Titles: []string{}, Rows: []plotRow{}}
	for from := 0; from < len(l.At); from += width {
		first, last := l.At[from], l.At[min(from+width, len(l.At))-1]+l.Span
		title := position(first, l.X.Unit)
		if last > first {
			title += " to " + position(last, l.X.Unit)
		}
		c.plot.X, c.plot.Titles = append(c.plot.X, tenths(f.at((first+last)/2, 0).X)), append(c.plot.Titles, title)
	}
	for _, rule := range l.Rules {
		c.atValue(f, f.Min.X, rule.Value, func() {
			fmt.Fprintf(&c.body, `<path d="M0 0h%.1f" stroke="%s" stroke-width=".6"/>`, f.Size().X, hex(faultInk))
			c.label(5, c.height-fontSize-1, f.Size().X-5, faultInk, rule.Label)
		})
	}
	for _, line := range l.Lines {
		c.group(&line.Mark, "", func() { l.drawLine(c, f, line, l.thin(c, line, width)) })
	}
	return c
}

func tenths(length vg.Length) float64 { return math.Round(float64(length)*10) / 10 }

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

// thin returns the indices of the points to draw, for each unbroken piece of a line. It notes their values for the page.
func (l lineChart) thin(c *canvas, line chartLine, width int) [][]int {
	row, pieces := plotRow{Mark: line.Mark}, [][]int{nil}
	for from := 0; from < len(l.At); from += width {
		kept, text := extremes(line.Values, from, min(from+width, len(l.At))), noData
		if kept != nil {
			pieces[len(pieces)-1] = append(pieces[len(pieces)-1], kept...)
			a, b := line.Values[kept[0]], line.Values[kept[len(kept)-1]]
			if text = Quantity(min(a, b), l.Y.Unit); text != Quantity(max(a, b), l.Y.Unit) {
				text += " to " + Quantity(max(a, b), l.Y.Unit)
			}
		} else if !l.Joined {
			pieces = append(pieces, nil)
		}
		row.Values = append(row.Values, text)
	}
	c.plot.Rows = append(c.plot.Rows, row)
	return pieces
}

// drawLine writes a line with its values, from which a page redraws it on another scale.
func (l lineChart) drawLine(c *canvas, f frame, line chartLine, pieces [][]int) {
	points, ink := slices.Concat(pieces...), hex(line.Mark.color())
	if points == nil {
		return
	}
	at := func(i int) vg.Point { return f.at(l.At[i]+l.Span/2, line.Values[i]) }
	var path strings.Builder
	var values []string
	var marked []int
	for _, piece := range pieces {
		for k, i := range piece {
			fmt.Fprintf(&path, "%c%g,%g", "ML"[min(k, 1)], tenths(at(i).X), tenths(c.height-at(i).Y))
			values = append(values, valueText(line.Values[i]))
		}
		if l.Symbols || len(piece) == 1 && len(pieces) <= 2*mostNamed {
			marked = append(marked, piece...)
		} else if len(piece) == 1 {
			path.WriteString("m-1 0h2") // a dot, since so many symbols would cover the chart
		}
	}
	fmt.Fprintf(&c.body, `<path d="%s" data-y="%s" %s/>`, path.String(), strings.Join(values, " "), line.Mark.stroke())
	for k := 0; !l.Symbols && k < spacedSymbols; k++ {
		_, offset := math.Modf(0.2 + float64(line.Mark)*math.Phi) // each line has its symbols elsewhere
		marked = append(marked, points[int((float64(k)+offset)/spacedSymbols*float64(len(points)))])
	}
	ring, ringed := l.Ringed[line.Mark]
	for _, i := range marked {
		c.atValue(f, at(i).X, line.Values[i], func() {
			c.body.WriteString(line.Mark.glyph(3))
			if crossed := l.Crossed[line.Mark]; i < len(crossed) && crossed[i] {
				fmt.Fprintf(&c.body, `<path d="M-5 -5l10 10m0 -10l-10 10" stroke="%s" stroke-width="1.5"/>`, ink)
			}
			if ringed && l.At[i] == ring {
				fmt.Fprintf(&c.body, `<circle class="ring" r="9" fill="none" stroke="%s" stroke-width="2"/>`, ink)
			}
		})
	}
}

// atValue draws around the origin, which it moves to a value's height. A page moves it again with the scale.
func (c *canvas) atValue(f frame, x vg.Length, value float64, fill func()) {
	fmt.Fprintf(&c.body, `<g transform="translate(%g,%g)" data-y="%s">`, tenths(x), tenths(c.height-f.at(0, value).Y), valueText(value))
	fill()
	c.body.WriteString("</g>")
}

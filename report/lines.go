package report

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lines is a chart of series over shared, rising positions.
type Lines struct {
	X, Y    Axis
	At      []float64
	Lines   []Line
	Bands   []Band
	Rules   []Rule
	Crossed map[Mark][]bool // the points of each line to cross out, if any
	Symbols bool            // mark each point
	Span    float64         // each point covers so much from its position on, unless 0
}

// Line has a value for each position. NaN leaves a gap.
type Line struct {
	Mark   Mark
	Values []float64
}

// Band shades stretches of the x axis.
type Band struct {
	Label  string
	Attack bool
	Spans  [][2]float64
}

// Rule is a level drawn across the chart.
type Rule struct {
	Label string
	Value float64
}

// mostIntervals bounds a line's detail. Beyond it, neighbouring points give way to their extremes.
const mostIntervals = 240

func (l Lines) draw() *canvas {
	var values []float64
	for _, line := range l.Lines {
		values = append(values, line.Values...)
	}
	for _, rule := range l.Rules {
		values = append(values, rule.Value)
	}
	x := l.X.fit(l.At)
	lanes, laneCount := l.lanes(x)
	above := vg.Length(laneCount) * (lineHeight - 2)
	c := newCanvas(chartWidth, chartHeight+above)
	f := c.axes(x, l.Y.fit(values), above)
	for i, band := range l.Bands {
		band.draw(c, f, lanes[i])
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

func (l Lines) drawLine(c *canvas, f frame, line Line, width int) {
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

var (
	faultInk  = color.RGBA{0xa3, 0x2a, 0x2a, 0xff}
	attackInk = color.RGBA{0x8a, 0x62, 0x00, 0xff}
)

const mostLanes, widestBandLabel = 4, 170

func (b Band) labelWidth() vg.Length { return min(labelWidth(b.Label), widestBandLabel) }

// lanes gives each band a line above the chart on which its label meets no other, or -1.
func (l Lines) lanes(x scale) (lanes []int, count int) {
	const room = chartWidth - 90 // at most the frame's width
	var taken [mostLanes][][2]vg.Length
	for _, band := range l.Bands {
		lane := -1
		if len(band.Spans) > 0 {
			left := min(vg.Length(x.share(band.Spans[0][0]))*room, room-band.labelWidth())
			mine := [2]vg.Length{left, left + band.labelWidth() + 6}
			lane = slices.IndexFunc(taken[:], func(others [][2]vg.Length) bool {
				return !slices.ContainsFunc(others, func(other [2]vg.Length) bool { return mine[0] < other[1] && other[0] < mine[1] })
			})
			if lane >= 0 {
				taken[lane] = append(taken[lane], mine)
			}
		}
		lanes, count = append(lanes, lane), max(count, lane+1)
	}
	return lanes, count
}

func (b Band) draw(c *canvas, f frame, lane int) {
	tint, shade := faultInk, color.NRGBA{0xd0, 0x40, 0x40, 0x20}
	if b.Attack {
		tint, shade = attackInk, color.NRGBA{0xe6, 0xb0, 0x20, 0x26}
	}
	var boxes [][2]vg.Length
	for _, span := range b.Spans {
		left, right := f.at(span[0], 0).X, f.at(span[1], 0).X
		if last := len(boxes) - 1; last >= 0 && left <= boxes[last][1]+1 {
			boxes[last][1] = max(boxes[last][1], right)
		} else {
			boxes = append(boxes, [2]vg.Length{left, max(right, left+1.5)})
		}
	}
	if len(boxes) == 0 {
		return
	}
	baseline := f.Max.Y + 5 + vg.Length(max(lane, 0))*(lineHeight-2)
	c.layer(nil, func(d draw.Canvas) {
		for _, box := range boxes {
			fill := shade
			if box[1]-box[0] < 3 {
				fill.A = 0x70
			}
			fillBox(d, fill, box[0], f.Min.Y, box[1], f.Max.Y)
		}
		d.StrokeLine2(draw.LineStyle{Color: tint, Width: 0.6}, boxes[0][0], f.Max.Y, boxes[0][0], baseline-2)
	})
	if lane >= 0 {
		c.label(min(boxes[0][0], c.width-b.labelWidth()), baseline, b.labelWidth(), tint, b.Label)
	}
}

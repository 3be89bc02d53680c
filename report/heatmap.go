package report

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/cachedrill/cachedrill/internal/metric"
)

// heatMap is a grid of figures, the darker the worse.
type heatMap struct {
	XLabel, YLabel string
	Columns, Rows  []string
	Cells          [][]heatCell // by row
	Metric         metric.Metric
	Least, Most    float64 // the ends of the colour scale, which maps side by side share
}

// heatCell is one figure, crossed out where the slo is missed.
type heatCell struct {
	Value  float64
	Missed bool
}

func (h heatMap) shade(value float64) color.RGBA {
	share := (value - h.Least) / (h.Most - h.Least)
	if h.Least > 0 && h.Most > 30*h.Least {
		share = math.Log(value/h.Least) / math.Log(h.Most/h.Least)
	}
	if h.Metric.Better == metric.Higher {
		share = 1 - share
	}
	if !(share >= 0) {
		share = 0
	}
	mix := func(light, dark float64) uint8 { return uint8(light + min(share, 1)*(dark-light)) }
	return color.RGBA{mix(0xf2, 0x6b), mix(0xf7, 0xae), mix(0xfc, 0xd6), 0xff}
}

func (h heatMap) draw() *canvas {
	pitch := min(24, 600/vg.Length(len(h.Rows)))
	left := labelWidth(slices.MaxFunc(h.Rows, func(a, b string) int { return int(labelWidth(a) - labelWidth(b)) }))
	left = min(left, 150) + 8
	width, bottom := (chartWidth-left)/vg.Length(len(h.Columns)), vg.Length(2*lineHeight+4)
	c := newCanvas(chartWidth, bottom+vg.Length(len(h.Rows))*pitch+lineHeight+2)
	centred := func(middle, y, room vg.Length, fill color.RGBA, text string) {
		c.label(middle-min(labelWidth(text), room)/2, y, room, fill, text)
	}
	c.label(0, c.height-fontSize, chartWidth, ink, h.YLabel)
	centred((left+chartWidth)/2, 3, chartWidth-left, ink, h.XLabel)
	every := int(math.Ceil(float64(40 / width)))
	for column := 0; column < len(h.Columns); column += every {
		centred(left+(vg.Length(column)+0.5)*width, bottom-lineHeight+2, width*vg.Length(every), ink, h.Columns[column])
	}
	for row, cells := range h.Cells {
		y := bottom + vg.Length(len(h.Rows)-row-1)*pitch
		if row%int(math.Ceil(float64(fontSize/pitch))) == 0 {
			c.label(0, y+pitch/2-4, left-6, ink, h.Rows[row])
		}
		for column, cell := range cells {
			x, text, fill := left+vg.Length(column)*width, Quantity(cell.Value, h.Metric.Unit), darkInk
			tip := h.Rows[row] + ", " + h.Columns[column] + ": " + text
			if cell.Missed {
				text, tip, fill = "× "+text, tip+", misses the SLO", faultInk
			}
			c.tipLayer(tip, func(d draw.Canvas) {
				fillBox(d, h.shade(cell.Value), x+0.5, y+0.5, x+width-0.5, y+pitch-0.5)
				if cell.Missed {
					fillBox(d, faultInk, x+0.5, y+0.5, x+width-0.5, y+2)
				}
			})
			if labelWidth(text)+4 < width && pitch > fontSize {
				centred(x+width/2, y+pitch/2-4, width, fill, text)
			}
		}
	}
	return c
}

// asLines draws each row as a line over rising positions.
func (h heatMap) asLines(at []float64, unit metric.Unit) lineChart {
	chart := lineChart{X: chartAxis{Label: h.XLabel, Unit: unit, Tight: true, Log: at[0] > 0 && needsLogAxis(at, 10)}, Y: chartAxis{Unit: h.Metric.Unit}, At: at, Symbols: true}
	chart.Crossed = map[Mark][]bool{}
	var all []float64
	for i, cells := range h.Cells {
		line := chartLine{Mark: Mark(i)}
		for _, cell := range cells {
			line.Values, chart.Crossed[line.Mark] = append(line.Values, cell.Value), append(chart.Crossed[line.Mark], cell.Missed)
		}
		chart.Lines, all = append(chart.Lines, line), append(all, line.Values...)
	}
	chart.Y.Log = needsLogAxis(all, 30)
	return chart
}

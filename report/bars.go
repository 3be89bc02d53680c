package report

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/cachedrill/cachedrill/internal/metric"
)

// barChart is a chart of wholes, each split into the same parts.
type barChart struct {
	Parts []string
	Bars  []chartBar
}

// chartBar has a share from 0 to 1 for each part.
type chartBar struct {
	Mark   Mark
	Name   string
	Shares []float64
}

// Paul Tol's light scheme, which colour-blind readers can tell apart, and which is not that of the series.
var partColors = []color.RGBA{
	{0x99, 0xdd, 0xff, 0xff}, {0x77, 0xaa, 0xdd, 0xff}, {0x44, 0xbb, 0x99, 0xff}, {0xee, 0xdd, 0x88, 0xff}, {0xbb, 0xcc, 0x33, 0xff},
	{0xdd, 0xdd, 0xdd, 0xff}, {0xff, 0xaa, 0xbb, 0xff}, {0xee, 0x88, 0x66, 0xff}, {0xaa, 0xaa, 0x00, 0xff},
}

func partColor(part int) color.RGBA { return partColors[part%len(partColors)] }

func (b barChart) draw() *canvas {
	const pitch, thickness = 38, 17
	keys := map[int]vg.Point{} // of the parts that occur, with Y counting lines
	var next vg.Point
	for i, part := range b.Parts {
		if slices.ContainsFunc(b.Bars, func(bar chartBar) bool { return bar.Shares[i] > 0 }) {
			if next.X+labelWidth(part)+14 > chartWidth {
				next = vg.Point{Y: next.Y + 1}
			}
			keys[i], next.X = next, next.X+labelWidth(part)+26
		}
	}
	header := (next.Y + 1.4) * lineHeight
	c := newCanvas(chartWidth, header+vg.Length(len(b.Bars))*pitch)
	for i, part := range b.Parts {
		if key, ok := keys[i]; ok {
			y := c.height - (key.Y+1)*lineHeight
			c.layer(func(d draw.Canvas) { fillBox(d, partColor(i), key.X, y-1, key.X+10, y+9) })
			c.label(key.X+14, y, chartWidth, ink, part)
		}
	}
	for row, bar := range b.Bars {
		y, left := c.height-header-vg.Length(row+1)*pitch, vg.Length(0)
		c.group(&bar.Mark, "", func() {
			c.label(0, y+thickness+4, chartWidth, darkInk, bar.Name)
			for i, share := range bar.Shares {
				if !(share > 0 && share <= 1) {
					continue
				}
				width, text := vg.Length(share)*chartWidth, Quantity(share, metric.Ratio)
				c.tipLayer(bar.Name+": "+b.Parts[i]+" "+text, func(d draw.Canvas) { fillBox(d, partColor(i), left, y, left+width, y+thickness) })
				if labelWidth(text)+8 < width {
					c.label(left+4, y+4, width, darkInk, text)
				}
				left += width
			}
		})
	}
	c.marks = nil // the bars carry their names
	return c
}

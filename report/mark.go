package report

import (
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Mark is the look of one series: the same index has the same colour, dash and symbol throughout a page.
type Mark int

// Okabe and Ito's palette for colour-blind readers, without its yellow, which is too pale for a line.
var palette = []color.RGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
	{0x22, 0x22, 0x22, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff},
}

var (
	dashes  = [][]vg.Length{nil, {7, 3}, {2, 2}, {9, 3, 2, 3}, {4, 4}}
	symbols = []draw.GlyphDrawer{
		draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{},
		polygon{{X: -1}, {Y: 1}, {X: 1}, {Y: -1}}, polygon{{X: -1, Y: 0.7}, {X: 1, Y: 0.7}, {Y: -1}}, polygon{{X: -0.7, Y: -1}, {X: -0.7, Y: 1}, {X: 1}},
	}

	darkInk = color.RGBA{0x22, 0x22, 0x22, 0xff}
	ink     = color.RGBA{0x44, 0x4b, 0x55, 0xff}
	faint   = color.RGBA{0xe4, 0xe7, 0xeb, 0xff}
)

// polygon is a filled symbol. gonum/plot has only three, and its outlines are too faint.
type polygon []vg.Point

func (p polygon) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	corners := make([]vg.Point, len(p))
	for i, corner := range p {
		corners[i] = at.Add(corner.Scale(1.2 * style.Radius))
	}
	c.FillPolygon(style.Color, corners)
}

func (m Mark) color() color.RGBA { return palette[int(m)%len(palette)] }

func (m Mark) line() draw.LineStyle {
	return draw.LineStyle{Color: m.color(), Width: 1.6, Dashes: dashes[int(m)%len(dashes)]}
}

func (m Mark) symbol() draw.GlyphStyle {
	return draw.GlyphStyle{Color: m.color(), Radius: 4, Shape: symbols[int(m)%len(symbols)]}
}

const swatchWidth, swatchHeight = 36, 12

// drawSwatch draws the mark's sample, from a point rightwards.
func (m Mark) drawSwatch(c draw.Canvas, x, y vg.Length) {
	c.StrokeLine2(m.line(), x, y, x+swatchWidth, y)
	c.DrawGlyphNoClip(m.symbol(), vg.Point{X: x + swatchWidth/2, Y: y})
}

func (m Mark) swatch() string {
	c := newCanvas(swatchWidth, swatchHeight)
	c.layer(nil, func(d draw.Canvas) { m.drawSwatch(d, 0, swatchHeight/2) })
	return c.svg(`class="swatch" aria-hidden="true"`)
}

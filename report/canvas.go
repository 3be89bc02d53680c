package report

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"slices"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// drawer is a chart of any kind.
type drawer interface{ draw() *canvas }

const (
	chartWidth  = 440
	chartHeight = 220
	fontSize    = 12
	lineHeight  = 16
	fontFamily  = "Arial,Helvetica,sans-serif"
)

var sans = font.Font{Typeface: "Liberation", Variant: "Sans", Size: fontSize}

// canvas gathers a chart's SVG in layers, so that a page can hide one series. As in gonum/plot, y runs upwards.
type canvas struct {
	width, height vg.Length
	body          strings.Builder
	marks         []Mark
	plot          *plotData
}

func newCanvas(width, height vg.Length) *canvas { return &canvas{width: width, height: height} }

// layer adds what paint draws.
func (c *canvas) layer(paint func(draw.Canvas)) { c.tipLayer("", paint) }

// tipLayer is layer with a text to show on hovering.
func (c *canvas) tipLayer(tip string, paint func(draw.Canvas)) {
	c.group(nil, tip, func() {
		target := vgsvg.New(c.width, c.height)
		paint(draw.New(target))
		var document bytes.Buffer
		_, _ = target.WriteTo(&document) // a buffer cannot fail
		content := document.String()
		content = content[strings.Index(content, "<g"):strings.LastIndex(content, "</svg>")]
		c.body.WriteString(strings.ReplaceAll(content, "Liberation Sans", fontFamily))
	})
}

// group adds what fill writes, as part of a series if a mark is given.
func (c *canvas) group(mark *Mark, tip string, fill func()) {
	c.body.WriteString("<g")
	if mark != nil {
		fmt.Fprintf(&c.body, ` data-series="%d"`, *mark)
		if !slices.Contains(c.marks, *mark) {
			c.marks = append(c.marks, *mark)
		}
	}
	if tip != "" {
		fmt.Fprintf(&c.body, ` data-tip="%s"`, html.EscapeString(plain(tip)))
	}
	c.body.WriteString(">")
	fill()
	c.body.WriteString("</g>")
}

// label writes users' text from a point of its baseline rightwards, cut off at a width. gonum/plot measures
// Chinese too narrow, so it draws only the axes' words. The length is stated, so that the text takes the same room
// in whatever font the reader has.
func (c *canvas) label(x, y, width vg.Length, fill color.RGBA, text string) {
	text = fitLabel(text, width)
	fmt.Fprintf(&c.body, `<text x="%.1f" y="%.1f" font-size="%d" fill="%s" textLength="%.1f" lengthAdjust="spacingAndGlyphs">%s</text>`,
		x, c.height-y, fontSize, hex(fill), labelWidth(text), html.EscapeString(text))
}

// labelWidth measures text in the font of the axes, with a square for each character that it lacks.
func labelWidth(text string) (width vg.Length) {
	face := font.DefaultCache.Lookup(sans, fontSize)
	for _, r := range plain(text) {
		if glyph, err := face.Face.GlyphIndex(nil, r); err == nil && glyph != 0 {
			width += face.Width(string(r))
		} else {
			width += fontSize
		}
	}
	return width
}

// fitLabel shortens text to a width. It keeps both ends, since long names often begin alike.
func fitLabel(text string, width vg.Length) string {
	if labelWidth(text) <= width {
		return plain(text)
	}
	letters := []rune(plain(text))
	head, tail := 0, len(letters)
	for width -= labelWidth("…"); head < tail; {
		next := head
		if head > len(letters)-tail {
			next = tail - 1
		}
		if width -= labelWidth(string(letters[next])); width < 0 {
			break
		}
		if next == head {
			head++
		} else {
			tail--
		}
	}
	return string(letters[:head]) + "…" + string(letters[tail:])
}

func hex(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

func fillBox(d draw.Canvas, fill color.Color, x0, y0, x1, y1 vg.Length) {
	d.FillPolygon(fill, []vg.Point{{X: x0, Y: y0}, {X: x1, Y: y0}, {X: x1, Y: y1}, {X: x0, Y: y1}})
}

func (c *canvas) svg(attributes string) string {
	return fmt.Sprintf(`<svg viewBox="0 0 %g %g" font-family="%s" %s>%s</svg>`, c.width, c.height, fontFamily, attributes, c.body.String())
}

// standalone returns the chart as a file of its own, between its title and its legend.
func (c *canvas) standalone(title string, legend []string) []byte {
	const margin, indent = 10, swatchWidth + 6
	var places []vg.Point // of the legend's entries, with Y counting lines
	var next vg.Point
	for _, mark := range c.marks {
		width := indent + labelWidth(legend[mark])
		if next.X > 0 && next.X+width > c.width {
			next = vg.Point{Y: next.Y + 1}
		}
		places, next.X = append(places, next), next.X+width+14
	}
	below := (next.Y + 1.5) * lineHeight
	file := newCanvas(c.width+2*margin, c.height+below+2*lineHeight)
	file.layer(func(d draw.Canvas) { fillBox(d, color.White, 0, 0, file.width, file.height) })
	file.label(margin, file.height-lineHeight-4, c.width, darkInk, title)
	fmt.Fprintf(&file.body, `<g transform="translate(%d %d)">%s</g>`, margin, 2*lineHeight, c.body.String())
	for i, mark := range c.marks {
		x, y := margin+places[i].X, below-(places[i].Y+1)*lineHeight
		fmt.Fprintf(&file.body, `<g transform="translate(%.1f %.1f)">%s</g>`, x, file.height-y-10, mark.sample())
		file.label(x+indent, y, c.width-indent, ink, legend[mark])
	}
	return []byte(file.svg(fmt.Sprintf(`xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f"`, 1.3*file.width, 1.3*file.height)) + "\n")
}

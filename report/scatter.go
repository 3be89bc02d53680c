package report

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/cachedrill/cachedrill/internal/results"
)

// scatterChart is a chart with one named point for each series, crossed by its intervals.
type scatterChart struct {
	X, Y   chartAxis
	Points []scatterPoint
}

// scatterPoint is one series in a scatterChart.
type scatterPoint struct {
	Mark Mark
	Name string
	X, Y results.Estimate
}

func (s scatterChart) draw() *canvas {
	points := slices.DeleteFunc(slices.Clone(s.Points), func(p scatterPoint) bool { return !drawable(float64(p.X.Mean)) || !drawable(float64(p.Y.Mean)) })
	var xs, ys []float64
	for _, p := range points {
		xs, ys = append(xs, 0.9*float64(p.X.Mean), float64(p.X.Mean), float64(p.X.High)), append(ys, float64(p.Y.Mean), float64(p.Y.High))
	}
	c := newCanvas(chartWidth, chartHeight+40)
	f := c.axes(s.X.fit(xs), s.Y.fit(ys), 0)
	places := make([]vg.Point, len(points))
	for i, p := range points {
		x, y := float64(p.X.Mean), float64(p.Y.Mean)
		tint := p.Mark.color()
		places[i] = f.at(x, y)
		whisker := draw.LineStyle{Color: color.NRGBA{tint.R, tint.G, tint.B, 0x60}, Width: 1}
		c.group(&p.Mark, fmt.Sprintf("%s: %s, %s", p.Name, Quantity(x, s.X.Unit), Quantity(y, s.Y.Unit)), func() {
			c.layer(func(d draw.Canvas) {
				if p.X.Margin() > 0 {
					d.StrokeLines(whisker, []vg.Point{f.at(float64(p.X.Low), y), f.at(float64(p.X.High), y)})
				}
				if p.Y.Margin() > 0 {
					d.StrokeLines(whisker, []vg.Point{f.at(x, float64(p.Y.Low)), f.at(x, float64(p.Y.High))})
				}
			})
			fmt.Fprintf(&c.body, `<g transform="translate(%.1f,%.1f)">%s</g>`, places[i].X, c.height-places[i].Y, p.Mark.glyph(4))
		})
	}
	var taken []vg.Rectangle
	for i, p := range points {
		width := min(labelWidth(p.Name), 150)
		if box, ok := freePlace(f, places, i, width, taken); ok {
			taken = append(taken, box)
			c.group(&p.Mark, "", func() { c.label(box.Min.X, box.Min.Y+2, width, ink, p.Name) })
		}
	}
	return c
}

// freePlace returns a place for the label of a point, right beside it and clearly nearer to it than to any other.
// In a crowd there is none, and the legend names the point.
func freePlace(f frame, points []vg.Point, own int, width vg.Length, taken []vg.Rectangle) (vg.Rectangle, bool) {
	const gap, clearance = 7, 16
	at := points[own]
	for _, corner := range []vg.Point{{X: gap, Y: -5}, {X: -gap - width, Y: -5}, {X: -width / 2, Y: gap}, {X: 4, Y: 4}, {X: -4 - width, Y: 4}, {X: -width / 2, Y: -gap - fontSize}} {
		box := vg.Rectangle{Min: at.Add(corner), Max: at.Add(corner).Add(vg.Point{X: width, Y: fontSize})}
		free := box.Min.X > f.Min.X && box.Min.Y > f.Min.Y && box.Max.X < chartWidth && box.Max.Y < f.Max.Y+8
		for i, other := range points {
			free = free && (i == own || !overlap(box, vg.Rectangle{Min: other, Max: other}, clearance))
		}
		if free && !slices.ContainsFunc(taken, func(other vg.Rectangle) bool { return overlap(box, other, 2) }) {
			return box, true
		}
	}
	return vg.Rectangle{}, false
}

// overlap reports whether two boxes come within a distance of each other.
func overlap(a, b vg.Rectangle, distance vg.Length) bool {
	return a.Min.X-distance < b.Max.X && b.Min.X-distance < a.Max.X && a.Min.Y-distance < b.Max.Y && b.Min.Y-distance < a.Max.Y
}

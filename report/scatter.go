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
	var taken []vg.Rectangle
	for _, p := range points {
		x, y := float64(p.X.Mean), float64(p.Y.Mean)
		tint := p.Mark.color()
		at, whisker := f.at(x, y), draw.LineStyle{Color: color.NRGBA{tint.R, tint.G, tint.B, 0x60}, Width: 1}
		taken = append(taken, vg.Rectangle{Min: at.Sub(vg.Point{X: 5, Y: 5}), Max: at.Add(vg.Point{X: 5, Y: 5})})
		tip := fmt.Sprintf("%s: %s, %s", p.Name, Quantity(x, s.X.Unit), Quantity(y, s.Y.Unit))
		c.tipLayer(&p.Mark, tip, func(d draw.Canvas) {
			if p.X.Margin() > 0 {
				d.StrokeLines(whisker, []vg.Point{f.at(float64(p.X.Low), y), f.at(float64(p.X.High), y)})
			}
			if p.Y.Margin() > 0 {
				d.StrokeLines(whisker, []vg.Point{f.at(x, float64(p.Y.Low)), f.at(x, float64(p.Y.High))})
			}
			d.DrawGlyphNoClip(p.Mark.symbol(), at)
		})
	}
	for _, p := range points {
		width := min(labelWidth(p.Name), 150)
		if box, ok := freePlace(f, f.at(float64(p.X.Mean), float64(p.Y.Mean)), width, taken); ok {
			taken = append(taken, box)
			c.group(&p.Mark, "", func() { c.label(box.Min.X, box.Min.Y+2, width, p.Mark.color(), p.Name) })
		}
	}
	return c
}

// freePlace finds room for a label beside its point. Where there is none, the legend has to do.
func freePlace(f frame, at vg.Point, width vg.Length, taken []vg.Rectangle) (vg.Rectangle, bool) {
	for _, offset := range []vg.Point{{X: 7, Y: 2}, {X: -width - 7, Y: 2}, {X: 7, Y: -14}, {X: -width - 7, Y: -14}, {X: -width / 2, Y: 7}, {X: -width / 2, Y: -19}} {
		box := vg.Rectangle{Min: at.Add(offset), Max: at.Add(offset).Add(vg.Point{X: width, Y: fontSize})}
		inside := box.Min.X > f.Min.X && box.Min.Y > f.Min.Y && box.Max.X < chartWidth && box.Max.Y < f.Max.Y+6
		if inside && !slices.ContainsFunc(taken, func(o vg.Rectangle) bool {
			return box.Min.X < o.Max.X && o.Min.X < box.Max.X && box.Min.Y < o.Max.Y && o.Min.Y < box.Max.Y
		}) {
			return box, true
		}
	}
	return vg.Rectangle{}, false
}

package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/cachedrill/cachedrill/internal/metric"
)

// chartAxis describes one side of a chart. A linear one starts at 0.
type chartAxis struct {
	Label string
	Unit  metric.Unit
	Log   bool    // zeros then get a place of their own, below the rest
	Tight bool    // a linear axis spans just its values
	Whole bool    // its ticks are whole numbers
	Max   float64 // the end of a linear axis, unless 0
}

// scale is an axis fitted to its values. It takes logarithms itself: gonum/plot's log axis panics
// on a zero or a flat line.
type scale struct {
	chartAxis
	low, high float64
	ticks     plot.ConstantTicks
}

// drawable reports whether a value has a place on an axis.
func drawable(value float64) bool { return value == 0 || value > 1e-30 && value < 1e30 }

func (a chartAxis) fit(values []float64) scale {
	values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !drawable(v) })
	positive := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return v == 0 })
	if len(positive) == 0 {
		a.Log, values = false, []float64{0, 1}
		if a.Unit == metric.Ratio {
			values[1] = 0.01
		}
	}
	if a.Log {
		return a.fitLog(slices.Min(positive), slices.Max(positive), len(positive) < len(values))
	}
	s := scale{chartAxis: a, high: slices.Max(values)}
	if a.Tight && slices.Min(values) < s.high*0.999 {
		s.low = slices.Min(values)
	}
	if drawable(a.Max) && a.Max > s.low {
		s.high = a.Max
	}
	step := roundStep((s.high-s.low)/6, a)
	if s.low = math.Floor(s.low/step) * step; s.high != a.Max {
		s.high = math.Ceil(s.high/step-1e-9) * step
	}
	for i := 0.0; s.low+i*step <= s.high+step/1e6; i++ {
		s.ticks = append(s.ticks, plot.Tick{Value: s.low + i*step, Label: position(s.low+i*step, a.Unit)})
	}
	return s
}

// roundStep returns the least round distance between ticks that is at least `least`.
func roundStep(least float64, a chartAxis) float64 {
	if a.Whole {
		least = max(least, 1)
	}
	if a.Unit == metric.Seconds && least > 5 {
		for _, step := range []float64{10, 20, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200} {
			if step >= least {
				return step
			}
		}
	}
	unit := 1.0
	if a.Unit == metric.Bytes {
		unit = multipleFor(least, a.Unit).size
	}
	power := unit * math.Pow(10, math.Floor(math.Log10(least/unit)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least*(1-1e-9) {
			return factor * power
		}
	}
	return 10 * power
}

func (a chartAxis) fitLog(least, most float64, zeros bool) scale {
	s := scale{chartAxis: a, low: math.Floor(math.Log10(least) + 1e-9), high: math.Ceil(math.Log10(most) - 1e-9)}
	s.high = max(s.high, s.low+1)
	every := math.Ceil((s.high - s.low) / 7)
	for power := s.low; power <= s.high; power += every {
		value := math.Pow(10, power)
		if round, ok := map[float64]float64{2: 60, 3: 600, 4: 3600, 5: 86400}[power]; ok && a.Unit == metric.Seconds && power > s.low {
			value = round
		} else if a.Unit == metric.Bytes && power > 0 {
			value = math.Pow(1024, math.Floor(power/3)) * math.Pow(10, math.Mod(power, 3))
		}
		s.ticks = append(s.ticks, plot.Tick{Value: math.Log10(value), Label: position(value, a.Unit)})
	}
	s.high = max(math.Log10(most), s.ticks[len(s.ticks)-1].Value)
	if zeros {
		s.low -= 0.7 * every
		s.ticks = append(s.ticks, plot.Tick{Value: s.low, Label: "0"})
	}
	return s
}

// share returns how far along the axis a value lies, from 0 to 1.
func (s scale) share(value float64) float64 {
	if s.Log {
		value = math.Log10(max(value, 0))
	}
	return (min(max(value, s.low), s.high) - s.low) / (s.high - s.low)
}

// frame is the area between two axes.
type frame struct {
	vg.Rectangle
	x, y scale
}

func (f frame) at(x, y float64) vg.Point {
	return vg.Point{X: f.Min.X + vg.Length(f.x.share(x))*f.Size().X, Y: f.Min.Y + vg.Length(f.y.share(y))*f.Size().Y}
}

// tickRoom is the width for the labels of the y axis. It is fixed, so that charts under one another stay in line, and
// so that a page can put other labels there.
const tickRoom = 52

// axes draws both axes and the grid, and leaves room above them.
func (c *canvas) axes(x, y scale, above vg.Length) frame {
	p := plot.New()
	p.BackgroundColor = nil
	for axis, s := range map[*plot.Axis]scale{&p.X: x, &p.Y: y} {
		axis.Min, axis.Max, axis.Tick.Marker, axis.Padding = s.low, s.high, s.ticks, 0
		axis.Label.Text, axis.Label.Padding, axis.Label.TextStyle.Font, axis.Label.TextStyle.Color = plain(s.Label), 4, sans, ink
		axis.Tick.Label.Font, axis.Tick.Label.Color, axis.Tick.Length = sans, ink, 4
		axis.Color, axis.Tick.Color = ink, ink
	}
	room := vg.Length(tickRoom)
	for _, tick := range y.ticks {
		room = max(room, labelWidth(tick.Label)+8)
	}
	p.Y.Tick.Marker, p.Y.Label.Padding = plot.ConstantTicks{}, room
	if y.Label != "" {
		room += lineHeight
	}
	f := frame{x: x, y: y}
	c.layer(func(d draw.Canvas) {
		d = draw.Crop(d, 0, -6, 3, -above-8)
		d = draw.Crop(d, max(0, room-p.DataCanvas(d).Min.X), 0, 0, 0)
		p.Draw(d)
		f.Rectangle = p.DataCanvas(d).Rectangle
	})
	c.body.WriteString(`<g class="ticks">`)
	for _, tick := range y.ticks {
		height := f.Min.Y + vg.Length((tick.Value-y.low)/(y.high-y.low))*f.Size().Y
		fmt.Fprintf(&c.body, `<g transform="translate(0,%.1f)"><path d="M%.1f 0H%.1f" stroke="%s" stroke-opacity=".15"/><text x="%.1f" y="4" text-anchor="end" font-size="%d" fill="%[4]s">%[7]s</text></g>`,
			c.height-height, f.Min.X-3, f.Max.X, hex(ink), f.Min.X-6, fontSize, tick.Label)
	}
	c.body.WriteString("</g>")
	return f
}

package report

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// chartBand shades stretches of the x axis.
type chartBand struct {
	Label  string
	Attack bool
	Spans  [][2]float64
}

var (
	faultInk  = color.RGBA{0xa3, 0x2a, 0x2a, 0xff}
	attackInk = color.RGBA{0x8a, 0x62, 0x00, 0xff}
)

const mostLabelRows, widestBandLabel = 4, 170

func (b chartBand) labelWidth() vg.Length { return min(labelWidth(b.Label), widestBandLabel) }

// labelRows gives each band a line above the chart on which its label meets no other, or -1.
func (l lineChart) labelRows(x scale) (rows []int, count int) {
	const room = chartWidth - 90 // at most the frame's width
	var taken [mostLabelRows][][2]vg.Length
	for _, band := range l.Bands {
		row := -1
		if len(band.Spans) > 0 {
			left := min(vg.Length(x.share(band.Spans[0][0]))*room, room-band.labelWidth())
			mine := [2]vg.Length{left, left + band.labelWidth() + 6}
			row = slices.IndexFunc(taken[:], func(others [][2]vg.Length) bool {
				return !slices.ContainsFunc(others, func(other [2]vg.Length) bool { return mine[0] < other[1] && other[0] < mine[1] })
			})
			if row >= 0 {
				taken[row] = append(taken[row], mine)
			}
		}
		rows, count = append(rows, row), max(count, row+1)
	}
	return rows, count
}

func (b chartBand) draw(c *canvas, f frame, row int) {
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
	baseline := f.Max.Y + 5 + vg.Length(max(row, 0))*(lineHeight-2)
	c.layer(func(d draw.Canvas) {
		for _, box := range boxes {
			fill := shade
			if box[1]-box[0] < 3 {
				fill.A = 0x70
			}
			fillBox(d, fill, box[0], f.Min.Y, box[1], f.Max.Y)
		}
		d.StrokeLine2(draw.LineStyle{Color: tint, Width: 0.6}, boxes[0][0], f.Max.Y, boxes[0][0], baseline-2)
	})
	if row >= 0 {
		c.label(min(boxes[0][0], c.width-b.labelWidth()), baseline, b.labelWidth(), tint, b.Label)
	}
}

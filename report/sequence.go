package report

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/cachedrill/cachedrill/internal/results"
)

// sequenceChart is a story as a sequence diagram, with a column for each actor and each store.
type sequenceChart struct{ *results.Story }

var (
	harmInk   = color.RGBA{0xb3, 0x26, 0x1e, 0xff}
	harmFill  = color.RGBA{0xfd, 0xe7, 0xe5, 0xff}
	noteFill  = color.RGBA{0xf1, 0xf3, 0xf5, 0xff}
	actorFill = color.RGBA{0xdd, 0xeb, 0xf7, 0xff}
	storeFill = color.RGBA{0xf7, 0xf0, 0xd0, 0xff}
	lifeline  = color.RGBA{0xd0, 0xd5, 0xdb, 0xff}
	paper     = color.RGBA{0xff, 0xff, 0xff, 0xff}
)

const (
	stepPitch    = 25
	columnHead   = 22
	timeWidth    = 76
	diagramWidth = 520
)

// diagram draws with y running downwards, as time does.
type diagram struct{ *canvas }

func (s sequenceChart) draw() *canvas {
	actors, places := s.Participants()
	columns := slices.Concat(actors, places)
	pitch := vg.Length(diagramWidth-timeWidth) / vg.Length(max(len(columns), 1))
	for _, column := range columns {
		pitch = max(pitch, min(labelWidth(column), 130)+14)
	}
	d := diagram{newCanvas(timeWidth+pitch*vg.Length(len(columns)), columnHead+stepPitch*vg.Length(len(s.Steps))+10)}
	middle := func(column int) vg.Length { return timeWidth + pitch*(vg.Length(column)+0.5) }
	for i, column := range columns {
		fill := actorFill
		if i >= len(actors) {
			fill = storeFill
		}
		d.box(middle(i)-0.5, columnHead, 1, d.height-columnHead, lifeline)
		d.box(middle(i)-pitch/2+3, 0, pitch-6, columnHead, fill)
		name := fitLabel(column, pitch-10)
		d.text(middle(i)-labelWidth(name)/2, 15, darkInk, name)
	}
	for i, step := range s.Steps {
		y := columnHead + stepPitch*vg.Length(i+1)
		if step.At != nil {
			when := fmt.Sprintf("%.6f", *step.At)
			d.text(max(0, timeWidth-6-labelWidth(when)), y-2, ink, when)
		}
		who, place := middle(slices.Index(actors, step.Who)), middle(len(actors)+slices.Index(places, step.Place))
		switch {
		case step.Who == "":
			d.note(place, y, step, noteFill)
		case step.Place == "":
			d.note(who, y, step, noteFill)
		default:
			d.note((who+place)/2, y-5, step, paper)
			d.arrow(who, place, y)
		}
	}
	return d.canvas
}

// note writes a step's words around a point, moved inwards where they would leave the diagram.
func (d diagram) note(x, y vg.Length, step results.Step, fill color.RGBA) {
	words, pen := fitLabel(step.Words(), d.width-timeWidth-10), darkInk
	if step.Wrong {
		fill, pen = harmFill, harmInk
	}
	width := labelWidth(words) + 10
	left := max(timeWidth, min(x-width/2, d.width-width))
	d.box(left, y-14, width, 17, fill)
	d.text(left+5, y-1, pen, words)
}

func (d diagram) arrow(from, to, y vg.Length) {
	fmt.Fprintf(&d.body, `<path d="M%.1f %.1fH%.1fm-6 -3l6 3l-6 3z" stroke="%[4]s" fill="%[4]s"/><circle cx="%.1[1]f" cy="%.1[2]f" r="2.5" fill="%[4]s"/>`,
		from, y, to-1, hex(ink))
}

func (d diagram) box(x, y, width, height vg.Length, fill color.RGBA) {
	fmt.Fprintf(&d.body, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="3" fill="%s"/>`, x, y, width, height, hex(fill))
}

func (d diagram) text(x, y vg.Length, pen color.RGBA, words string) {
	d.label(x, d.height-y, d.width, pen, words)
}

package report

import (
	"fmt"
	"image/color"
)

// Mark is the look of one series: the same index has the same colour, dash and symbol throughout a page.
type Mark int

// The first six are from Okabe and Ito's palette for colour-blind readers. Its yellow is too pale for a line, and its
// two oranges too alike.
var palette = []color.RGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
	{0x22, 0x22, 0x22, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x6f, 0x35, 0xc4, 0xff}, {0xb8, 0xa0, 0x00, 0xff},
	{0xe0, 0x10, 0x70, 0xff}, {0x6b, 0x42, 0x12, 0xff}, {0x85, 0x90, 0x9c, 0xff}, {0x5c, 0xb8, 0x1c, 0xff},
}

// The numbers of colours, dashes and symbols share no factor, so two series seldom have more than one in common.
var (
	dashes = []string{"none", "7 3", "2 2", "9 3 2 3", "4 4"}
	// symbols have a radius of about 10: a circle, a square, a triangle, a diamond, two more triangles and a plus.
	symbols = []string{
		"M-10 0a10 10 0 0 0 20 0a10 10 0 0 0-20 0", "M-9-9h18v18h-18z", "M-12 9h24l-12-21z", "M-13 0l13 13 13-13-13-13z",
		"M-12-9h24l-12 21z", "M-9-12v24l21-12z", "M-4-13h8v9h9v8h-9v9h-8v-9h-9v-8h9z",
	}

	darkInk = color.RGBA{0x22, 0x22, 0x22, 0xff}
	ink     = color.RGBA{0x44, 0x4b, 0x55, 0xff}
)

func (m Mark) color() color.RGBA { return palette[int(m)%len(palette)] }

// stroke returns the attributes of the mark's line.
func (m Mark) stroke() string {
	return fmt.Sprintf(`fill="none" stroke="%s" stroke-width="1.5" stroke-linejoin="round" stroke-dasharray="%s"`, hex(m.color()), dashes[int(m)%len(dashes)])
}

// glyph returns the mark's symbol around the origin.
func (m Mark) glyph(radius float64) string {
	return fmt.Sprintf(`<path d="%s" transform="scale(%g)" fill="%s"/>`, symbols[int(m)%len(symbols)], radius/10, hex(m.color()))
}

const swatchWidth, swatchHeight = 36, 12

// sample returns the mark's line and symbol, in a box of the swatch's size.
func (m Mark) sample() string {
	return fmt.Sprintf(`<g transform="translate(%d %d)"><path d="M-%[1]d 0H%[1]d" %[3]s/>%s</g>`, swatchWidth/2, swatchHeight/2, m.stroke(), m.glyph(4))
}

func (m Mark) swatch() string {
	return fmt.Sprintf(`<svg viewBox="0 0 %d %d" class="swatch" aria-hidden="true">%s</svg>`, swatchWidth, swatchHeight, m.sample())
}

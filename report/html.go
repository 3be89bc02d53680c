package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"html/template"
	"slices"
	"strings"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// drawing is a chart as the template needs it.
type drawing struct {
	SVG  template.HTML
	Plot *plotData
	Wide bool // it would shrink too much beside another
}

const mostPageBytes = 2 << 20

// html returns the page as one file that loads nothing, and whose policy runs no script but its own. If it
// would be too large, its lines get fewer points.
func (p Page) html() ([]byte, error) {
	for halvings := 0; ; halvings++ {
		if page, err := p.htmlWithDetail(halvings); err != nil || len(page) < mostPageBytes || halvings == 3 {
			return page, err
		}
	}
}

func (p Page) htmlWithDetail(halvings int) ([]byte, error) {
	digest := sha256.Sum256([]byte(pageScript))
	page, explained := template.New("page"), glossary{}
	page.Funcs(template.FuncMap{
		"block_": func(b Block) (template.HTML, error) {
			var out strings.Builder
			err := page.ExecuteTemplate(&out, b.kind(), b)
			return template.HTML(out.String()), err
		},
		"draw": func(f chartFigure) drawing {
			if lines, ok := f.Chart.(lineChart); ok {
				lines.halvings = halvings
				f.Chart = lines
			}
			c := f.Chart.draw()
			attributes := fmt.Sprintf(`class="chart" role="img" tabindex="0" aria-label="%s" data-marks="%d" style="--width:%.0fpx"`, html.EscapeString(plain(f.Title)), c.marks, c.width)
			return drawing{template.HTML(c.svg(attributes)), c.plot, c.width > 1.3*chartWidth}
		},
		"swatch":       func(m Mark) template.HTML { return template.HTML(m.swatch()) },
		"mark":         func(index int) Mark { return Mark(index) },
		"terms":        func(text any) template.HTML { return explained.explain(fmt.Sprint(text)) },
		"headerTerms":  func(text string) template.HTML { return glossary{}.explain(text) },
		"beginSection": func() string { clear(explained); return "" },
		"legendAt":     p.legendAt,
		"sign":         Tone.sign,
		"paragraphs":   paragraphs,
		"style":        func() template.CSS { return template.CSS(pageStyle) },
		"script":       func() template.JS { return template.JS(pageScript) },
		"digest":       func() string { return base64.StdEncoding.EncodeToString(digest[:]) },
	})
	if _, err := page.Parse(pageTemplate); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err := page.Execute(&out, p)
	return out.Bytes(), err
}

// legendAt returns the section that the legend stands before: the first with a chart.
func (p Page) legendAt() int {
	return slices.IndexFunc(p.Sections, func(s Section) bool {
		return slices.ContainsFunc(s.Blocks, func(b Block) bool { return b.kind() == figureRow{}.kind() })
	})
}

func paragraphs(text string) (all []string) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if words := strings.Fields(plain(paragraph)); len(words) > 0 {
			all = append(all, strings.Join(words, " "))
		}
	}
	return all
}

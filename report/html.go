package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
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
	SVG   template.HTML
	Hover *hover
	Wide  bool // it would shrink too much beside another
}

// html returns the page as one file that loads nothing, and whose policy runs no script but its own.
func (p Page) html() ([]byte, error) {
	digest := sha256.Sum256([]byte(pageScript))
	page := template.New("page")
	page.Funcs(template.FuncMap{
		"block_": func(b Block) (template.HTML, error) {
			var out strings.Builder
			err := page.ExecuteTemplate(&out, b.kind(), b)
			return template.HTML(out.String()), err
		},
		"draw": func(f chartFigure) drawing {
			c := f.Chart.draw()
			return drawing{template.HTML(c.svg(`class="chart" role="img" aria-label="` + html.EscapeString(plain(f.Title)) + `"`)), c.hover, c.width > 1.3*chartWidth}
		},
		"swatch":     func(m Mark) template.HTML { return template.HTML(m.swatch()) },
		"mark":       func(index int) Mark { return Mark(index) },
		"legendAt":   p.legendAt,
		"sign":       Tone.sign,
		"paragraphs": paragraphs,
		"style":      func() template.CSS { return template.CSS(pageStyle) },
		"script":     func() template.JS { return template.JS(pageScript) },
		"digest":     func() string { return base64.StdEncoding.EncodeToString(digest[:]) },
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

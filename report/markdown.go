package report

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/cachedrill/cachedrill/internal/results"
)

var (
	// An underscore between letters, and a < before a space, mean nothing to Markdown. An @ would notify someone.
	markup     = regexp.MustCompile("[\\\\`*\\[\\]|~$#]|\\b_+|_+\\b")
	entities   = strings.NewReplacer("&", "&amp;", "< ", "< ", "<", "&lt;", "@", "@&#8203;", "://", "&#8203;://", "www.", "www&#8203;.")
	blockStart = regexp.MustCompile(`^(\d*)([-+>=.)])`)
)

// escape keeps text from being read as Markdown or HTML.
func escape(text string) string {
	return entities.Replace(markup.ReplaceAllStringFunc(strings.TrimSpace(plain(text)), func(found string) string {
		return strings.Repeat(`\`+found[:1], len(found))
	}))
}

// escapeLine is escape for text that starts a line.
func escapeLine(text string) string { return blockStart.ReplaceAllString(escape(text), `$1\$2`) }

type markdown struct {
	strings.Builder
	legend []string
	plots  results.Files
}

// Markdown returns the page, and the plots that it refers to.
func (p Page) Markdown() ([]byte, results.Files) {
	m := &markdown{legend: p.Legend, plots: results.Files{}}
	fmt.Fprintf(m, "# %s\n\n", escape(p.Title))
	for _, paragraph := range append(paragraphs(p.Subtitle), paragraphs(p.Intro)...) {
		m.block(Text(paragraph))
	}
	for _, section := range p.Sections {
		fmt.Fprintf(m, "## %s\n\n", escape(section.Title))
		for _, b := range section.Blocks {
			m.block(b)
		}
	}
	return []byte(strings.TrimSuffix(m.String(), "\n")), m.plots
}

func (m *markdown) block(b Block) {
	switch b := b.(type) {
	case Text:
		fmt.Fprintf(m, "%s\n", escapeLine(string(b)))
	case Heading:
		fmt.Fprintf(m, "### %s\n", escape(string(b)))
	case Code:
		fmt.Fprintf(m, "~~~\n%s\n~~~\n", strings.TrimLeft(plain(string(b)), " ~"))
	case savedFile: // indented, since no line can end such a block early
		fmt.Fprintf(m, "<details><summary>%s</summary>\n\n", entities.Replace(plain(b.Name)))
		for line := range strings.Lines(b.Content) {
			fmt.Fprintf(m, "    %s\n", strings.TrimRight(plain(line), " "))
		}
		m.WriteString("\n</details>\n")
	case List:
		for _, s := range b {
			fmt.Fprintf(m, "- %s\n", strings.TrimPrefix(s.Tone.sign()+" ", "• ")+escapeLine(s.Text))
			for _, detail := range s.Details {
				fmt.Fprintf(m, "  - %s\n", escapeLine(detail))
			}
		}
	case Table:
		m.table(b)
	case figureRow:
		for _, f := range b {
			file := path.Join(results.PlotsFolder, f.File+".svg")
			m.plots[file] = f.Chart.draw().standalone(f.Title, m.legend)
			fmt.Fprintf(m, "![%s](%s)\n\n%s\n\n", escape(f.Title), file, escapeLine(f.Caption))
		}
		return
	case Details:
		fmt.Fprintf(m, "<details><summary>%s</summary>\n\n", entities.Replace(plain(b.Summary)))
		for _, inner := range b.Blocks {
			m.block(inner)
		}
		m.WriteString("</details>\n")
	}
	m.WriteString("\n")
}

func (m *markdown) table(t Table) {
	rule := " ---: |"
	if t.Prose {
		rule = " --- |"
	}
	for _, title := range t.Header {
		fmt.Fprintf(m, "| %s ", escape(title))
	}
	fmt.Fprintf(m, "|\n| --- |%s\n", strings.Repeat(rule, len(t.Header)-1))
	for _, row := range t.Rows {
		for i, cell := range row.Cells {
			text := escape(cell.words())
			if cell.Tone == Best {
				text = "**" + text + "**"
			}
			if (i == 0 || t.Prose) && cell.Note != "" && !strings.HasPrefix(cell.Note, "(") {
				cell.Note = "(" + cell.Note + ")"
			}
			fmt.Fprintf(m, "| %s ", strings.TrimSpace(text+" "+escape(cell.Note)))
		}
		m.WriteString("|\n")
	}
}

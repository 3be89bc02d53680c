package report

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	columns     = 100
	widestLabel = 30
	gap         = "  "
)

type terminal struct {
	strings.Builder
	color bool
}

// Terminal returns the page's words and tables within 100 columns. Charts and details are left out.
func (p Page) Terminal(color bool) string {
	t := &terminal{color: color}
	if p.Title != "" {
		t.wrap("", p.Title, Best)
		t.wrap("", p.Subtitle, "")
		t.WriteString("\n")
	}
	for _, section := range p.Sections {
		for _, b := range section.Blocks {
			t.block(b)
		}
	}
	return strings.TrimSuffix(t.String(), "\n")
}

func (t *terminal) paint(text string, tone Tone) string {
	if code := map[Tone]string{Good: "32", Bad: "31", Caution: "33", Unsure: "33", Best: "1"}[tone]; t.color && code != "" {
		return "\x1b[" + code + "m" + text + ansi.ResetStyle
	}
	return text
}

// wrapWords breaks text at spaces, and inside a word only if it must.
func wrapWords(text string, width int) []string {
	all := []string{""}
	for _, word := range strings.Fields(plain(text)) {
		last := &all[len(all)-1]
		if *last != "" && ansi.StringWidth(*last+" "+word) <= width {
			*last += " " + word
			continue
		}
		if *last == "" {
			all = all[:len(all)-1]
		}
		all = append(all, strings.Split(ansi.Hardwrap(word, width, false), "\n")...)
	}
	return all
}

// wrap writes text after a prefix, with its further lines indented as far.
func (t *terminal) wrap(prefix, text string, tone Tone) {
	indent := ansi.StringWidth(prefix)
	for _, line := range wrapWords(text, columns-indent) {
		t.WriteString(prefix + t.paint(line, tone) + "\n")
		prefix = strings.Repeat(" ", indent)
	}
}

func (t *terminal) block(b Block) {
	switch b := b.(type) {
	case Text:
		t.wrap("", string(b), "")
	case Heading:
		t.wrap("", string(b), Best)
		return
	case Code:
		t.WriteString(plain(string(b)) + "\n")
	case List:
		for _, s := range b {
			t.wrap(t.paint(s.Tone.sign(), s.Tone)+" ", s.Text, "")
			for _, detail := range s.Details {
				t.wrap("    - ", detail, "")
			}
		}
	case Table:
		t.table(b)
		return
	default:
		return
	}
	t.WriteString("\n")
}

// table writes as many columns as fit, and then the rest under the same labels.
func (t *terminal) table(table Table) {
	rows := append([]Row{TextRow(table.Header...)}, table.Rows...)
	widths := make([]int, len(table.Header))
	for r, row := range rows {
		for i, cell := range row.Cells {
			width := ansi.StringWidth(shown(cell, i))
			if r == 0 && !table.Prose {
				width = min(width, 12) // a long header takes two lines
			}
			widths[i] = min(max(widths[i], width), widestLabel)
			if table.Prose && i > 0 && i == len(widths)-1 {
				widths[i] = columns
			}
		}
	}
	for from := 1; from < len(widths); {
		chosen, room := []int{0}, columns-widths[0]
		for ; from < len(widths); from++ {
			if table.Prose {
				widths[from] = min(widths[from], max(room-len(gap), 20))
			}
			if room -= len(gap) + widths[from]; room < 0 {
				break
			}
			chosen = append(chosen, from)
		}
		for r, row := range rows {
			t.row(row, chosen, widths, table.Prose, r == 0)
		}
		t.WriteString("\n")
	}
}

func shown(cell Cell, column int) string {
	if column == 0 {
		return plain(cell.words())
	}
	return strings.TrimSpace(plain(cell.words() + " " + cell.Note))
}

func (t *terminal) row(row Row, chosen, widths []int, prose, header bool) {
	cells, height := make([][]string, len(chosen)), 1
	for k, i := range chosen {
		cells[k] = wrapWords(shown(row.Cells[i], i), max(widths[i], 2))
		height = max(height, len(cells[k]))
	}
	for k := range cells {
		if header { // a short heading goes on the last line, next to its figures
			cells[k] = append(make([]string, height-len(cells[k])), cells[k]...)
		}
	}
	for line := range height {
		var parts []string
		for k, i := range chosen {
			text := ""
			if line < len(cells[k]) {
				text = t.paint(cells[k][line], row.Cells[i].Tone)
			}
			padding := strings.Repeat(" ", max(0, widths[i]-ansi.StringWidth(text)))
			if i == 0 || prose {
				parts = append(parts, text+padding)
			} else {
				parts = append(parts, padding+text)
			}
		}
		t.WriteString(strings.TrimRight(strings.Join(parts, gap), " ") + "\n")
	}
}

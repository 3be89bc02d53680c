package report

import "strings"

// Page is a report, whatever it is drawn as. All its strings are plain text.
type Page struct {
	Title, Subtitle string
	Intro           string   // paragraphs, with an empty line between them
	Legend          []string // what each Mark stands for, by its index
	Sections        []Section
}

// PageOf returns a page of just these blocks, for a terminal.
func PageOf(blocks ...Block) Page { return Page{Sections: []Section{{Blocks: blocks}}} }

// Section is a heading and what stands under it.
type Section struct {
	Title  string
	Blocks []Block
}

func (s Section) empty() bool { return len(s.Blocks) == 0 }

// Block is a Text, Heading, List, Code, Table, Details, a file or a row of figures.
type Block interface{ kind() string }

// Tone colours a statement.
type Tone string

// The tones. The zero Tone is neutral.
const (
	Good    Tone = "good"
	Bad     Tone = "bad"
	Caution Tone = "caution"
	Best    Tone = "best"
	Unsure  Tone = "unsure"
)

// Text is a paragraph.
type Text string

// Heading divides a section.
type Heading string

// Code is shown as typed, on one line.
type Code string

// List is statements, one under the other.
type List []Statement

// Statement is a sentence with the details that back it.
type Statement struct {
	Tone    Tone
	Text    string
	Details []string
}

// Table has a label in its first column, and figures in the rest unless Prose is set.
type Table struct {
	Header []string
	Rows   []Row
	Prose  bool
}

// Row is a line of a Table.
type Row struct {
	Mark  *Mark // the series that it is about
	Cells []Cell
}

// Cell is a figure with a note beside it, such as its interval.
type Cell struct {
	Text, Note string
	Items      []string // in place of Text: phrases that HTML does not break apart
	Tone       Tone
}

// figureRow is charts side by side.
type figureRow []chartFigure

// chartFigure is a chart with its words. File names its plot, and never comes from a user.
type chartFigure struct {
	File, Title, Caption string
	Chart                drawer
}

// Details is folded away until asked for, except on paper.
type Details struct {
	Summary string
	Blocks  []Block
}

// savedFile is a file that a reader of the HTML page can look at and save.
type savedFile struct{ Name, Content string }

func (savedFile) kind() string { return "file" }
func (Text) kind() string      { return "text" }
func (Heading) kind() string   { return "heading" }
func (Code) kind() string      { return "code" }
func (List) kind() string      { return "list" }
func (Table) kind() string     { return "table" }
func (figureRow) kind() string { return "figures" }
func (Details) kind() string   { return "details" }

// words returns the cell's text, or its items in a row.
func (c Cell) words() string { return c.Text + strings.Join(c.Items, " · ") }

// TextRow returns a row of plain cells.
func TextRow(texts ...string) Row {
	var row Row
	for _, text := range texts {
		row.Cells = append(row.Cells, Cell{Text: text})
	}
	return row
}

// sign is how a tone shows without colour.
func (t Tone) sign() string {
	if sign, ok := map[Tone]string{Good: "✓", Bad: "✗", Caution: "!", Unsure: "?"}[t]; ok {
		return sign
	}
	return "•"
}

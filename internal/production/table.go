package production

// This file reads an export's rows and numbers: CSV, the tabs of mysql --batch, or a client's table with bars.

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type table struct {
	columns   columns
	separator string
	header    []string
	rows      []row
	decimal   string // the mark, or empty if no number shows it
	err       error  // the first mistake in a number
}

type row struct {
	line  int
	cells []string
}

// headLines is how far down a header may be.
const headLines = 30

// findHeader returns a table with its header, and that header's line from 0.
func findHeader(text string) (t *table, line int, found bool) {
	lines := strings.SplitN(text, "\n", headLines+1)
	for i, line := range lines[:min(len(lines), headLines)] {
		for _, separator := range []string{",", ";", "\t", "|"} {
			header := strings.Split(strings.ToLower(line), separator)
			for i := range header {
				header[i] = strings.NewReplacer(" ", "_", "-", "_").Replace(strings.Trim(header[i], " \t\"'"))
			}
			for _, c := range sources {
				t := &table{columns: c, header: header, separator: separator}
				// Two of these columns are enough, so that an export without the third gets an error that names it.
				text, calls, times := t.column(c.text) >= 0, t.column(c.calls) >= 0, t.column(slices.Concat(c.total, c.mean)...) >= 0
				if text && calls || times && (text || calls) {
					return t, i, true
				}
			}
		}
	}
	return nil, 0, false
}

// border is a line that a client draws around its rows, or an empty row.
var border = regexp.MustCompile(`(?i)^[\s|+:,;"=\x60-]*$|^\(\d+ rows?\)|^\d+ rows? in set`)

func readTable(text string) (*table, error) {
	t, at, found := findHeader(text)
	if !found || min(t.column(t.columns.text), t.column(t.columns.calls)) < 0 {
		return nil, errNoHeader
	}
	lines := strings.Split(text, "\n")[at+1:]
	reader := csv.NewReader(strings.NewReader(strings.Join(lines, "\n")))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = rune(t.separator[0]), -1, true, t.separator != "\t"
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return t, nil
		} else if err != nil {
			return nil, fmt.Errorf("it is not valid CSV: %w", err)
		}
		line, _ := reader.FieldPos(0)
		needed := max(t.column(t.columns.text), t.column(t.columns.calls))
		switch extra := cells[min(len(cells), len(t.header)):]; {
		case border.MatchString(strings.Join(cells, "")):
		case len(cells) <= needed || strings.Join(t.header[min(len(cells), len(t.header)):], "") != "" || strings.TrimSpace(strings.Join(extra, "")) != "":
			return nil, fmt.Errorf("line %d has %d columns, and the header %d; the file is cut off, or was not exported as CSV", at+1+line, len(cells), len(t.header))
		case t.separator == "|" && len(t.rows) > 0 && strings.TrimSpace(cells[t.column(t.columns.calls)]) == "":
			text := &t.rows[len(t.rows)-1].cells[t.column(t.columns.text)] // psql ends each line of it but the last with a plus
			*text = strings.TrimSuffix(*text, "+") + "\n" + cells[t.column(t.columns.text)]
		default:
			t.rows = append(t.rows, row{at + 1 + line, cells})
		}
	}
}

// column returns the index of the first of these names that the header has, or -1.
func (t *table) column(names ...string) int {
	for _, name := range names {
		if i := slices.Index(t.header, name); i >= 0 && name != "" {
			return i
		}
	}
	return -1
}

func (t *table) fail(r row, format string, args ...any) {
	t.err = cmp.Or(t.err, fmt.Errorf("line %d: %s", r.line, fmt.Sprintf(format, args...)))
}

var (
	spacers = strings.NewReplacer(" ", "", "'", "", "’", "", "\t", "")
	// grouped may be thousands: 1,234 or 1.234.567.
	grouped  = regexp.MustCompile(`^[1-9]\d{0,2}((,\d{3})+|(\.\d{3})+)$`)
	numerals = regexp.MustCompile(`^\+?(?:[1-9]\d{0,2}(?:[.,]\d{3})+|\d*)(?:([.,])\d*)?(?:[eE][+-]?\d{1,2})?$`)
)

// findDecimalMark looks for a number that can be read in only one way.
func (t *table) findDecimalMark(columns ...int) {
	for _, r := range t.rows {
		for _, column := range columns {
			if column < 0 {
				continue
			}
			cell := spacers.Replace(r.cells[column])
			if at := strings.LastIndexAny(cell, ".,"); at >= 0 && !grouped.MatchString(cell) && numerals.MatchString(cell) {
				t.decimal = cell[at : at+1]
				return
			}
		}
	}
	// Only a spreadsheet with decimal commas would write 1.234 for over a thousand.
	if t.separator != ";" && !slices.ContainsFunc(t.rows, func(r row) bool { return hasComma(r, columns) }) {
		t.decimal = "."
	}
}

func hasComma(r row, columns []int) bool {
	return slices.ContainsFunc(columns, func(column int) bool { return column >= 0 && strings.Contains(r.cells[column], ",") })
}

// number reads a cell. Where a whole number is expected, a mark before three digits groups thousands.
func (t *table) number(r row, column int, whole bool) float64 {
	cell, decimal := spacers.Replace(r.cells[column]), t.decimal
	switch at := strings.LastIndexAny(cell, ".,"); {
	case !numerals.MatchString(cell):
		cell = ""
	case at < 0:
	case !grouped.MatchString(cell):
		decimal = cell[at : at+1]
	case whole || strings.Count(cell, cell[at:at+1]) > 1:
		decimal = "none"
	case decimal == "":
		t.fail(r, "%s is %s, which may be thousands or a fraction; export the numbers as the server writes them", t.header[column], cell)
	}
	cell = strings.Map(func(c rune) rune {
		switch {
		case string(c) == decimal:
			return '.'
		case c == '.' || c == ',':
			return -1
		}
		return c
	}, cell)
	number, err := strconv.ParseFloat(cell, 64)
	if err != nil || number > 1e30 || whole && number > 0 && number < 1 {
		t.fail(r, "%s is not a plain number; export the numbers as the server writes them", t.header[column])
		return 0
	}
	return number
}

package trace

import (
	"bytes"
	"encoding/csv"
	"errors"
	"slices"
	"strings"
	"unicode"
)

// layout is how a text file's start divides into columns.
type layout struct {
	separator byte
	width     int
	start     int      // the index of the first line that is no title
	first     []string // its fields
	header    bool     // they name the columns
}

// findLayout prefers a line that names the key's column, and then the separator that gives most columns.
func findLayout(head []string, keyColumn string) layout {
	var best layout
	bestNamed := false
	for _, separator := range []byte(",;\t|") {
		table, widths, filled := make([][]string, len(head)), map[int]int{}, 0
		l := layout{separator: separator}
		for i, line := range head {
			if table[i] = splitLine(line, separator); countFilled(table[i]) > 0 {
				width := len(table[i])
				if filled, widths[width] = filled+1, widths[width]+1; widths[width] >= widths[l.width] {
					l.width = width
				}
			}
		}
		l.start = slices.IndexFunc(table, func(fields []string) bool {
			return countFilled(fields) >= min(2, l.width) && isHeader(fields) && (named(fields, keyNames) >= 0 || named(fields, []string{columnName(keyColumn)}) >= 0)
		})
		isNamed := l.start >= 0
		if !isNamed {
			l.start = slices.IndexFunc(table, func(fields []string) bool {
				// A short line that starts with a number is a damaged row, not a title.
				return countFilled(fields) >= min(2, l.width) && (len(fields) >= l.width || !isHeader(fields[:1]) && fields[0] != "")
			})
		}
		if l.start < 0 || !isNamed && (separator == '|' || l.width > 1 && 2*widths[l.width] <= filled) {
			continue
		}
		l.first = table[l.start]
		l.width, l.header = len(l.first), isHeader(l.first)
		if isNamed && !bestNamed || isNamed == bestNamed && l.width > best.width {
			best, bestNamed = l, isNamed
		}
	}
	if best.separator == 0 {
		best.separator = ','
	}
	return best
}

func splitLine(line string, separator byte) []string {
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = rune(separator), true, separator != '\t'
	fields, _ := reader.Read() // an empty line has none
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	return fields
}

func countFilled(fields []string) int {
	return len(slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return field == "" }))
}

// isHeader reports whether no field is a number, a date or an operation.
func isHeader(fields []string) bool {
	return countFilled(fields) > 0 && !slices.ContainsFunc(fields, func(field string) bool {
		_, isOp := operations[strings.ToLower(field)]
		return isOp || field != "" && unicode.IsDigit(rune(field[0]))
	})
}

// columnName keeps a name's letters and digits, in lower case.
func columnName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// named returns the column of the first of the names that the header has, or -1.
func named(header, names []string) int {
	for _, name := range names {
		if i := slices.IndexFunc(header, func(field string) bool { return name != "" && columnName(field) == name }); i >= 0 {
			return i
		}
	}
	return -1
}

// format returns the format that the layout leaves no doubt of, or "".
func (l layout) format() string {
	switch {
	case l.header && named(l.first, []string{"opcount"}) >= 0:
		return metaFormat
	case l.header && named(l.first, keyNames) >= 0 && l.width > 1:
		return csvFormat
	case !l.header && l.width >= twitterFields:
		if _, ok := operations[strings.ToLower(l.first[max(countFilled(l.first), 2)-2])]; ok {
			return twitterFormat
		}
	}
	return ""
}

// records reads the rows of a table. Only a row with a quoted field goes through encoding/csv, which
// is several times slower than a replay.
type records struct {
	*lines
	layout
	fields [][]byte
	quoted *csv.Reader
	unfed  []byte // of the line that quoted is reading
}

func newRecords(lines *lines, l layout) *records {
	r := &records{lines: lines, layout: l}
	r.quoted = csv.NewReader(r)
	r.quoted.Comma, r.quoted.FieldsPerRecord, r.quoted.TrimLeadingSpace = rune(l.separator), -1, l.separator != '\t'
	if r.header {
		r.start++
	}
	return r
}

// row returns the next row that is not empty, valid until the next call.
func (r *records) row() ([][]byte, error) {
	for {
		line, err := r.next()
		if err != nil {
			return nil, err
		}
		if r.number <= r.start {
			continue
		}
		fields, from, separator := r.fields[:0], 0, r.separator
		for i, c := range line {
			if c == separator {
				fields, from = append(fields, line[from:i]), i+1
			}
		}
		r.fields = append(fields, line[from:])
		filled := 0
		for i, field := range r.fields {
			if len(field) > 0 && (field[0] <= '"' || field[len(field)-1] <= ' ') {
				if field = bytes.TrimSpace(field); len(field) > 0 && field[0] == '"' {
					filled, err = r.unquote(line)
					break
				}
				r.fields[i] = field
			}
			filled += len(field)
		}
		if filled > 0 || err != nil {
			return r.fields, err
		}
	}
}

func (r *records) unquote(line []byte) (filled int, err error) {
	began := r.number
	r.unfed = append(append(r.unfed[:0], bytes.TrimRight(line, " ")...), '\n')
	fields, err := r.quoted.Read()
	if parse, ok := errors.AsType[*csv.ParseError](err); ok {
		r.number = began
		return 0, r.fail("%w; the file is cut off or corrupt", parse.Err)
	}
	r.fields = r.fields[:0]
	for _, field := range fields {
		text := bytes.TrimSpace([]byte(field))
		r.fields, filled = append(r.fields, text), filled+len(text)
	}
	return filled, err
}

// Read feeds encoding/csv a line at a time, so that it takes no more than its row.
func (r *records) Read(p []byte) (int, error) {
	if len(r.unfed) == 0 {
		line, err := r.next()
		if err != nil {
			return 0, err
		}
		r.unfed = append(append(r.unfed, line...), '\n')
	}
	n := copy(p, r.unfed)
	r.unfed = r.unfed[:copy(r.unfed, r.unfed[n:])]
	return n, nil
}

// fullRow is row for a table with a header. It skips the header where joined files repeat it.
func (r *records) fullRow() ([][]byte, error) {
	for {
		fields, err := r.row()
		if err != nil {
			return nil, err
		}
		for len(fields) > r.width && len(fields[len(fields)-1]) == 0 {
			fields = fields[:len(fields)-1]
		}
		if len(fields) != r.width {
			return nil, r.fail("expected %d fields, and it has %d; the file is cut off or corrupt", r.width, len(fields))
		}
		if !r.header || r.width == 1 || string(fields[r.width-1]) != r.first[r.width-1] || string(fields[0]) != r.first[0] {
			return fields, nil
		}
	}
}

package trace

import (
	"encoding/csv"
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
	best, bestNamed := layout{separator: ','}, false
	for _, separator := range []byte(",;\t|") {
		l, isNamed := layoutWith(separator, head, keyColumn)
		if isNamed && !bestNamed || isNamed == bestNamed && l.width > best.width {
			best, bestNamed = l, isNamed
		}
	}
	return best
}

// layoutWith tries one separator, and reports whether a header names the key's column. The layout has
// no width if the separator makes no table.
func layoutWith(separator byte, head []string, keyColumn string) (_ layout, isNamed bool) {
	table := make([][]string, len(head))
	for i, line := range head {
		table[i] = splitLine(line, separator)
	}
	width, mostHaveIt := usualWidth(table)
	start := slices.IndexFunc(table, func(fields []string) bool {
		return countFilled(fields) >= min(2, width) && isHeader(fields) && (named(fields, keyNames) >= 0 || named(fields, []string{columnName(keyColumn)}) >= 0)
	})
	isNamed = start >= 0
	if !isNamed {
		start = slices.IndexFunc(table, func(fields []string) bool {
			// A short line that starts with a number is a damaged row, not a title.
			return countFilled(fields) >= min(2, width) && (len(fields) >= width || !isHeader(fields[:1]) && fields[0] != "")
		})
	}
	if start < 0 || !isNamed && (separator == '|' || width > 1 && !mostHaveIt) {
		return layout{}, false
	}
	first := table[start]
	return layout{separator: separator, width: len(first), start: start, first: first, header: isHeader(first)}, isNamed
}

// usualWidth returns the commonest number of fields among the rows that are not empty.
func usualWidth(table [][]string) (width int, mostHaveIt bool) {
	rowsOf, filled := map[int]int{}, 0
	for _, fields := range table {
		if countFilled(fields) == 0 {
			continue
		}
		filled++
		rowsOf[len(fields)]++
		if rowsOf[len(fields)] >= rowsOf[width] {
			width = len(fields)
		}
	}
	return width, 2*rowsOf[width] > filled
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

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

	rows    [][]string // the first rows that have all columns
	regular bool       // nearly all of the first rows do
}

// blanks is the separator that stands for any run of spaces and tabs.
const blanks = ' '

// findLayout prefers a line that names the key's column, and then the separator that gives most columns.
// Spaces occur within fields too, so they separate only where nothing else does.
func findLayout(text *lines, keyColumn string) layout {
	best, bestNamed := layout{separator: ','}, false
	for _, separator := range []byte(",;\t|") {
		l, isNamed := layoutWith(separator, text.head, keyColumn)
		if isNamed && !bestNamed || isNamed == bestNamed && l.width > best.width {
			best, bestNamed = l, isNamed
		}
	}
	if l, isNamed := layoutWith(blanks, text.head, keyColumn); l.width > 1 && !bestNamed && (best.width < 2 || isNamed && l.width > best.width) {
		best = l
	}
	best.takeRows(text.sample)
	return best
}

func (l *layout) takeRows(sample []string) {
	const mostRows = 2000
	from, others := l.start, 0
	if l.header {
		from++
	}
	for _, line := range sample[min(from, len(sample)):min(from+mostRows, len(sample))] {
		switch fields := splitLine(line, l.separator); {
		case countFilled(fields) == 0:
		case len(fields) < l.width || countFilled(fields[l.width:]) > 0:
			others++
		default:
			l.rows = append(l.rows, fields)
		}
	}
	l.regular = 2*others <= len(l.rows)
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
		isSentence := separator == blanks && len(fields) != width
		return countFilled(fields) >= min(2, width) && isHeader(fields) && !isSentence && (namesKey(fields) || named(fields, []string{columnName(keyColumn)}) >= 0)
	})
	isNamed = start >= 0
	if !isNamed {
		start = slices.IndexFunc(table, func(fields []string) bool {
			if separator == blanks { // a title has any number of words
				return len(fields) == width && !isHeader(fields) || len(fields) > 0 && !isHeader(fields[:1])
			}
			// A short line that starts with a number is a damaged row, not a title.
			return countFilled(fields) >= min(2, width) && (len(fields) >= width || !isHeader(fields[:1]) && fields[0] != "")
		})
	}
	if start < 0 || separator == blanks && !mostHaveIt || !isNamed && (separator == '|' && !hasTimesOrOperations(table, width) || width > 1 && !mostHaveIt) {
		return layout{}, false
	}
	if separator == blanks && !isNamed && start > 0 && len(table[start-1]) == width && named(table[start-1], slices.Concat(timeNames, sizeNames, opNames)) >= 0 {
		start--
	}
	first := table[start]
	return layout{separator: separator, width: len(first), start: start, first: first, header: isHeader(first)}, isNamed
}

// hasTimesOrOperations tells a table with | between its columns from keys such as user|7.
func hasTimesOrOperations(table [][]string, width int) bool {
	l := layout{rows: slices.DeleteFunc(slices.Clone(table), func(fields []string) bool { return len(fields) != width })}
	if width < 2 {
		return false
	}
	for at := range width {
		values := l.values(at)
		isStamp := func(value string) bool { return len(value) >= len("1700000000") }
		rises := len(values) >= fewKeys && distinct(values) > 2
		if holdsOperations(values) || at == 0 && (rises || mostly(values, isStamp)) && looksLikeTimes(values, '|') {
			return true
		}
	}
	return false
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
	switch quoted := strings.Contains(line, `"`); {
	case separator == blanks && !quoted:
		return strings.Fields(line)
	case separator == blanks:
		line = strings.TrimSpace(line)
	}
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
		return isOperation(field) || field != "" && unicode.IsDigit(rune(field[0]))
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

// namesKey reports whether a header has a usual name for the key.
func namesKey(header []string) bool {
	return named(header, keyNames) >= 0 || named(header, []string{"id"}) >= 0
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
	case l.header && namesKey(l.first) && l.width > 1:
		return csvFormat
	case !l.header && l.width >= twitterFields && l.separator != blanks:
		if isOperation(l.first[max(countFilled(l.first), 2)-2]) {
			return twitterFormat
		}
	}
	return ""
}

// isLikely reports whether a file of no evident format is a table. Keys may hold spaces, so with
// those as the separator it takes a header, or columns that can be told apart.
func (l layout) isLikely(fileName string) bool {
	if l.separator != blanks {
		return l.width > 1 || strings.HasSuffix(fileName, ".csv") || strings.HasSuffix(fileName, ".tsv")
	}
	c, err := l.findColumns(Options{})
	return err == nil || l.header && max(c.timeAt, c.sizeAt) >= 0 || c.opAt >= 0 && distinct(l.values(c.opAt)) > 1
}

package trace

// This file judges a column, or a list of lines, by its first values.

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// enoughRows is how many values it takes before it means something that none repeats, or that all are the same.
const enoughRows = 50

var (
	looksLikeDay   = regexp.MustCompile(`^\d{1,4}[-/.]\w{1,3}[-/.]\d{2,4}$`)
	looksLikeClock = regexp.MustCompile(`(^|[\sT\[:])\d\d?:\d\d:\d\d`)
)

// values returns a column's values in the first rows.
func (l layout) values(column int) []string {
	values := make([]string, len(l.rows))
	for i, row := range l.rows {
		values[i] = row[column]
	}
	return values
}

func count(values []string, holds func(string) bool) (n int) {
	for _, value := range values {
		if holds(value) {
			n++
		}
	}
	return n
}

func mostly(values []string, holds func(string) bool) bool {
	return 2*count(values, holds) > len(values)
}

func distinct(values []string) int { return len(slices.Compact(slices.Sorted(slices.Values(values)))) }

func hasSpace(text string) bool { return strings.ContainsAny(text, " \t") }

func isNumber(text string) bool {
	_, ok := digits([]byte(text))
	return ok
}

func isOperation(word string) bool {
	_, ok := operationOf(word)
	return ok
}

// holdsOperations is true also where some words are unknown, so that those become an error and not reads.
func holdsOperations(values []string) bool {
	const mostWords = 30
	isWord := func(value string) bool {
		return isOperation(value) && (len(value) > 1 || strings.EqualFold(value, "r"))
	} // d alone could be anything
	isSure := func(value string) bool { return strings.EqualFold(value, "get") || strings.EqualFold(value, "set") }
	return mostly(values, isOperation) && slices.ContainsFunc(values, isWord) ||
		len(values) >= enoughRows && distinct(values) <= mostWords && (slices.ContainsFunc(values, isSure) || mentionsReadsAndWrites(values))
}

// mentionsReadsAndWrites is true of values such as row_read and row_write.
func mentionsReadsAndWrites(values []string) bool {
	var reads, writes bool
	for _, value := range values {
		for word := range strings.FieldsFuncSeq(strings.ToLower(value), func(r rune) bool { return strings.ContainsRune("_-.", r) }) {
			op, ok := operations[word]
			ok = ok && len(word) > 1
			reads, writes = reads || ok && op == Read, writes || ok && op == Write
		}
	}
	return reads && writes
}

// looksLikeKeys reports whether some values repeat, but not all are the same.
func looksLikeKeys(values []string) bool {
	n := distinct(values)
	return n > 1 && n < len(values)
}

// looksLikeTimes reports whether the values are numbers or dates that hardly ever go back.
func looksLikeTimes(values []string, separator byte) bool {
	clock, last, back := newClock("seconds", separator), time.Duration(0), 0
	if len(values) > 0 && len(values[0]) > len("1700000000") {
		clock.unit = 0 // too large for seconds
	}
	clock.groupMark = 0 // reading the column refuses an unclear mark, and says why
	for i, value := range values {
		at, err := clock.parse([]byte(value))
		if err != nil {
			return i > len(values)/2 // reading it will name the damaged row
		}
		if at < last {
			back++
		}
		last = at
	}
	return 20*back <= len(values)
}

// splitsDate reports whether a column holds days, and the next one times of day.
func (l layout) splitsDate(column int) bool {
	return column+1 < l.width && mostly(l.values(column), looksLikeDay.MatchString) &&
		mostly(l.values(column+1), func(value string) bool {
			return looksLikeClock.MatchString(value) && !strings.ContainsAny(value, "T/") && len(value) > 2 && strings.Contains(value[:3], ":")
		})
}

// looksLikeSizes reports whether the values are whole numbers that mostly stay the same for a key.
func looksLikeSizes(sizes, keys []string) bool {
	last, repeats, changes := map[string]string{}, 0, 0
	for i, key := range keys {
		if size, seen := last[key]; seen {
			repeats++
			if size != sizes[i] {
				changes++
			}
		}
		last[key] = sizes[i]
	}
	return mostly(sizes, func(size string) bool { return isNumber(size) || grouped.MatchString(size) }) && 4*changes <= repeats && distinct(sizes) <= len(last)+changes
}

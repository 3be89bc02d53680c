package trace

// This file finds what each column of a table holds: by the options, the header, or the first rows.

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The names by which a column is found, the surest first.
var (
	keyNames  = []string{"key", "cachekey", "objid", "objectid", "object", "obj", "lbn", "lba", "url", "path"}
	timeNames = []string{"time", "timestamp", "optime", "ts", "datetime", "clocktime", "times", "seconds", "timems", "timestampms", "tsms", "timeus", "timestampus", "timens", "timestampns", "date"}
	sizeNames = []string{"size", "valuesize", "objsize", "objectsize", "bytes", "sizebytes"}
	opNames   = []string{"op", "operation", "command", "cmd", "method"}
	flagNames = []string{"iswrite", "isread"} // of a column that holds the operation as 0 or 1

	// A column with such a name may hold the key, unless it says who asked or who answered.
	mayBeKey = regexp.MustCompile(`(?i:(^|[^a-z])(id|key|uri|url|path|sku)$|^(item|product|page|resource|file|query)(id)?$)|[a-z](Id|ID|Key)$`)
	actor    = regexp.MustCompile(`(?i)client|session|conn|host|server|node|shard|thread|process|worker|tenant|region|request|trace|span|event|row|api`)
)

// column is a column that a trace is read from.
type column struct {
	holds  string // key, date, time, size, op or ttl
	number int    // from 1
	name   string // in the header, if there is one
}

// columns holds indexes, which are -1 where the table has no such column.
type columns struct {
	keyAt, timeAt, sizeAt, opAt, ttlAt int
	dateAt                             int  // the day, where the time column has only the time of day
	guessed                            bool // no option or sure name gave the key
}

func (l layout) findColumns(o Options) (c columns, err error) {
	var errs [4]error
	c.keyAt, errs[0] = l.column("key", o.Key, keyNames)
	c.timeAt, errs[1] = l.column("time", o.Time, timeNames)
	c.sizeAt, errs[2] = l.column("size", o.Size, sizeNames)
	c.opAt, errs[3] = l.column("op", o.Op, opNames)
	c.ttlAt, _ = l.column("ttl", "", []string{"ttl"}) // only a chosen column can be missing
	if err := cmp.Or(errs[:]...); err != nil {
		return c, err
	}
	c.dateAt, c.guessed = -1, c.keyAt < 0
	if o.Op == "" && (c.opAt < 0 || !slices.ContainsFunc(l.values(c.opAt), isOperation)) {
		found := slices.DeleteFunc(l.unused(c), func(at int) bool { return !holdsOperations(l.values(at)) })
		if len(found) > 1 {
			return c, fmt.Errorf("line %d: columns %d and %d both hold operations such as get and set; choose one with --op", l.start+1, found[0]+1, found[1]+1)
		} else if len(found) == 1 {
			c.opAt = found[0]
		} else if at := named(l.first, flagNames); l.header && at >= 0 {
			c.opAt = at
		}
	}
	if l.header && o.Time == "" {
		c.timeAt = l.risingTime(c.timeAt)
	}
	if !l.header {
		c = l.guessByValues(c, o)
	} else if c.keyAt < 0 && o.Key == "" {
		if c.keyAt, err = l.guessKey(c); err != nil {
			return c, err
		}
	}
	if c.keyAt < 0 {
		otherwise := "txt if each line is a key"
		if !l.header && l.width >= twitterFields && l.separator != blanks { // one whose first row is damaged
			otherwise = "twitter if it is such a trace"
		}
		return c, fmt.Errorf("line %d: no column is named key; choose one with --key (%s), or give --format %s", l.start+1, l.choices(), otherwise)
	}
	if c.timeAt > 0 && l.splitsDate(c.timeAt-1) {
		c.dateAt = c.timeAt - 1
	} else if c.timeAt >= 0 && l.splitsDate(c.timeAt) {
		c.dateAt, c.timeAt = c.timeAt, c.timeAt+1
	}
	return c, nil
}

// risingTime passes over a column whose times keep going back, such as response times, if another is a clock.
func (l layout) risingTime(found int) int {
	if found < 0 || found > 0 && l.splitsDate(found-1) || looksLikeTimes(l.values(found), l.separator) {
		return found
	}
	for _, name := range timeNames {
		if at := named(l.first, []string{name}); at >= 0 && looksLikeTimes(l.values(at), l.separator) && !mostly(l.values(at), looksLikeDay.MatchString) {
			return at
		}
	}
	return found
}

func (l layout) column(what, chosen string, usual []string) (int, error) {
	at := -1
	switch number, err := strconv.Atoi(chosen); {
	case chosen == "" && l.header:
		return named(l.first, usual), nil
	case chosen == "" || chosen == "none":
		return -1, nil
	case err == nil && number >= 1 && number <= l.width:
		at = number - 1
	case l.header:
		at = named(l.first, []string{columnName(chosen)})
	}
	if at < 0 {
		return -1, fmt.Errorf("line %d: there is no column %q for the %s; expected %s", l.start+1, chosen, what, l.choices())
	}
	return at, nil
}

func (l layout) choices() string {
	numbers := fmt.Sprintf("a number from 1 to %d", max(l.width, 1))
	if !l.header {
		return numbers
	}
	return fmt.Sprintf("%.200q or %s", strings.Join(l.first, ", "), numbers)
}

// unused returns the columns that have values and no meaning yet.
func (l layout) unused(c columns) (all []int) {
	for at := range l.width {
		if !slices.Contains([]int{c.keyAt, c.timeAt, c.sizeAt, c.opAt, c.ttlAt, c.dateAt}, at) && (l.header || countFilled(l.values(at)) > 0) {
			all = append(all, at)
		}
	}
	return all
}

// guessKey chooses among columns such as id and product_id. One that never repeats numbers the rows.
func (l layout) guessKey(c columns) (int, error) {
	candidates := slices.DeleteFunc(l.unused(c), func(at int) bool { return !mayBeKey.MatchString(l.first[at]) || actor.MatchString(l.first[at]) })
	repeating := slices.DeleteFunc(slices.Clone(candidates), func(at int) bool { return !looksLikeKeys(l.values(at)) })
	switch id := named(l.first, []string{"id"}); {
	case slices.Contains(repeating, id):
		return id, nil
	case len(repeating) == 1:
		return repeating[0], nil
	case len(candidates) == 1: // the rest of the file shows whether it repeats
		return candidates[0], nil
	case len(candidates) > 1:
		return -1, fmt.Errorf("line %d: several columns could be the key; choose one with --key (%s)", l.start+1, l.choices())
	}
	return -1, nil
}

// guessByValues reads a table without a header in the order that published traces have: time, key
// and size, of which the time or the size may be missing. It changes nothing unless every column fits.
func (l layout) guessByValues(given columns, o Options) columns {
	c := given
	c.keyAt = -1
	rest := l.unused(c)
	if c.timeAt < 0 && len(rest) > 2 && l.splitsDate(rest[0]) {
		c.timeAt, rest = rest[0], rest[2:]
	} else if c.timeAt < 0 && len(rest) > 1 && looksLikeTimes(l.values(rest[0]), l.separator) {
		c.timeAt, rest = rest[0], rest[1:]
	}
	if c.sizeAt < 0 && len(rest) == 2 && looksLikeSizes(l.values(rest[1]), l.values(rest[0])) {
		c.sizeAt, rest = rest[1], rest[:1]
	}
	if l.width < 2 || len(l.rows) == 0 || !l.regular || len(rest) != 1 || o.Key != "" && rest[0] != given.keyAt {
		return given
	}
	// A key with a space in it is more likely several columns, under another separator.
	keys := l.values(rest[0])
	if o.Key == "" && (len(keys) >= enoughRows && distinct(keys) == 1 || mostly(keys, hasSpace) || mostly(keys, looksLikeClock.MatchString)) {
		return given
	}
	c.keyAt = rest[0]
	if o.Time != "" {
		c.timeAt = given.timeAt
	}
	if o.Size != "" {
		c.sizeAt = given.sizeAt
	}
	return c
}

// describe lists the columns that are used.
func (l layout) describe(c columns) (used []column) {
	for _, u := range []column{{"key", c.keyAt, ""}, {"date", c.dateAt, ""}, {"time", c.timeAt, ""}, {"size", c.sizeAt, ""}, {"op", c.opAt, ""}, {"ttl", c.ttlAt, ""}} {
		if u.number < 0 {
			continue
		}
		if l.header {
			u.name = l.first[u.number]
		}
		u.number++
		used = append(used, u)
	}
	return used
}

func (c column) String() string {
	if c.name == "" {
		return fmt.Sprintf("%s from column %d", c.holds, c.number)
	}
	return fmt.Sprintf("%s from %.60q", c.holds, c.name)
}

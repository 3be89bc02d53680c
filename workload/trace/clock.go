package trace

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachedrill/cachedrill/units"
)

// clock reads a column of times: numbers, or dates.
type clock struct {
	unit      time.Duration // of a number; 0 until it is known
	readings  []reading     // the orders of day and month that fit every date so far
	maybeDays bool          // it starts like a spreadsheet's number for a date from 2009 to 2036
	groupMark byte          // may group thousands, until a time shows that it starts a fraction
	last      []byte
	lastTime  time.Duration
}

type reading struct {
	days   []string // layouts
	layout string   // the one that fitted last
	origin time.Time
}

func newClock(column string, separator byte) *clock {
	c := &clock{readings: []reading{
		{days: []string{"2006-1-2", "2006/1/2", "2.1.2006", "2.1.06", "2-Jan-2006", "2-Jan-06", "2 Jan 2006", "Jan 2, 2006", "January 2, 2006", "2 January 2006", ""}},
		{days: []string{"1/2/2006", "1/2/06", "1-2-2006"}},
		{days: []string{"2/1/2006", "2/1/06", "2-1-2006"}},
	}}
	c.unit, c.groupMark = unitOf(column), ','
	if separator == ';' { // as spreadsheets save it where the comma starts a fraction
		c.groupMark = '.'
	}
	return c
}

// unitOf returns the unit that a column's name ends in, or 0.
func unitOf(column string) time.Duration {
	name := columnName(column)
	endsIn := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
	}
	switch {
	case endsIn("ms", "msec", "millis", "milliseconds"):
		return time.Millisecond
	case endsIn("us", "\u00b5s", "\u03bcs", "usec", "micros", "microseconds"): // the micro sign, and mu
		return time.Microsecond
	case endsIn("ns", "nsec", "nanos", "nanoseconds"):
		return time.Nanosecond
	case endsIn("seconds"):
		return time.Second
	}
	return 0
}

var (
	timesOfDay = []string{"15:04:05", "15:04:05Z07:00", "15:04:05Z07", "15:04:05 -0700", "15:04:05 MST", "15:04", "3:04:05 PM", "3:04 PM", ""}
	errNoTime  = errors.New("is no time; expected a number of seconds, or a date such as 2024-03-01 12:00:00")
)

func (r *records) time(c *clock, field []byte) (time.Duration, error) {
	if len(field) == 0 || !bytes.Equal(field, c.last) {
		at, err := c.parse(field)
		if err != nil {
			return 0, r.fail("%.40q %w", field, err)
		}
		c.last, c.lastTime = append(c.last[:0], field...), at
	}
	return c.lastTime, nil
}

func (c *clock) parse(field []byte) (time.Duration, error) {
	number, ok := digits(field)
	fraction := 0.0
	if at := bytes.IndexAny(field, ".,"); !ok && at > 0 {
		part, partOK := digits(field[at+1:])
		number, ok = digits(field[:at])
		ok, fraction = ok && partOK, float64(part)/math.Pow10(len(field)-at-1)
		if ok && field[at] == c.groupMark {
			if grouped.Match(field) {
				return 0, errors.New("could have a fraction or a mark between thousands; save the file with commas between fields, and times such as 1234 or 1.234")
			}
			c.groupMark = 0
		}
	}
	if !ok {
		value, err := strconv.ParseFloat(string(field), 64) // such as 1e-05
		if err != nil || !(value >= 0 && value < 1e19) {
			return c.date(string(field))
		}
		if value >= 1e6 && len(field) <= len("1.23456E+09") {
			return 0, errors.New("has been rounded by a spreadsheet; save the column with all its digits")
		}
		number, fraction = uint64(value), value-math.Floor(value)
	}
	if c.unit == 0 {
		// Counted from 1970, no two units give numbers of the same length.
		c.unit, c.maybeDays = time.Second, number >= 40_000 && number < 50_000
		for size := number; size > 1e11 && c.unit > 1; size /= 1000 {
			c.unit /= 1000
		}
	}
	if c.maybeDays && fraction > 0 {
		return 0, errors.New("could be seconds or a spreadsheet's count of days; save it as a date, or name the column seconds")
	}
	if number >= uint64(math.MaxInt64/c.unit) {
		return 0, errNoTime
	}
	return time.Duration(number)*c.unit + time.Duration(math.Round(fraction*float64(c.unit))), nil
}

// date returns the time since the first date. The order of day and month matters only once the day changes.
func (c *clock) date(text string) (time.Duration, error) {
	var since []time.Duration
	fitting := c.readings[:0]
	for _, r := range c.readings {
		first := r.layout == ""
		if at, ok := r.parse(text); ok {
			if first {
				r.origin = at
			}
			fitting, since = append(fitting, r), append(since, at.Sub(r.origin))
		}
	}
	c.readings = fitting
	switch {
	case len(since) == 0 || since[0].Abs() > units.Never:
		return 0, errNoTime
	case len(since) > 1 && since[0] != since[1]:
		return 0, errors.New("could have its day or its month first; save dates as 2024-03-01 12:00:00")
	}
	return since[0], nil
}

func (r *reading) parse(text string) (time.Time, bool) {
	if at, err := time.Parse(r.layout, text); err == nil && text != "" {
		return at, true
	}
	for _, day := range r.days {
		for _, joint := range []string{" ", "T", ", "} {
			for _, hour := range timesOfDay {
				r.layout = strings.TrimSpace(day + joint + hour)
				if at, err := time.Parse(r.layout, text); err == nil && text != "" {
					return at, true
				}
			}
		}
	}
	return time.Time{}, false
}

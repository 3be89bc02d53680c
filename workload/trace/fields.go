package trace

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cachedrill/cachedrill/units"
)

// operations holds the words of Memcached, CacheLib, HTTP and hand-made logs.
var operations = map[string]Op{
	"get": Read, "gets": Read, "read": Read, "r": Read, "get_lease": Read, "mget": Read, "head": Read, "select": Read, "gat": Read,
	"set": Write, "add": Write, "replace": Write, "cas": Write, "append": Write, "prepend": Write, "set_lease": Write, "setex": Write,
	"write": Write, "w": Write, "put": Write, "post": Write, "patch": Write, "update": Write, "insert": Write,
	"incr": Increment, "decr": Increment, "increment": Increment,
	"delete": Delete, "del": Delete, "d": Delete, "remove": Delete, "unlink": Delete,
	"fill": Fill, "touch": Expire, "expire": Expire,
}

func (r *records) op(field []byte) (Op, error) {
	op, ok := operations[string(field)]
	if !ok {
		if op, ok = operations[string(bytes.ToLower(field))]; !ok {
			return 0, r.fail("%.20q is no operation; expected one such as get, set or delete", field)
		}
	}
	return op, nil
}

var (
	grouped   = regexp.MustCompile(`^[1-9]\d{0,2}([,.' \x{a0}\x{202f}]\d{3})+$`)
	zeroCents = regexp.MustCompile(`[.,]0{1,2}$`)
	rounded   = regexp.MustCompile(`^\d[.,]\d+E\+\d\d$`)
)

// whole reads a size or a count. An empty field is 0.
func (r *records) whole(what string, field []byte) (uint32, error) {
	number, ok := digits(field)
	if !ok && len(field) > 0 {
		text := zeroCents.ReplaceAll(field, nil)
		if grouped.Match(text) { // it has no fraction, so a mark can only group thousands
			text = []byte(columnName(string(text)))
		}
		if number, ok = digits(text); !ok {
			size, err := units.ParseBytes(string(text))
			if err != nil || size < 0 {
				return 0, r.fail("the %s %.20q is no whole number", what, field)
			}
			number = uint64(size)
		}
	}
	if number > math.MaxUint32 {
		return 0, r.fail("the %s %d is over the limit of %d", what, number, math.MaxUint32)
	}
	return uint32(number), nil
}

// clock reads a column of times: numbers, or dates.
type clock struct {
	unit      time.Duration // of a number; 0 until it is known
	readings  []reading     // the orders of day and month that fit every date so far
	maybeDays bool          // it starts like a spreadsheet's number for a date from 2009 to 2036
	last      []byte
	lastTime  time.Duration
}

type reading struct {
	days   []string // layouts
	layout string   // the one that fitted last
	origin time.Time
}

func newClock(column string) *clock {
	c := &clock{readings: []reading{
		{days: []string{"2006-1-2", "2006/1/2", "2.1.2006", "2.1.06", "2-Jan-2006", "2-Jan-06", "2 Jan 2006", "Jan 2, 2006", "January 2, 2006", "2 January 2006", ""}},
		{days: []string{"1/2/2006", "1/2/06", "1-2-2006"}},
		{days: []string{"2/1/2006", "2/1/06", "2-1-2006"}},
	}}
	if suffix := unitSuffix.FindStringSubmatch(columnName(column)); suffix != nil {
		c.unit = map[string]time.Duration{"seconds": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond}[suffix[1]]
	}
	return c
}

var (
	unitSuffix = regexp.MustCompile(`(seconds|ms|us|ns)$`)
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
	switch c.readings = fitting; {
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

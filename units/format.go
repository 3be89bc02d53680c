package units

import (
	"math"
	"math/big"
	"strconv"
	"time"
)

// The texts in this file are exact: each reads back as the value that it was made from.

// decimal writes a number whose fraction ends.
func decimal(value *big.Rat) string {
	places, _ := value.FloatPrec()
	return value.FloatString(places)
}

// shortest returns the shortest decimal that reads back as f, times a factor.
func shortest(f float64, factor int64) *big.Rat {
	value, ok := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, 64))
	if !ok {
		return new(big.Rat)
	}
	return value.Mul(value, big.NewRat(factor, 1))
}

type multiple struct {
	size int64
	name string
}

// scaled writes value in the first multiple that it fills with at most one decimal, or else in the last.
func scaled(value *big.Rat, multiples ...multiple) string {
	var text string
	for _, m := range multiples {
		part := new(big.Rat).Quo(value, big.NewRat(m.size, 1))
		places, exact := part.FloatPrec()
		if text = decimal(part) + m.name; exact && places <= 1 && part.Cmp(big.NewRat(1, 1)) >= 0 {
			break
		}
	}
	return text
}

var counts = []multiple{{1e12, "T"}, {1e9, "B"}, {1e6, "M"}, {1e3, "k"}, {1, ""}}

func (c Count) String() string {
	if c >= Unlimited {
		return "unlimited"
	}
	return scaled(big.NewRat(int64(c), 1), counts...)
}

func (b Bytes) String() string {
	return scaled(big.NewRat(int64(b), 1), multiple{1 << 40, "TiB"}, multiple{1e12, "TB"}, multiple{1 << 30, "GiB"}, multiple{1e9, "GB"},
		multiple{1 << 20, "MiB"}, multiple{1e6, "MB"}, multiple{1 << 10, "KiB"}, multiple{1e3, "kB"}, multiple{1, "B"})
}

func (c Capacity) String() string {
	switch {
	case c.Bytes >= 100:
		return c.Bytes.String()
	case c.Bytes > 0:
		return strconv.FormatInt(int64(c.Bytes), 10) + " bytes"
	case c.Entries >= 1e9:
		return c.Entries.String() + " entries"
	case c.Entries > 0:
		return c.Entries.String()
	}
	return "unlimited"
}

func (r Ratio) String() string { return decimal(shortest(float64(r), 100)) + "%" }

func (r Rate) String() string {
	if math.IsInf(float64(r), 1) {
		return "unlimited"
	}
	best := scaled(shortest(float64(r), 1), counts...) + "/s"
	for _, period := range []multiple{{60, "/min"}, {3600, "/h"}, {86400, "/d"}} {
		text := strconv.FormatFloat(math.Round(float64(r)*float64(period.size)), 'f', 0, 64) + period.name
		if again, _ := ParseRate(text); again == r && len(text)+4 < len(best) {
			return text
		}
	}
	return best
}

func (b Bandwidth) String() string {
	if math.IsInf(float64(b), 1) {
		return "unlimited"
	}
	return scaled(shortest(float64(b), 8), multiple{1e9, "Gbit/s"}, multiple{1e6, "Mbit/s"}, multiple{1e3, "kbit/s"}, multiple{1, "bit/s"})
}

// FormatDuration writes a time as a scenario would: 500ms, 90s, 1h30m, never.
func FormatDuration(d time.Duration) string {
	switch {
	case d >= Never:
		return "never"
	case d == 0:
		return "0s"
	case d%time.Second != 0 || d < 2*time.Minute && d != time.Minute:
		return scaled(big.NewRat(int64(d), 1), multiple{1e9, "s"}, multiple{1e6, "ms"}, multiple{1e3, "us"}, multiple{1, "ns"})
	}
	text := ""
	for _, m := range []multiple{{int64(day), "d"}, {int64(time.Hour), "h"}, {int64(time.Minute), "m"}, {int64(time.Second), "s"}} {
		if whole := int64(d) / m.size; whole > 0 {
			text += strconv.FormatInt(whole, 10) + m.name
			d %= time.Duration(m.size)
		}
	}
	return text
}

package units

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"
	"time"
)

// MaxDuration is the longest time that can be written: ten years.
const MaxDuration = 3650 * day

const day = 24 * time.Hour

var (
	timeUnit     = regexp.MustCompile(`^(\pL*)\s*(.*)$`)
	perSomething = regexp.MustCompile(`(?i)^(.*?)\s*(?:(?:(?:requests|reqs?|ops|queries)\s*)?(?:/|\bper\b)\s*(.+)|[qrt]ps)$`)
	linkSpeed    = regexp.MustCompile(`^(.*?)(?i:(bits?)|([b]))(?i:/s|/sec|ps)$`)
)

// ParseNumber reads a number that may have a fraction, a sign and a multiple: 0.99, 1.5M.
func ParseNumber(text string) (float64, error) {
	digits, negative := strings.CutPrefix(text, "-")
	value, err := amount(digits, "", "a number")
	if err != nil {
		return 0, err
	}
	if negative {
		value.Neg(value)
	}
	f, _ := value.Float64()
	return f, nil
}

// ParseCount reads a whole number: 20k, 1.5M, 1e6, 1_000_000, 20,000.
func ParseCount(text string) (Count, error) {
	value, err := amount(text, "", "a whole number such as 500, 20k or 1.5M")
	if err != nil {
		return 0, err
	}
	if !value.IsInt() {
		return 0, unexpected(text, "a whole number")
	}
	return Count(floor(value)), nil
}

var byteUnits = map[string]int64{
	"": 1, "b": 1, "byte": 1, "bytes": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
}

// ParseBytes reads a size, down to a whole byte: 200, 512MB, 2GiB.
func ParseBytes(text string) (Bytes, error) {
	const expected = "a size such as 200B, 512MB or 2GiB"
	n, err := split(text, expected)
	if err != nil {
		return 0, err
	}
	unit := strings.ToLower(n.unit)
	factor, known := byteUnits[unit]
	if _, lacksB := byteUnits[unit+"b"]; !known && lacksB {
		prefix := n.digits + strings.ToUpper(unit)
		return 0, ambiguous(text, prefix+"B", strings.TrimSuffix(prefix, "I")+"iB")
	}
	value := n.times(factor)
	if !known || factor == 1 && (!value.IsInt() || dottedGroup.MatchString(n.digits)) {
		return 0, unexpected(text, expected)
	}
	if _, err := bounded(value, text); err != nil {
		return 0, err
	}
	return Bytes(floor(value)), nil
}

// ParseCapacity reads entries (100k), bytes (2GiB) or `unlimited`.
func ParseCapacity(text string) (capacity Capacity, err error) {
	if strings.EqualFold(text, "unlimited") {
		return Capacity{}, nil
	}
	const expected = "entries such as 100k, bytes such as 2GiB, or unlimited"
	count, named := strings.CutSuffix(text, "entries")
	n, err := split(count, expected)
	_, isBytes := byteUnits[strings.ToLower(n.unit)]
	switch {
	case err != nil:
	case named || n.unit == "":
		capacity.Entries, err = ParseCount(count)
	case n.unit == "m" || strings.EqualFold(n.unit, "g") || strings.EqualFold(n.unit, "t") || n.unit == "B" && n.value.Cmp(big.NewRat(100, 1)) < 0:
		prefix := n.digits + strings.ToUpper(n.unit)
		err = ambiguous(text, prefix+" entries", strings.Replace(prefix, "B", "G", 1)+"iB")
	case isBytes:
		capacity.Bytes, err = ParseBytes(text)
	case multiples[n.unit] == 0:
		err = unexpected(text, expected)
	default:
		capacity.Entries, err = ParseCount(text)
	}
	if err == nil && !capacity.Limited() {
		err = errors.New("a capacity must be above 0; for no bound, write unlimited")
	}
	return capacity, err
}

// ParseRatio reads a share: 5% or 0.05.
func ParseRatio(text string) (Ratio, error) {
	const expected = "a share from 0% to 100%, such as 5% or 0.05"
	n, err := split(text, expected)
	if err != nil {
		return 0, err
	}
	if n.unit == "%" {
		n.value.Quo(n.value, big.NewRat(100, 1))
	}
	share, err := bounded(n.value, text)
	switch {
	case n.unit == "" && share > 1 && share <= 100:
		return 0, ambiguous(text, n.digits+"%", decimal(n.value.Quo(n.value, big.NewRat(100, 1))))
	case n.unit != "" && n.unit != "%" || share > 1:
		return 0, unexpected(text, expected)
	}
	return Ratio(share), err
}

func unitOfTime(word string) time.Duration {
	if word == "M" { // minutes, months or millions
		return 0
	}
	switch strings.ToLower(word) {
	case "ns":
		return time.Nanosecond
	case "us", "µs", "μs", "usec", "microsecond", "microseconds":
		return time.Microsecond
	case "ms", "msec", "millisecond", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return day
	case "w", "week", "weeks":
		return 7 * day
	case "y", "year", "years":
		return 365 * day
	}
	return 0
}

// ParseDuration reads a time: 500ms, 1h30m, 5 min, 2d.
func ParseDuration(text string) (time.Duration, error) {
	const expected = "a time such as 500ms, 30s, 5m or 1h30m"
	total, larger := new(big.Rat), Never
	for rest := text; ; {
		n, err := split(rest, expected)
		if err != nil {
			return 0, err
		}
		parts := timeUnit.FindStringSubmatch(n.unit)
		unit := unitOfTime(parts[1])
		switch bare := n.unit == "" && rest == text; {
		case bare && n.value.Sign() == 0:
			return 0, nil
		case bare:
			return 0, ambiguous(text, n.digits+"ms", n.digits+"s", n.digits+"m")
		case unit == 0 || unit >= larger:
			return 0, unexpected(text, expected)
		}
		total.Add(total, n.times(int64(unit)))
		if rest, larger = parts[2], unit; rest == "" {
			break
		}
	}
	switch {
	case total.Cmp(big.NewRat(int64(MaxDuration), 1)) > 0:
		return 0, fmt.Errorf("%q is over the limit of 10 years", text)
	case total.Sign() > 0 && floor(total) == 0:
		return 0, fmt.Errorf("%q is under the limit of 1ns", text)
	}
	return time.Duration(floor(total)), nil
}

// ParseRate reads events per time: 20k/s, 1200/min, 500 qps, or 500 for each second.
func ParseRate(text string) (Rate, error) {
	const expected = "a rate such as 20k/s, 1200/min or 500 qps"
	events, period := text, time.Second
	if match := perSomething.FindStringSubmatch(text); match != nil {
		if events = match[1]; match[2] != "" {
			if period = unitOfTime(match[2]); period == 0 {
				period, _ = ParseDuration(match[2])
			}
		}
	}
	if period == 0 {
		return 0, unexpected(text, expected)
	}
	value, err := amount(events, strings.TrimPrefix(text, events), expected)
	if err != nil {
		return 0, err
	}
	rate, err := bounded(value.Mul(value, big.NewRat(int64(time.Second), int64(period))), text)
	return Rate(rate), err
}

// ParseBandwidth reads a link's speed: 10Gbit/s, 10Gbps, 100MB/s or `unlimited`.
func ParseBandwidth(text string) (Bandwidth, error) {
	const expected = "a speed above 0 such as 10Gbit/s or 100MB/s, or unlimited"
	if strings.EqualFold(text, "unlimited") {
		return Bandwidth(math.Inf(1)), nil
	}
	n, err := split(text, expected)
	if err != nil {
		return 0, err
	}
	match := linkSpeed.FindStringSubmatch(n.unit)
	if match == nil || byteUnits[strings.ToLower(match[1])+"b"] == 0 || n.value.Sign() == 0 {
		return 0, unexpected(text, expected)
	}
	if prefix := n.digits + strings.ToUpper(match[1]); n.unit == strings.ToLower(match[1])+"b/s" {
		return 0, ambiguous(text, prefix+"bit/s", prefix+"B/s")
	}
	value := n.times(byteUnits[strings.ToLower(match[1])+"b"])
	if match[3] != "B" {
		value.Quo(value, big.NewRat(8, 1))
	}
	speed, err := bounded(value, text)
	return Bandwidth(speed), err
}

package fit

// This file writes the lines and quantities of a scenario.

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cachedrill/cachedrill/internal/fit/theory"
	"github.com/cachedrill/cachedrill/internal/production"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/units"
)

// document is a scenario's text.
type document struct{ strings.Builder }

func (d *document) line(format string, args ...any) { fmt.Fprintf(d, format+"\n", args...) }

func (d *document) setting(source, format string, args ...any) {
	d.line("%s  # %s", fmt.Sprintf(format, args...), source)
}

// digits rounds to so many significant digits.
func digits(value float64, count int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', count-1, 64), 64) // it was just written
	return rounded
}

func number(value float64, count int) string {
	return strconv.FormatFloat(digits(value, count), 'f', -1, 64)
}

func latency(seconds float64) string {
	return units.FormatDuration(time.Duration(math.Round(max(100, digits(1e9*seconds, 3)))))
}

func timing(t production.Timing) string {
	if latency(t.P99) == latency(t.Median) {
		return latency(t.Median)
	}
	return fmt.Sprintf("{median: %s, p99: %s}", latency(t.Median), latency(t.P99))
}

func memorySize(bytes float64) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%.0fB", max(bytes, 1))
	}
	return number(bytes/(1<<20), 4) + "MiB"
}

func ttlText(seconds float64) string {
	if seconds >= theory.Oldest {
		return "never"
	}
	return duration(max(0.001, threeDigits(seconds)))
}

func duration(seconds float64) string {
	return units.FormatDuration(time.Duration(math.Round(seconds*1000)) * time.Millisecond)
}

func rate(perSecond float64) string {
	if perSecond >= 100 {
		perSecond = math.Round(perSecond)
	}
	return strconv.FormatFloat(threeDigits(perSecond), 'f', -1, 64) + "/s"
}

func popularity(exponent float64) string {
	if exponent < 0.005 {
		return "uniform"
	}
	return fmt.Sprintf("{zipf: %s}", number(exponent, 3))
}

func valueSize(s results.FitSizes) string {
	size := func(bytes int64) string { return fmt.Sprintf("%dB", min(bytes, largestValue)) }
	if s.Min == s.Max {
		return size(s.Min)
	}
	return fmt.Sprintf("{quantiles: {min: %s, p50: %s, p75: %s, p90: %s, p99: %s, max: %s}}",
		size(s.Min), size(s.P50), size(s.P75), size(s.P90), size(s.P99), size(s.Max))
}

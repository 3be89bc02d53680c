package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/units"
)

const noData = "–"

type multiple struct {
	size float64
	name string
}

// multiples lists the units that a figure can be shown in, the largest first.
func multiples(unit metric.Unit) []multiple {
	switch unit {
	case metric.Ratio:
		return []multiple{{0.01, "%"}}
	case metric.Seconds:
		return []multiple{{3600, "h"}, {60, "min"}, {1, "s"}, {1e-3, "ms"}, {1e-6, "µs"}}
	case metric.Bytes:
		return []multiple{{1 << 40, "TiB"}, {1 << 30, "GiB"}, {1 << 20, "MiB"}, {1 << 10, "KiB"}, {1, "B"}}
	case "bytes per second":
		return []multiple{{1e9, "GB/s"}, {1e6, "MB/s"}, {1e3, "kB/s"}, {1, "B/s"}}
	case metric.PerSecond:
		return []multiple{{1e6, "M/s"}, {1e3, "k/s"}, {1, "/s"}}
	}
	return []multiple{{1e12, "T"}, {1e9, "B"}, {1e6, "M"}, {1e3, "k"}, {1, ""}}
}

func multipleFor(value float64, unit metric.Unit) multiple {
	all := multiples(unit)
	for _, m := range all {
		least := m.size * 0.9995
		if unit == metric.Seconds && m.size > 1 && math.Mod(value, m.size) != 0 {
			least *= 3 // 90s reads better than 1.5min
		}
		if math.Abs(value) >= least || value == 0 && m.size == 1 {
			return m
		}
	}
	return all[len(all)-1]
}

// digits writes a number to so many significant digits, but never rounds its whole part.
func digits(value float64, count int) string {
	if size := math.Abs(value); size >= 1e9 || size < 1e-7 {
		return strconv.FormatFloat(value, 'g', count, 64)
	}
	text := strconv.FormatFloat(value, 'f', max(0, count-1-int(math.Floor(math.Log10(math.Abs(value))))), 64)
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

// Quantity writes a figure for a reader, to three digits. It never rounds a share to 0% or 100%.
func Quantity(value float64, unit metric.Unit) string { return quantity(value, unit, 3) }

func quantity(value float64, unit metric.Unit, count int) string {
	switch {
	case math.IsNaN(value):
		return noData
	case math.IsInf(value, 0):
		return "unbounded"
	case unit == metric.Ratio && value > 0.99 && value < 1:
		count = max(count, min(2-int(math.Floor(math.Log10(100-100*value))), 10))
	}
	m := multipleFor(value, unit)
	return digits(value/m.size, count) + m.name
}

// position writes a place on an axis in full. A time is spelled as in a scenario, such as 1h30m.
func position(value float64, unit metric.Unit) string {
	if unit == metric.Seconds && value == 60 {
		return "60s" // between 40s and 80s
	}
	if unit == metric.Seconds && value >= 1 && value <= units.MaxDuration.Seconds() && value == math.Floor(value) {
		return units.FormatDuration(time.Duration(value) * time.Second)
	}
	return quantity(value, unit, 5)
}

func unitOf(name string) metric.Unit {
	m, _ := metric.Lookup(name)
	return m.Unit
}

// metricText writes a metric's figure, which may be only "at least".
func metricText(name string, figure results.Number, atLeast bool) string {
	switch {
	case name == "recovery_time" && figure.IsNull():
		return "did not recover"
	case atLeast:
		return "≥ " + Quantity(float64(figure), unitOf(name))
	}
	return Quantity(float64(figure), unitOf(name))
}

// overSeeds returns the figure that stands for all seeds: their mean, or the longest of their longest times.
func overSeeds(metrics results.Metrics, name string) results.Number {
	if m, _ := metric.Lookup(name); m.Longest() {
		return results.Max(metrics.Get(name).Runs)
	}
	return metrics.Get(name).Mean
}

func meanText(metrics results.Metrics, name string) string {
	e, figure := metrics.Get(name), overSeeds(metrics, name)
	return metricText(name, figure, e.Ceilings != nil && results.Max(e.Ceilings) > figure)
}

// estimateCell shows a metric's mean with its interval. Nothing seen is "0 in" so many chances, with its upper bound.
func estimateCell(metrics results.Metrics, name string) Cell {
	e, cell := metrics.Get(name), Cell{Text: meanText(metrics, name)}
	among := map[string]string{"stale_ratio": "user_reads", "error_ratio": "user_requests"}[name]
	switch m, _ := metric.Lookup(name); {
	case m.Longest(): // the interval is that of the mean, which is not shown
	case name == "recovery_time" && e.Mean.IsNull():
		cell.Tone = Bad
	case e.Mean == 0 && among != "" && metrics.Get(among).Total() > 0:
		cell.Text, cell.Note = "0", "in "+Quantity(metrics.Get(among).Total(), metric.Count)
		if e.High > 0 {
			cell.Note += " (<" + quantity(float64(e.High), m.Unit, 2) + ")"
		}
	case e.Margin() > e.Mean/1e4: // a smaller one lies beyond the digits shown
		cell.Note = intervalText(e, unitOf(name))
	}
	return cell
}

// plain makes users' text one line, without the characters that steer a terminal or break XML.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == 0xfffe || r == 0xffff {
			return ' '
		}
		return r
	}, text)
}

// listInWords joins items as a sentence does.
func listInWords(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Count writes a number of things, such as "1 seed" or "5 seeds".
func Count(n int, one, many string) string { return fmt.Sprintf("%d %s", n, plural(n, one, many)) }

// countRange writes counts that may differ between strategies, as those of a closed loop do.
func countRange(counts []float64) string {
	if len(counts) == 0 {
		return noData
	}
	ends := []string{Quantity(slices.Min(counts), metric.Count), Quantity(slices.Max(counts), metric.Count)}
	return strings.Join(slices.Compact(ends), " to ")
}

// inSentence quotes a name of several words, which would run into the words around it.
func inSentence(name string) string {
	if strings.ContainsAny(name, " ,") {
		return "“" + name + "”"
	}
	return name
}

func plural(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

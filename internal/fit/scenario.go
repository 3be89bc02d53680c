package fit

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload/trace"
)

const (
	assumedRate  = 5000 // per second, for a trace without times
	mostRequests = 20e6 // in one run of the scenario
	mostSeconds  = 24 * 3600
	largestValue = 512 << 20
)

// write returns the scenario. Its system is roomy, so that no overload that the trace never showed
// bends the hit ratio.
func write(f *results.Fit, c *census) string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	mean, peak := float64(f.Rate.Mean), float64(f.Rate.Peak)
	if f.Duration.IsNull() {
		mean, peak = assumedRate, assumedRate
	}
	length := float64(c.requests()) / mean
	seconds := math.Ceil(min(length, mostRequests/mean, mostSeconds))
	whole := seconds >= length

	line("# Fitted to a trace of %d requests. The next fit replaces this file, so edit a copy.", c.requests())
	line("name: fitted\nruns: 3\nduration: %s\n", duration(seconds))
	line("data:\n  keys: %d  # the trace shows %d", f.Zipf.Keys, len(c.keys))
	if f.Sizes != nil {
		line("  value_size: %s", valueSize(*f.Sizes))
	}
	line("\nworkload:")
	switch steps := rateSteps(f.Rate, length-0.001); {
	case f.Duration.IsNull():
		line("  rate: %s  # assumed: the trace has no usable times", rate(mean))
	case whole && steps != "":
		line("  rate:\n    steps:%s", steps)
	default:
		line("  rate: %s  # the mean; the peak was %s", rate(mean), rate(peak))
	}
	if seconds > 1.02*length {
		line("  for: %s", duration(max(length, 0.001)))
	}
	line("  popularity: {zipf: %g}\n  mix: {%s}\n", f.Zipf.Exponent, c.mix())

	line("# A trace says nothing of the system. Put in your own.")
	line("cache:\n  capacity: %d  # a tenth of the trace's keys", max(1, int64(math.Round(float64(f.Trace.Keys)/10))))
	if whole {
		line("  start: cold  # as a replay does; remove it for the steady state")
	}
	if peak > 30e3 {
		line("  threads: %.0f", min(256, math.Ceil(peak/30e3)))
	}
	if f.Sizes != nil && peak*f.Sizes.Mean > 300e6 {
		line("  bandwidth: unlimited")
	}
	line("db:\n  connections: %.0f", min(1e6, max(64, math.Ceil(peak/50))))
	if c.requests() > c.ops[trace.Read] {
		line("  row_locks: false  # or the hottest rows' writers might queue")
	}
	pattern, ttl := "cache-aside", "never"
	if c.ops[trace.Write]+c.ops[trace.Increment] > c.ops[trace.Delete] {
		pattern = "update-after"
	}
	if len(f.TTLs) > 0 {
		ttl = duration(min(max(f.TTLs[0].TTL, 0.001), units.MaxDuration.Seconds())) + "  # the most common"
	}
	line("\nstrategies:\n  - pattern: %s\n    ttl: %s", pattern, ttl)
	return text.String()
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

// rateSteps returns "" for a rate that varies by no more than a tenth beyond chance.
func rateSteps(r results.FitRate, seconds float64) string {
	const most = 24
	var text strings.Builder
	width, varies, at := max(1, (len(r.Points)+most-1)/most), false, 0.0
	for points := range slices.Chunk(r.Points, width) {
		level, mean, length := stat.Mean(points, nil), float64(r.Mean), float64(len(points))*r.Step
		varies = varies || math.Abs(level-mean) > mean/10+4*math.Sqrt(mean/length)
		if at < seconds {
			fmt.Fprintf(&text, "\n      - {at: %s, rate: %s}", duration(at), rate(level))
		}
		at += length
	}
	if !varies {
		return ""
	}
	return text.String()
}

func valueSize(s results.FitSizes) string {
	size := func(bytes int64) string { return fmt.Sprintf("%dB", min(bytes, largestValue)) }
	if s.Min == s.Max {
		return size(s.Min)
	}
	return fmt.Sprintf("{quantiles: {min: %s, p50: %s, p75: %s, p90: %s, p99: %s, max: %s}}",
		size(s.Min), size(s.P50), size(s.P75), size(s.P90), size(s.P99), size(s.Max))
}

// mix counts a delete as an update: a service deletes an entry when its row changes.
func (c *census) mix() string {
	const whole = 1_000_000
	share := func(n int64) int64 { return n * whole / c.requests() }
	updates, increments := share(c.ops[trace.Write]+c.ops[trace.Delete]), share(c.ops[trace.Increment])
	var parts []string
	add := func(op string, millionths int64) {
		if millionths > 0 {
			parts = append(parts, op+": "+strconv.FormatFloat(float64(millionths)/(whole/100), 'f', -1, 64)+"%")
		}
	}
	add("read", whole-updates-increments)
	add("update", updates)
	add("increment", increments)
	return strings.Join(parts, ", ")
}

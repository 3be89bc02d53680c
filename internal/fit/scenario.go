package fit

// This file writes the scenario of a trace.

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload/trace"
)

const (
	assumedRate  = 5000 // per second, for a trace without times
	mostRequests = 20e6 // in one run of the scenario
	mostSeconds  = 24 * 3600
	scenarioRuns = 3
)

// span is the time that a scenario covers.
type span struct {
	mean, peak float64 // requests per second
	length     float64 // of the trace, in seconds
	seconds    float64 // of the scenario
	whole      bool    // it is as long as the trace
}

func spanOf(f *results.Fit, c *census) span {
	s := span{mean: float64(f.Rate.Mean), peak: float64(f.Rate.Peak)}
	if f.Duration.IsNull() {
		s.mean, s.peak = assumedRate, assumedRate
	}
	s.length = float64(c.requests()) / s.mean
	s.seconds = math.Ceil(min(s.length, mostRequests/s.mean, mostSeconds))
	s.whole = s.seconds >= s.length-0.001
	return s
}

// write returns a model's scenario.
func (j *job) write(m model) string {
	d, s := &document{}, spanOf(j.Fit, j.census)
	d.line("# Fitted to a trace of %d requests. The next fit replaces this file, so edit a copy.", j.requests())
	d.line("name: fitted\nruns: %d\nduration: %s\n", scenarioRuns, duration(s.seconds))
	if len(m.groups) == 1 {
		j.writeOneLaw(d, m.groups[0], s)
	} else {
		j.writeGroups(d, m.groups, s)
	}
	j.writeSystem(d, m, s)
	ttl := "never"
	if m.ttl > 0 {
		ttl = duration(min(max(m.ttl, 0.001), units.MaxDuration.Seconds())) + "  # the most common"
	}
	d.line("\nstrategies:\n  - pattern: %s\n    ttl: %s", m.pattern, ttl)
	if m.ownTTLs() {
		d.line("    per_data:")
		for _, g := range m.groups {
			if g.ttl > 0 && g.ttl != m.ttl {
				d.line("      %s: {ttl: %s}", g.name, ttlText(g.ttl))
			}
		}
	}
	return d.String()
}

func (j *job) writeOneLaw(d *document, g group, s span) {
	d.line("data:\n  keys: %d  # the trace shows %d", g.keys, len(j.keys))
	if g.sizes != nil {
		d.line("  value_size: %s", valueSize(*g.sizes))
	}
	d.line("\nworkload:")
	if steps := rateSteps(j.Rate, s, 1); steps != nil {
		d.line("  rate:\n    steps:\n      - %s", strings.Join(steps, "\n      - "))
	} else {
		d.line("  rate: %s  # %s", rate(s.mean), j.rateSource(s))
	}
	if s.endsEarly() {
		d.line("  for: %s", duration(max(s.length, 0.001)))
	}
	d.line("  popularity: {zipf: %g}\n  mix: {%s}\n", g.exponent, j.mix(g))
}

func (j *job) writeGroups(d *document, groups []group, s span) {
	if slices.ContainsFunc(groups, func(g group) bool { return g.prefix != "" }) {
		d.line("# Each main prefix is a kind of data, or several if no single Zipf law describes it.")
	} else {
		d.line("# No single Zipf law describes the trace, so its keys are in groups of about the same size, read rate and write rate.")
	}
	d.line("# The busiest keys come first. The trace shows %d of them.\ndata:", len(j.keys))
	for _, g := range groups {
		size, remark := "", ""
		if g.sizes != nil {
			size = ", value_size: " + valueSize(*g.sizes)
		}
		if g.prefix != "" {
			remark = "  # keys that begin " + strconv.Quote(g.prefix)
		}
		d.line("  - {name: %s, keys: %d%s}%s", g.name, g.keys, size, remark)
	}
	d.line("\nworkload:  # %s in all: %s", rate(s.mean), j.rateSource(s))
	for _, g := range groups {
		share := (g.reads + g.writes) / float64(j.requests())
		pace := rate(share * s.mean)
		if steps := rateSteps(j.Rate, s, share); steps != nil {
			pace = "{steps: [" + strings.Join(steps, ", ") + "]}"
		}
		if s.endsEarly() {
			pace += ", for: " + duration(max(s.length, 0.001))
		}
		d.line("  - {name: %s, data: %s, popularity: %s, mix: {%s}, rate: %s}", g.stream(), g.name, popularity(g.exponent), j.mix(g), pace)
	}
	d.line("")
}

func (g group) stream() string {
	if number, plain := strings.CutPrefix(g.name, "group"); plain && g.prefix == "" {
		return "requests" + number
	}
	return g.name
}

// endsEarly reports whether rounding the duration up to a second would add requests that matter.
func (s span) endsEarly() bool { return s.seconds > 1.02*s.length }

func (j *job) rateSource(s span) string {
	if j.Duration.IsNull() {
		return "assumed, since the trace has no usable times"
	}
	return "the mean; the peak was " + rate(s.peak)
}

// writeSystem sets high limits, since an overload that the trace does not show would change the hit ratio.
func (j *job) writeSystem(d *document, m model, s span) {
	hits := 100 * j.recordedFor(m).figures().hitRatio
	switch {
	case !m.solved:
		d.line("# The trace says nothing of the system. Put in your own.\ncache:\n  capacity: %d  # a guess: a tenth of the trace's keys", m.capacity)
	case m.capacity == 0:
		d.line("cache:\n  capacity: unlimited  # the trace records %.1f%% hits, which can be explained without evictions", hits)
	default:
		d.line("cache:\n  capacity: %d  # chosen to give the %.1f%% hits that the trace records", m.capacity, hits)
	}
	switch {
	case m.warm && m.solved:
		d.line("  start: warm  # keys were cached before the trace began")
	case m.solved:
		d.line("  start: cold  # nearly every key misses at first; remove it for the steady state")
	case !m.warm:
		d.line("  start: cold  # as a replay does; remove it for the steady state")
	}
	if s.peak > 30e3 {
		d.line("  threads: %.0f", min(256, math.Ceil(s.peak/30e3)))
	}
	var bytes float64
	for i := range j.keys {
		bytes += float64(j.keys[i].requests()) * float64(j.keys[i].playedSize())
	}
	if s.peak*bytes/float64(j.requests()) > 300e6 {
		d.line("  bandwidth: unlimited")
	}
	d.line("db:\n  connections: %.0f  # a guess, with room to spare", min(1e6, max(64, math.Ceil(s.peak/50))))
	if j.requests() > j.ops[trace.Read] {
		d.line("  row_locks: false  # or the hottest rows' writers might queue")
	}
}

// rateSteps returns a share of the rate over time. It returns nil for a rate that varies by no more than
// a tenth beyond chance, and for a scenario that is shorter than its trace.
func rateSteps(r results.FitRate, s span, share float64) (steps []string) {
	const most = 24
	width, varies, at, last := max(1, (len(r.Points)+most-1)/most), false, 0.0, ""
	for points := range slices.Chunk(r.Points, width) {
		level, length := stat.Mean(points, nil), float64(len(points))*r.Step
		varies = varies || math.Abs(level-s.mean) > s.mean/10+4*math.Sqrt(s.mean/length)
		if text := rate(share * level); at < s.length-0.001 && text != last {
			steps, last = append(steps, fmt.Sprintf("{at: %s, rate: %s}", duration(at), text)), text
		}
		at += length
	}
	if !varies || !s.whole {
		return nil
	}
	return steps
}

// mix counts a delete as an update: a service deletes an entry when its row changes.
func (c *census) mix(g group) string {
	const whole = 1_000_000
	writes := int64(math.Round(whole * g.writes / (g.reads + g.writes)))
	increments := writes * c.ops[trace.Increment] / max(1, c.requests()-c.ops[trace.Read])
	updates := writes - increments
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

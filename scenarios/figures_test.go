package scenarios_test

// This file is what the template of the findings calls to quote a figure.

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/report"
)

// finding is one run of a shipped scenario, with the flags that changed it.
type finding struct {
	*results.Results
	t     *testing.T
	flags []string
}

// figure is a metric of one strategy, with the interval that the results give it.
type figure struct {
	estimate results.Estimate
	unit     metric.Unit
	atLeast  bool // the end of the run cut it short
	t        *testing.T
	source   string
}

// Of finds a figure of the whole run, "for STREAM" or "on DATA". A narrower scope must be that of an expect,
// in its words, so that a reader who runs the command is shown the figure too.
func (f finding) Of(name, strategy string, scope ...string) figure {
	m, _ := metric.Lookup(name)
	words := strings.Join(scope, " ")
	found := figure{unit: m.Unit, t: f.t, source: strings.Join([]string{f.Command(), name, strategy, words}, " ")}
	s := f.Strategy(strategy)
	if s == nil {
		f.t.Fatalf("%s: no such strategy", found.source)
	}
	metrics := s.Metrics
	if stream, ok := strings.CutPrefix(words, "for "); ok {
		metrics = s.Streams[stream]
	} else if region, ok := strings.CutPrefix(words, "in "); ok {
		metrics = s.Regions[region]
	} else if words != "" {
		metrics = s.Data[strings.TrimPrefix(words, "on ")]
	}
	found.estimate = metrics.Get(name)
	found.atLeast = found.estimate.Ceilings != nil
	for _, j := range f.Expect {
		i := slices.IndexFunc(j.Figures, func(r results.Reading) bool { return r.Metric == name && r.Strategy == strategy })
		if metrics != nil || j.Scope != words || i < 0 {
			continue
		}
		r := j.Figures[i]
		found.estimate, found.atLeast = results.Estimate{Mean: r.Value, Low: r.Value, High: r.Value}, r.Ceiling != nil
		if r.Interval != nil {
			found.estimate.Low, found.estimate.High = r.Interval[0], r.Interval[1]
		}
	}
	if found.estimate.Mean.IsNull() {
		f.t.Fatalf("%s: no such figure", found.source)
	}
	return found
}

// Command writes the command that gives these results.
func (f finding) Command() string {
	words := []string{"cachedrill run", f.Name}
	for _, word := range f.flags {
		if strings.ContainsAny(word, " []{}") {
			word = "'" + word + "'"
		}
		words = append(words, word)
	}
	return "`" + strings.Join(words, " ") + "`"
}

// Times multiplies the figure.
func (f figure) Times(factor results.Number) figure {
	e := f.estimate
	f.estimate = results.Estimate{Mean: factor * e.Mean, Low: factor * e.Low, High: factor * e.High}
	return f
}

// In fails the test unless the figure lies between two bounds, which are those that the prose around it needs.
func (f figure) In(low, high results.Number) figure {
	if f.estimate.Mean < low || f.estimate.Mean > high {
		f.t.Errorf("%s is %v, but the page's words need %v to %v", f.source, f, low, high)
	}
	return f
}

// Over is In without an upper bound.
func (f figure) Over(low results.Number) figure { return f.In(low, results.Number(math.Inf(1))) }

// String writes the mean, and its interval too if that reaches over a quarter of the mean from it.
func (f figure) String() string {
	e := f.estimate
	text := report.Quantity(float64(e.Mean), f.unit)
	switch {
	case e.Mean == 0 && f.unit != metric.Ratio:
	case max(e.High-e.Mean, e.Mean-e.Low) > e.Mean/4:
		text += " " + report.Range(e, f.unit)
	}
	if f.atLeast {
		return "at least " + text
	}
	return text
}

func TestANoisyFigureIsQuotedWithItsInterval(t *testing.T) {
	for want, e := range map[string]results.Estimate{
		"0% (0–0.2%)": {High: 0.002},
		"10%":         {Mean: 0.1, Low: 0.08, High: 0.12},
		"10% (9–13%)": {Mean: 0.1, Low: 0.09, High: 0.13},
		"10% (7–11%)": {Mean: 0.1, Low: 0.07, High: 0.11},
	} {
		if got := (figure{estimate: e, unit: metric.Ratio}).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// In is Of for one region.
func (f finding) In(region, name, strategy string) figure { return f.Of(name, strategy, "in "+region) }

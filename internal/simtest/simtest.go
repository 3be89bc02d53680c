// Package simtest runs scenarios for tests, and gives their figures by name.
package simtest

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
)

// Outcome is one strategy's runs: one, unless the scenario gives `runs`. Its figures are their means.
type Outcome struct {
	Runs    []*measure.Result
	streams []string
	regions []string
}

// Parse reads a scenario that must be free of mistakes.
func Parse(t testing.TB, source string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("test.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// Run simulates a scenario, and returns each strategy's outcome by its name.
func Run(t testing.TB, source string) map[string]*Outcome {
	t.Helper()
	outcomes, err := Try(source)
	if err != nil {
		t.Fatal(err)
	}
	return outcomes
}

// Try is Run for a scenario that may be refused.
func Try(source string) (map[string]*Outcome, error) {
	s, err := scenario.Parse("test.yaml", []byte(source))
	if err != nil {
		return nil, err
	}
	if !givesRuns.MatchString(source) {
		s.Runs = 1
	}
	runs, err := study.Perform(context.Background(), study.Tasks(s), sim.Run, study.Options{})
	if err != nil {
		return nil, err
	}
	outcomes := map[string]*Outcome{}
	for i, strategy := range s.Strategies {
		outcomes[strategy.Name] = &Outcome{runs[i*s.Runs : (i+1)*s.Runs], s.StreamNames(), s.RegionNames()}
	}
	return outcomes, nil
}

var givesRuns = regexp.MustCompile(`\bruns:`)

// Get returns a metric of the whole run.
func (o *Outcome) Get(metric string) float64 { return o.mean(0, metric) }

// Stream returns a metric of one stream.
func (o *Outcome) Stream(name, metric string) float64 {
	stream := slices.Index(o.streams, name)
	if stream < 0 {
		panic(fmt.Sprintf("no stream %q", name))
	}
	return o.mean(1+stream, metric)
}

// Region returns the figures of one region, in a scenario with one kind of data.
func (o *Outcome) Region(name string) *Outcome {
	region := slices.Index(o.regions, name)
	if region < 0 {
		panic(fmt.Sprintf("no region %q", name))
	}
	own := &Outcome{}
	for _, run := range o.Runs {
		own.Runs = append(own.Runs, &measure.Result{Scopes: run.Scopes[1+len(o.streams)+region:]})
	}
	return own
}

func (o *Outcome) mean(scope int, metric string) (mean float64) {
	for _, run := range o.Runs {
		value, ok := run.Scopes[scope].Values[metric]
		if !ok {
			panic(fmt.Sprintf("no metric %q", metric))
		}
		mean += value
	}
	return mean / float64(len(o.Runs))
}

// Series returns a figure for each second.
func (o *Outcome) Series(name string) []float64 {
	means := make([]float64, len(o.Runs[0].Scopes[0].Series.Points[name]))
	for _, run := range o.Runs {
		for i, value := range run.Scopes[0].Series.Points[name] {
			means[i] += value / float64(len(o.Runs))
		}
	}
	return means
}

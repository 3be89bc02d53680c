// Package results is the saved form of a study: all that a report needs, and nothing that depends
// on the machine or the clock. Times are seconds, sizes bytes, ratios 0 to 1.
package results

import (
	"encoding/json"
	"slices"
	"strings"
)

// Format is the version of results.json.
const Format = 1

// Results is what one scenario gave.
type Results struct {
	Format      int             `json:"format"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Command     string          `json:"command"` // reproduces them
	Seeds       []uint64        `json:"seeds"`
	Duration    float64         `json:"duration"`
	Scenario    json.RawMessage `json:"scenario"` // with every default filled in
	Assumptions []Assumption    `json:"assumptions"`
	Streams     []Stream        `json:"streams"`
	Regions     []string        `json:"regions,omitempty"` // if there are several; the first has the database's primary
	Events      []Event         `json:"events"`
	Strategies  []Strategy      `json:"strategies"`
	Expect      []Judgement     `json:"expect"`
	Warnings    []string        `json:"warnings"`
	Required    []string        `json:"required,omitempty"` // the strategies that must meet the slo
	Origin

	Live        *Live         `json:"live,omitempty"`
	Observed    []Observation `json:"observed,omitempty"`
	Sweep       *Sweep        `json:"sweep,omitempty"`
	Sensitivity []Probe       `json:"sensitivity,omitzero"`
}

// Origin is what it takes, beside the command, to make results again.
type Origin struct {
	Version string `json:"version,omitempty"` // of cachedrill
	File    string `json:"file,omitempty"`    // the scenario's name in the command
	Source  string `json:"source,omitempty"`  // its settings as written, if the command varies them
}

// Assumption is one setting of the scenario.
type Assumption struct {
	Path  string `json:"path"`
	Value string `json:"value"`
	Given bool   `json:"given"` // otherwise it is a default
}

// Stream is a source of requests.
type Stream struct {
	Name    string `json:"name"`
	Hostile bool   `json:"hostile"` // it is left out of the overall ratios and latencies
}

// Event is a fault or an attack.
type Event struct {
	Name   string       `json:"name"`
	Attack bool         `json:"attack"`
	Spans  [][2]float64 `json:"spans"` // of the first strategy
}

// Metrics holds an estimate for each metric, by name.
type Metrics map[string]Estimate

// Get returns a metric's estimate, which has no data if the metric is not there.
func (m Metrics) Get(name string) Estimate {
	if e, ok := m[name]; ok {
		return e
	}
	return Estimate{Mean: Null, Low: Null, High: Null}
}

// Strategy is what one strategy gave over all seeds.
type Strategy struct {
	Name          string             `json:"name"`
	Pattern       string             `json:"pattern"`
	Defences      []string           `json:"defences"`
	MeetsSLO      *bool              `json:"meets_slo"` // nil without an slo
	Decided       *bool              `json:"decided"`   // false if that is too close to call; nil if nothing tells, as with one seed
	SLO           []Judgement        `json:"slo"`
	DBCapacity    Number             `json:"db_capacity"` // reads per second
	Metrics       Metrics            `json:"metrics"`
	Streams       map[string]Metrics `json:"streams"`
	Data          map[string]Metrics `json:"data,omitempty"`    // with several kinds
	Regions       map[string]Metrics `json:"regions,omitempty"` // with several regions
	Events        []Episode          `json:"events"`            // one for each of Results.Events
	VisibleWithin []Visibility       `json:"visible_within"`
	Nodes         []Node             `json:"nodes"`
	Series        Series             `json:"series"`
	StreamSeries  map[string]Series  `json:"stream_series,omitempty"` // with several streams
	RegionSeries  map[string]Series  `json:"region_series,omitempty"` // with several regions
	Explanation   *Explanation       `json:"explanation,omitempty"`   // if anything was stale or lost
	Verified      []Verification     `json:"verified,omitempty"`      // under each fault
	Advice        []Advice           `json:"advice,omitempty"`
}

// Episode is an event and its aftermath, until the next event begins.
type Episode struct {
	Name    string  `json:"name"`
	From    float64 `json:"from"`
	To      float64 `json:"to"`
	Metrics Metrics `json:"metrics"`
}

// Visibility is the share of writes after which nothing older could be served for over so many seconds.
type Visibility struct {
	Seconds float64 `json:"seconds"`
	Share   Number  `json:"share"`
}

// Node is the load of the busiest cache node, or of the next busiest and so on, as a mean over seeds.
type Node struct {
	Names           []string `json:"names"` // which node that was in each seed
	OpsPerSecond    Number   `json:"ops_per_second"`
	Utilization     Number   `json:"utilization"`
	UtilizationPeak Number   `json:"utilization_peak"`
}

// Judgement is how a condition fared.
type Judgement struct {
	That      string    `json:"that"`
	Scope     string    `json:"scope,omitempty"` // its stream, data, region and span, in words
	Holds     bool      `json:"holds"`
	Decided   *bool     `json:"decided"`           // as for a Strategy
	Skipped   bool      `json:"skipped,omitempty"` // it names a strategy that was not run
	SeedsHeld int       `json:"seeds_held"`
	Figures   []Reading `json:"figures"`
	Limit     *Number   `json:"limit,omitempty"` // if it compares one metric with a quantity
}

// Failed reports whether the condition was judged and does not hold.
func (j Judgement) Failed() bool { return !j.Holds && !j.Skipped }

// Words returns the condition with its scope.
func (j Judgement) Words() string { return strings.TrimSpace(j.That + " " + j.Scope) }

// Reading is a figure that a condition was judged on.
type Reading struct {
	Metric    string  `json:"metric"`
	Strategy  string  `json:"strategy"`
	Value     Number  `json:"value"`
	Ceiling   *Number `json:"ceiling,omitempty"` // if Value is only "at least"
	WorstSeed bool    `json:"worst_seed,omitempty"`
	// Interval is the range in which the figure may lie, if chance leaves it one.
	Interval *[2]Number `json:"interval,omitempty"`
	// Extreme says that the figure is only the worst that these seeds had, which more traffic could pass.
	Extreme bool `json:"extreme,omitempty"`
}

// Strategy returns the strategy of that name, or nil.
func (r *Results) Strategy(name string) *Strategy {
	if i := slices.IndexFunc(r.Strategies, func(s Strategy) bool { return s.Name == name }); i >= 0 {
		return &r.Strategies[i]
	}
	return nil
}

// Failed returns the expectations that do not hold.
func (r *Results) Failed() []Judgement {
	return slices.DeleteFunc(slices.Clone(r.Expect), func(j Judgement) bool { return !j.Failed() })
}

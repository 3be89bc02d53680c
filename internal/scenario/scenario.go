// Package scenario reads, checks and writes scenario files, and describes what they may hold.
package scenario

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/condition"
	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// Scenario is a checked scenario file. Every kind of data, stream and strategy has a name, and
// every stream names its data.
type Scenario struct {
	Name        string            `yaml:"name" doc:"the file's name unless given"`
	Description string            `yaml:"description" default:"''" doc:"shown in the report"`
	Seed        uint64            `yaml:"seed" default:"1" doc:"the same file and seed give the same results"`
	Runs        int               `yaml:"runs" default:"5" min:"1" max:"10000" doc:"seeds for each strategy; unless it is given, more are added until the answer is clear"`
	Duration    time.Duration     `yaml:"duration" default:"2m" min:"1s" doc:"the measured time; at counts from its start"`
	Warmup      time.Duration     `yaml:"warmup" default:"0s" doc:"simulated first, not measured"`
	Data        []workload.Data   `yaml:"data" default:"{}" doc:"one kind of row, or a list of named ones"`
	Workload    []workload.Stream `yaml:"workload" required:"true" doc:"a stream of requests, or a list of them"`
	Load        float64           `yaml:"load" default:"1" min:"0.000001" max:"1000000" doc:"multiplies every stream of real users: its rate, its clients or the speed of its trace"`
	System
	Regions    []Region       `yaml:"regions" doc:"places with their own instances, cache and database replica; the first has the primary"`
	Strategies []Strategy     `yaml:"-"`
	Faults     []faults.Fault `yaml:"faults" doc:"what breaks, and when"`
	SLO        []Condition    `yaml:"slo" doc:"conditions judged for each strategy; they give the report its verdict"`
	Expect     []Condition    `yaml:"expect" doc:"conditions across strategies; a failure sets the exit code"`
	Observed   []Observed     `yaml:"observed" doc:"what production shows today, to set beside the simulation"`
	Vary       []Axis         `yaml:"-"`

	// AddsSeeds says that the file leaves runs out, so that Runs is only the number to start with.
	AddsSeeds bool `yaml:"-"`
	// Skipped holds the expectations that Only left without their strategies.
	Skipped []Condition `yaml:"-"`

	given      places
	written    []pace   // for each stream, unless Load is 1
	onlyRegion []string // the name of the one region that the file lists, if it does
}

// Strategy is one of the designs that a scenario compares.
type Strategy struct {
	Name, Pattern string
	Specs         []assembly.Spec // one for each kind of data
	System        System          // with the database's knee and pool worked out; the first region's, if there are several
	Regions       []Region        // each with what the strategy runs on there

	path    string // in Scenario.given
	perData bool
	caches  []bool // for each kind of data
}

// Caches reports whether the strategy uses the cache for any kind of data.
func (s Strategy) Caches() bool { return slices.Contains(s.caches, true) }

// TTL returns the longest ttl that runs out among the strategy's patterns, or 0.
func (s Strategy) TTL() (longest time.Duration) {
	for data := range s.Specs {
		if ttl := s.TTLOf(data); ttl < units.Never {
			longest = max(longest, ttl)
		}
	}
	return longest
}

// TTLOf returns the ttl of a kind of data. It is 0 if that is not cached, and units.Never if its
// pattern has no ttl of the usual kind.
func (s Strategy) TTLOf(data int) time.Duration {
	if !s.caches[data] {
		return 0
	}
	common := s.Specs[data].Pattern.Options.(strategies.PatternOptions).CommonOptions()
	return cmp.Or(common.TTL, units.Never)
}

// Setting returns what a strategy is told about the service, but for the functions that only handlers call.
func Setting(all []workload.Data, index int, streams []workload.Stream, system System, regions []Region, injected []faults.Fault) strategies.Setting {
	data := all[index]
	var pages *strategies.Pages
	if data.Derived() {
		pages = &strategies.Pages{Members: data.Members(), ListsChange: workload.ListsChange(all, index, streams)}
		for kind, count := range workload.Reach(all, index) {
			if !all[kind].Derived() {
				pages.RowCount += count
			}
		}
	}
	return strategies.Setting{
		Pages: pages, Regions: len(regions), Lags: system.DB.Replicas > 0, Replicas: system.DB.Replicas > 0 || len(regions) > 1,
		Churns: slices.ContainsFunc(streams, func(s workload.Stream) bool { return s.Data == data.Name && s.Churns() }),
		Data:   index, Keys: int64(data.Keys), Instances: system.App.Instances, CacheNodes: system.Cache.Nodes, NewKeys: faults.ChangeKeys(injected),
		Batches: slices.ContainsFunc(streams, func(s workload.Stream) bool { return s.Data == data.Name && s.Batch > 1 }),
		Takes: slices.ContainsFunc(streams, func(s workload.Stream) bool {
			return (s.Data == data.Name || s.Data == "" && index == 0) && s.Takes()
		}),
	}
}

// StrategyNames returns the name of each strategy.
func (s *Scenario) StrategyNames() []string {
	return spell.Names(s.Strategies, func(s Strategy) string { return s.Name })
}

// StreamNames returns the name of each stream.
func (s *Scenario) StreamNames() []string {
	return spell.Names(s.Workload, func(s workload.Stream) string { return s.Name })
}

// DataNames returns the name of each kind of data.
func (s *Scenario) DataNames() []string {
	return spell.Names(s.Data, func(d workload.Data) string { return d.Name })
}

// Requests returns how many requests to expect in one run, warm-up included.
func (s *Scenario) Requests() float64 {
	total := 0.0
	for _, stream := range s.Workload {
		total += stream.Requests(s.Warmup, s.Duration)
	}
	return total
}

// Only returns the scenario with just the named strategies, in their order in the file.
func (s *Scenario) Only(names []string) (*Scenario, error) {
	all, kept := s.StrategyNames(), map[string]bool{"": true}
	for _, name := range names {
		i := spell.Index(all, name)
		if i < 0 {
			return nil, errors.New(spell.Unknown("strategy", name, all))
		}
		kept[all[i]] = true
	}
	only := *s
	only.Strategies = slices.DeleteFunc(slices.Clone(s.Strategies), func(s Strategy) bool { return !kept[s.Name] })
	only.Expect, only.Skipped = nil, slices.Clone(s.Skipped)
	for _, c := range s.Expect {
		if slices.ContainsFunc(c.Expr.Refs, func(r condition.Ref) bool { return !kept[r.Strategy] }) {
			only.Skipped = append(only.Skipped, c)
		} else {
			only.Expect = append(only.Expect, c)
		}
	}
	return &only, nil
}

// Package study runs a scenario's strategies over its seeds, and turns the runs into results.
package study

import (
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/sim"
)

// Seed returns the seed of a run. Those of neighbouring scenario seeds do not overlap, and any run
// can be repeated alone by giving its seed to the scenario.
func Seed(s *scenario.Scenario, run int) uint64 { return s.Seed + uint64(run)*1_000_000_000 }

// Config returns one run of one strategy. Its first scope is the whole run, and one for each stream follows.
func Config(s *scenario.Scenario, strategy, run int) sim.Config {
	return sim.Config{
		Seed: Seed(s, run), Warmup: s.Warmup, Duration: s.Duration,
		Data: s.Data, Streams: s.Workload, Faults: s.Faults,
		System: s.Strategies[strategy].System, Regions: s.Strategies[strategy].Regions, Strategy: s.Strategies[strategy].Specs,
		Scopes: layOut(s, strategy).scopes,
	}
}

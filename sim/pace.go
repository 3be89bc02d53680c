package sim

// This file finds the rates of the closed loops, which a warm start is planned with.

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/sim/app"
	"github.com/cachedrill/cachedrill/workload"
)

const (
	trialLength    = 2 * time.Second
	mostTrials     = 6
	trialTolerance = 0.05
)

// paceClients returns the streams with the latency that each closed loop meets, which sets the rate
// of a warm start's history. Latency and history depend on each other, so short trials go from a
// cold cache to warmer ones until the rates settle. From that side no trial overloads the database.
func paceClients(ctx context.Context, config Config) ([]workload.Stream, error) {
	streams, trial := slices.Clone(config.Streams), config.trial()
	trial.Warmup, trial.Duration, trial.System.Cache.Start = 0, trialLength, "cold"
	trial.Streams, trial.briefStart = nil, true
	trial.Faults = slices.DeleteFunc(slices.Clone(config.Faults), func(f faults.Fault) bool { return !f.Standing() || f.Recurs() })
	var loops []int // for each scope, its stream
	for i, s := range streams {
		if !s.Warms() {
			continue
		}
		if s.Clients > 0 {
			loops = append(loops, i)
			trial.Scopes = append(trial.Scopes, measure.Scope{Stream: len(trial.Streams), Data: measure.Every, To: trialLength})
		}
		s.For = cmp.Or(s.For, &config.Duration) // or a ramp would fit itself into the trial
		trial.Streams = append(trial.Streams, s)
	}
	for round, settled := 0, len(loops) == 0; round < mostTrials && !settled; round++ {
		result, err := simulate(ctx, trial)
		if err != nil {
			return nil, err
		}
		settled, trial.System.Cache.Start = true, "warm"
		for scope, i := range loops {
			before, tried := streams[i].PeakRate(), &trial.Streams[trial.Scopes[scope].Stream]
			if seconds := result.Scopes[scope].Values["latency_mean"]; !math.IsNaN(seconds) {
				latency := max(time.Duration(seconds*float64(time.Second)), app.ShortestCycle)
				streams[i], *tried = streams[i].AnsweredIn(latency), tried.AnsweredIn(latency)
			}
			settled = settled && math.Abs(streams[i].PeakRate()/before-1) < trialTolerance
		}
	}
	return streams, nil
}

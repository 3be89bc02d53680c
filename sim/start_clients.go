package sim

// This file starts the closed loops in their steady state.

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/workload"
)

// startClients finds each client part way through a pause. A long pause is the likelier to be under
// way, so pauses are laid end to end and looked at from random instants.
func (w *world) startClients() {
	for i, s := range w.streams {
		from, pause := s.from, 0.0
		if w.generator.HasPast(i) {
			from = -w.past
		}
		if s.Think != nil {
			pause = math.Floor(s.Think.Mean())
		}
		left, source := 0.0, w.source("clients of %s", s.Name)
		for range s.Clients {
			for left -= source.Exp() * pause; left < 0; {
				left += float64(w.generator.Think(i, &source))
			}
			w.clients = append(w.clients, client{i, w.nextOrder(), source.Fork()})
			w.askAt(uint32(len(w.clients)-1), from+1+time.Duration(left))
		}
	}
}

const (
	trialLength    = 2 * time.Second
	mostTrials     = 6
	trialTolerance = 0.05
)

// paceClients returns the streams with the latency that each closed loop meets, which sets the rate
// of a warm start's history. Latency and history depend on each other, so short trials go from a
// cold cache to warmer ones until the rates settle. From that side no trial overloads the database.
func paceClients(ctx context.Context, config Config) ([]workload.Stream, error) {
	streams, trial := slices.Clone(config.Streams), config
	trial.Warmup, trial.Duration, trial.System.Cache.Start = 0, trialLength, "cold"
	trial.Streams, trial.Scopes, trial.briefStart = nil, nil, true
	trial.Faults = slices.DeleteFunc(slices.Clone(config.Faults), func(f faults.Fault) bool { return !f.Standing() || f.Recurs() })
	trial.Progress, trial.Observe, trial.Restart, trial.Watch, trial.outside = nil, nil, nil, nil, nil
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
		plan, err := planStart(ctx, trial)
		if err != nil {
			return nil, err
		}
		result, err := simulate(ctx, trial, plan)
		if err != nil {
			return nil, err
		}
		settled, trial.System.Cache.Start = true, "warm"
		for scope, i := range loops {
			before, tried := streams[i].PeakRate(), &trial.Streams[trial.Scopes[scope].Stream]
			if seconds := result.Scopes[scope].Values["latency_mean"]; !math.IsNaN(seconds) {
				latency := max(time.Duration(seconds*float64(time.Second)), shortestCycle)
				streams[i], *tried = streams[i].AnsweredIn(latency), tried.AnsweredIn(latency)
			}
			settled = settled && math.Abs(streams[i].PeakRate()/before-1) < trialTolerance
		}
	}
	return streams, nil
}

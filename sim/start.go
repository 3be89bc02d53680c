package sim

// This file brings a system to the beginning of a run.

import (
	"context"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/sim/warm"
)

// start returns a system that has been through its warm start, if it has one, with all that is to come in the calendar.
func start(ctx context.Context, config Config) (*System, error) {
	if config.System.Cache.Start != "warm" {
		s, err := newSystem(ctx, config, config.Warmup)
		if err == nil {
			s.startEmpty()
		}
		return s, err
	}
	plan, err := planStart(ctx, config)
	for err == nil {
		var s *System
		if err = checkSize(plan, config); err != nil {
			break
		}
		if s, err = newSystem(ctx, config, plan.Simulated); err == nil && s.startWarm(plan) {
			return s, nil
		}
		if config.Restart != nil {
			config.Restart()
		}
	}
	return nil, err
}

// startEmpty begins a cold or a preloaded run.
func (s *System) startEmpty() {
	s.Generator, s.progress = s.Population.Generator(-s.past, s.config.Duration), byClock(s.config)
	s.startClock(-s.past)
	for _, r := range s.regions {
		r.ReserveFor(s.past + s.config.Duration)
		for _, k := range r.App.Kinds {
			r.App.SetUp(k)
		}
		if s.config.System.Cache.Start == "preloaded" {
			r.Preload()
		}
		for _, k := range r.App.Kinds {
			r.App.StartTimers(k, false)
		}
	}
	s.startTraffic(func(faults.Fault) bool { return true })
}

// startWarm reports whether the run may go on. If not, its plan has been made longer.
func (s *System) startWarm(plan *warm.Plan) bool {
	s.Generator, s.progress = s.Population.WarmGenerator(-s.past, s.config.Duration), byClock(s.config)
	end := -s.config.Warmup
	if p := &s.progress; s.config.Play == nil { // then nothing sets the warm-up apart, and time costs by its requests
		end, p.before = 0, s.past
		p.drawn, p.past, p.measured = drawnWork*plan.History.Requests+storedWork*plan.History.Entries, plan.Requests(), s.config.measuredRequests()
	}
	s.playHistory(plan)
	s.startTraffic(faults.Fault.Recurs)
	warnings, done := plan.Simulate(s.sites(), end)
	s.warnings = warnings
	return done
}

func (s *System) playHistory(plan *warm.Plan) {
	history, from := plan.Draw(s.sites())
	s.startClock(from)
	s.faults.startStanding(func(f faults.Fault) bool { return !f.Recurs() })
	plan.Replay(s.sites(), history, s.progress.history)
}

// startTraffic schedules all that goes with full traffic, and starts the chosen ones of the standing faults.
func (s *System) startTraffic(chosen func(faults.Fault) bool) {
	e, end := s.Engine, s.config.Duration
	s.sampled = e.Now
	e.Chore(engine.NextMultiple(e.Now, tickEvery), s.tick)
	firstSave := time.Duration(0)
	if faults.Summarise(s.config.Faults).Periods != nil {
		firstSave = e.Now // a node may crash before 0s
	}
	for _, r := range s.regions {
		r.Cache.CheckHealthUntil(end + faultyDrain)
		e.At(firstSave, func() { r.Cache.SaveUntil(end) })
	}
	s.DB.StartTraffic(end)
	s.faults.startStanding(chosen)
	// A fault at 0 comes after the first measured second has begun.
	e.At(max(e.Now, -1), s.faults.scheduleRest)
	s.Service.StartTraffic(s.Generator)
}

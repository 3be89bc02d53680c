package sim

import (
	"context"
	"testing"
	"time"
)

// BeImpatient makes the watchdog give up soon, for one test.
func BeImpatient(t *testing.T) {
	usual := stuckAfter
	stuckAfter = 2 * time.Second
	t.Cleanup(func() { stuckAfter = usual })
}

// AlwaysDrawing returns the run with the warm start that a large service would get.
func AlwaysDrawing(config Config) Config {
	config.alwaysDraw = true
	return config
}

// ReplayingAll returns the run with a history whose every request goes through the strategy.
func ReplayingAll(config Config) Config {
	config.replaysAll = true
	return config
}

// Started returns a system whose warm start has played its history, and nothing after that.
func Started(config Config) (*System, error) {
	config.rows, config.exact = config.population(), true
	plan, err := planStart(context.Background(), config)
	if err != nil {
		return nil, err
	}
	s, err := newSystem(context.Background(), config, plan.Simulated)
	if err == nil {
		s.playHistory(plan)
	}
	return s, err
}

// StartingBriefly returns the run with a short past, for a test that is not about the steady state.
func StartingBriefly(config Config) Config {
	config.briefStart = true
	return config
}

// Checksummed returns the run with a checksum of its events, by the reference path or with its short cuts.
func Checksummed(config Config, reference bool) Config {
	config.checksummed, config.reference = true, reference
	return config
}

// Remembered runs to the end of the measured time, and returns how many rows and writes the oracle then holds.
func Remembered(config Config) (int, error) {
	s, err := start(context.Background(), config)
	if err != nil {
		return 0, err
	}
	s.Service.PlayBefore(never)
	s.Engine.RunUntil(max(s.Engine.Now, config.Duration))
	return s.oracle.Tracked(), nil
}

package fit

// This file runs a service's scenario through the simulator, which knows the real eviction policies.

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
)

const (
	simulatedEntries = 100_000
	simulatedMisses  = 40_000
	fewMisses        = 1000
	longestWarmStart = 30e6 // requests of a warm start
)

// thinned returns a stated service with one key in so many, each read as often as before.
func (s service) thinned(by float64) service {
	s = s.clone()
	for i := range s.kinds {
		k := &s.kinds[i]
		top, keys := k.bands()[0], k.keys
		k.keys = max(1, math.Round(keys/by))
		// The new first rank stands for the old one that is as many times further down.
		step, newTop := keys/k.keys, k.bands()[0]
		k.reads *= top.Reads * math.Pow(step, -k.exponents[0]) / newTop.Reads * step / by
		if k.writes > 0 {
			k.writes *= top.Writes * math.Pow(step, -k.exponents[0]*k.writeSkew) / newTop.Writes * step / by
		}
	}
	s.capacity /= by
	return s
}

// simulate returns a service's figures under a load and a capacity. A large cache is simulated with a share of its
// keys, and theory gives the step from there to all. It reports false if the warm start would take too long even so.
func (e *evidence) simulate(ctx context.Context, s service, load, capacity float64) (p prediction, ran bool, err error) {
	s = s.stated()
	s.capacity = capacity
	whole := s.predict(load, capacity)
	by := whole.entries / simulatedEntries
	if e.server != nil && e.server.Memcached { // it needs some pages for each slab class
		by = min(by, whole.memory/(64<<20))
	}
	written := *e
	if by > 1.5 {
		if s = s.thinned(by); e.server != nil {
			written.server = new(*e.server)
			written.server.Nodes = 1
		}
	}
	part := s.predict(load, s.capacity)
	parsed, err := parse(written.scenario(s, true), scenario.Override{Path: "load", Value: number(load, 3)})
	if err != nil {
		return p, false, err
	}
	seconds := math.Ceil(min(simulatedMisses/max(part.misses, 1e-9), simulatedRequests/part.reads, 3600))
	parsed.Duration = time.Duration(seconds) * time.Second
	config := study.Config(parsed, 0, 0)
	config.Scopes, config.MostPast = []measure.Scope{{Stream: measure.Every, Data: measure.Every, To: config.Duration}}, longestWarmStart
	result, err := sim.Run(ctx, config)
	if errors.Is(err, sim.ErrTooLarge) || err == nil && result.Scopes[0].Values["reads"] == 0 {
		return whole, false, nil
	} else if err != nil {
		return p, false, err
	}
	v := result.Scopes[0].Values
	run := prediction{part.reads, (1 - v["hit_ratio"]) * part.reads, v["cache_entries_peak"], v["cache_bytes_peak"], v["evictions"] / seconds}
	// Where the run had few misses, their number is mostly chance, and theory says more.
	weight := part.misses * seconds / (part.misses*seconds + fewMisses)
	if run.misses = weight*run.misses + (1-weight)*part.misses; part.evictions > 0 {
		run.evictions = weight*run.evictions + (1-weight)*part.evictions
	}
	if e.server == nil { // the capacity may be in entries, and nothing measured the memory
		run.memory = part.memory
	}
	run.reads = whole.reads
	return run.times(whole, part), true, nil
}

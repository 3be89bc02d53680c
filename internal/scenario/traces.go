package scenario

import (
	"path/filepath"
	"reflect"
	"slices"

	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// loadTraces reads the streams' traces, which decide how many rows their data has.
func (r *reader) loadTraces(s *Scenario) {
	if r.traced != nil && slices.ContainsFunc(r.traced.Data, func(d workload.Data) bool { return d.Recorded() }) {
		s.Data, s.Workload = slices.Clone(r.traced.Data), slices.Clone(r.traced.Workload)
		return
	}
	for d := range s.Data {
		data, before := &s.Data[d], r.failures
		for i, stream := range s.Workload {
			path := join("workload", i)
			asks := stream.Data == "" && len(s.Data) == 1 || spell.Same(stream.Data, data.Name)
			if stream.Trace == nil || !asks || !r.valid(path, "data", "duration", "warmup") || stream.At != nil && *stream.At >= s.Duration {
				continue
			}
			if err := data.LoadTrace(stream, filepath.Dir(r.name), s.Warmup, s.Duration); err != nil {
				r.blame(path, err, "")
				r.invalid = append(r.invalid, path)
			}
		}
		if data.Recorded() && r.failures == before {
			r.fitToTraces(s, data, join("data", d))
		}
	}
}

func (r *reader) fitToTraces(s *Scenario, data *workload.Data, path string) {
	keys, sized := data.RankTraces(s.Workload)
	if r.given[join(path, "keys")] == nil {
		data.Keys = keys
	} else if data.Keys < keys {
		r.failAt(join(path, "keys"), "keys: the trace has %d; give at least as many, or leave this out", keys)
	}
	// The default may stand, since a scenario is printed with it.
	if sized == data.Keys && !reflect.DeepEqual(data.ValueSize, units.Constant[units.Bytes](1024)) {
		r.failAt(join(path, "value_size"), "value_size would have no effect: the trace gives every row its size")
	}
}

// StartsWithTrace reports whether a trace runs from the beginning. Nothing says what was cached before it.
func (s *Scenario) StartsWithTrace() bool {
	return slices.ContainsFunc(s.Workload, func(stream workload.Stream) bool {
		return stream.Trace != nil && (stream.At == nil || *stream.At == 0)
	})
}

// defaultStart makes such a scenario start cold, as a replay does, unless it says otherwise.
func (s *Scenario) defaultStart(cache *Cache, strategyPath string) {
	if s.source(strategyPath, "cache.start") == nil && s.StartsWithTrace() {
		cache.Start = "cold"
	}
}

func (r *reader) checkStart(s *Scenario, strategy Strategy) {
	if strategy.System.Cache.Start == "warm" && s.StartsWithTrace() {
		r.fail(s.source(strategy.path, "cache.start"), "a warm start needs the traffic from before the run, which a trace does not have; "+
			"write cache: {start: cold}, and a warmup for the first part of the trace to fill the cache in")
	}
}

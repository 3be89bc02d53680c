// Package sim is the simulated runtime. It builds a system from the parts in the packages below it, and
// runs a strategy on that system in virtual time.
package sim

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/strategies/builtin"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// Config is one run: one strategy under one seed. The scenario's reader has checked all of it.
type Config struct {
	Seed             uint64
	Warmup, Duration time.Duration
	Data             []workload.Data
	Streams          []workload.Stream
	Faults           []faults.Fault
	System           scenario.System   // with the database's knee and pool worked out
	Regions          []scenario.Region // nil if there is only one; System stands for the first one's
	Strategy         []assembly.Spec   // one for each kind of data
	Scopes           []measure.Scope

	// MostPast, if set, replaces the usual limit on the requests that a warm start may simulate.
	MostPast float64
	// Progress, if set, is called now and then with the share of the run that is done.
	Progress func(share float64)
	// Observe, if set, is told every step. It changes no figure.
	Observe func(history.Step)
	// Watch, if set, narrows what Observe is told, so that the rest of the run keeps its speed.
	Watch *history.Watch
	// Restart, if set, is called when the run begins again, as it does to simulate a longer past. What
	// Observe has been told is void.
	Restart func()
	// Play, if set, plays the warm-up and the measured time in place of the simulator, which has brought the
	// system to their beginning. A live run puts its real stores behind the parts here.
	Play func(*System) error

	alone      bool                 // only the first region is built, for a probe
	rows       *workload.Population // if set, the systems of the run share what it has drawn
	exact      bool                 // see app.Config
	briefStart bool                 // a warm start simulates the least, for a run that needs no steady state

	// For tests:
	reference   bool // no short cut is taken
	checksummed bool
	alwaysDraw  bool // see warm.Service, as for the next
	replaysAll  bool
}

// trial returns the run without all that watches it, for a look ahead.
func (c Config) trial() Config {
	c.Scopes, c.Progress, c.Observe, c.Watch, c.Restart, c.Play = nil, nil, nil, nil, nil, nil
	return c
}

// regions returns at least one.
func (c Config) regions() []scenario.Region {
	if c.Regions == nil {
		return []scenario.Region{{Share: new(units.Ratio(1)), System: c.System}}
	}
	regions := slices.Clone(c.Regions)
	if regions[0].System = c.System; c.alone {
		return regions[:1]
	}
	return regions
}

func (c Config) population() *workload.Population {
	if c.rows != nil {
		return c.rows.With(c.Streams)
	}
	return workload.NewPopulation(c.Data, c.Streams, c.Seed)
}

// keys returns how many rows each kind of data has at first.
func (c Config) keys() []uint64 {
	keys := make([]uint64, len(c.Data))
	for i, data := range c.Data {
		keys[i] = uint64(data.Keys)
	}
	return keys
}

// hasOwnPattern reports whether a pattern is the user's, which might store a page that it has not read.
func (c Config) hasOwnPattern() bool {
	return slices.ContainsFunc(c.Strategy, func(spec assembly.Spec) bool { return !builtin.Includes(spec.Pattern.Name) })
}

func (c Config) measuredRequests() (requests float64) {
	for _, s := range c.Streams {
		requests += s.Requests(0, c.Duration)
	}
	return requests
}

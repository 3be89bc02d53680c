// Package sim is the simulated runtime: it runs a strategy against modelled stores in virtual time.
package sim

import (
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/workload"
)

// Config is one run: one strategy under one seed. The scenario's reader has checked all of it.
type Config struct {
	Seed             uint64
	Warmup, Duration time.Duration
	Data             []workload.Data
	Streams          []workload.Stream
	Faults           []faults.Fault
	System           scenario.System   // with DB.Connections worked out from DB.Capacity
	Strategy         []strategies.Spec // one for each kind of data
	Scopes           []measure.Scope

	// MostPast, if set, replaces the usual limit on the requests that a warm start may simulate.
	MostPast float64
	// Progress, if set, is called now and then with the share of the run that is done.
	Progress func(share float64)
	// Observe, if set, is told every step. It changes no figure.
	Observe func(history.Step)
	// Restart, if set, is called when a warm start begins again with a longer past. What Observe has been told is void.
	Restart func()
	// Watch, if set, narrows what Observe is told, so that the rest of the run keeps its speed.
	Watch *history.Watch

	outside        Outside // the real stores of a live run
	remember       bool    // the truth forgets nothing, so that tests can see that forgetting changes nothing
	briefStart     bool    // a warm start simulates the least, for a run that needs no steady state
	reference      bool    // no short cut is taken
	checksummed    bool
	countsRequests bool // the strategy asks how many requests an instance holds
	alwaysDraw     bool // see warm.Service
}

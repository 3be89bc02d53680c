// Package cachedrill compares cache strategies under traffic, attacks and faults.
//
// Register one's own patterns and defences with package strategies. Then call Main for the whole
// command line with them in it, or Run from a Go test.
package cachedrill

import (
	"context"
	"os"
	"runtime/debug"

	"github.com/cachedrill/cachedrill/internal/cli"
	"github.com/cachedrill/cachedrill/internal/results"
)

// The results of Run. They have the shape of results.json.
type (
	Results    = results.Results
	Strategy   = results.Strategy
	Metrics    = results.Metrics
	Estimate   = results.Estimate
	Number     = results.Number
	Judgement  = results.Judgement
	Reading    = results.Reading
	Series     = results.Series
	Episode    = results.Episode
	Event      = results.Event
	Stream     = results.Stream
	Node       = results.Node
	Visibility = results.Visibility
	Assumption = results.Assumption
	Standing   = results.Standing
)

// What the Standing method of a Strategy or a Judgement returns.
const (
	Met      = results.Met
	Missed   = results.Missed
	TooClose = results.TooClose
)

// ballast keeps a small heap from being collected all the time. Nothing touches it, so it takes no memory.
var ballast []byte //nolint:unused // the collector counts it

// Main runs the command line, and exits.
func Main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25) // the large tables hold no pointers, so collecting often costs little
		ballast = make([]byte, 32<<20)
	}
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}

// Run simulates a scenario, given as a file or a shipped name, and writes nothing. Each setting is
// PATH=VALUE, as for --set. A failed expectation is not an error: see Results.Failed.
func Run(ctx context.Context, scenario string, settings ...string) (*Results, error) {
	return cli.Simulate(ctx, scenario, settings)
}

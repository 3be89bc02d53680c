// Package assembly is the runtimes' side of package strategies: it builds a strategy from its parts,
// and describes the result.
package assembly

import (
	"github.com/cachedrill/cachedrill/internal/assembly/declared"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/strategies"
	_ "github.com/cachedrill/cachedrill/strategies/builtin" // registers the built-in parts
)

// These are documented in package declared.
type (
	Use      = declared.Use[strategies.Options]
	Plan     = declared.Plan[strategies.Steps, strategies.StoreSpec, strategies.JobFunc]
	JobSpec  = declared.JobSpec[strategies.JobFunc]
	Trigger  = declared.Trigger
	Occasion = declared.Occasion
	MixError = declared.MixError
)

// The occasions of a Trigger.
const (
	OnTimer    = declared.OnTimer
	OnChange   = declared.OnChange
	OnSetUp    = declared.OnSetUp
	OnRestart  = declared.OnRestart
	OnShutdown = declared.OnShutdown

	OnReplicated = declared.OnReplicated
)

// Spec is a strategy as a scenario states it.
type Spec struct {
	Pattern  Use
	Defences []Use
}

var build = declared.Build.(func(Use, []Use, strategies.Setting) (*Plan, error))

// Build assembles a strategy. Its error joins a MixError for each part that does not fit.
func Build(spec Spec, setting strategies.Setting) (*Plan, error) {
	return build(spec.Pattern, spec.Defences, setting)
}

// NewEnv returns the Env whose calls go to a replay log.
func NewEnv(log *replaylog.Log) strategies.Env { return strategies.Env(log.Handle()) }

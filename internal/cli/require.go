package cli

// This file is the gate of `run --require`.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/spell"
)

// required returns the scenario's own spelling of the strategies that must meet its slo.
func required(s *scenario.Scenario, given []string) (names []string, err error) {
	if len(given) > 0 && len(s.SLO) == 0 {
		return nil, badInput(errors.New("--require needs an slo to judge by, such as slo: [stale_ratio < 1%]"))
	}
	all := s.StrategyNames()
	for _, name := range splitNames(given, all) {
		i := spell.Index(all, name)
		if i < 0 {
			return nil, badInput(errors.New("--require: " + spell.Unknown("strategy", name, all)))
		}
		if !slices.Contains(names, all[i]) {
			names = append(names, all[i])
		}
	}
	return names, nil
}

// splitNames splits lists such as a,b. A known name with a comma in it stays whole.
func splitNames(given, known []string) (names []string) {
	for _, name := range given {
		if spell.Index(known, name) >= 0 {
			names = append(names, name)
		} else {
			names = append(names, strings.Split(name, ",")...)
		}
	}
	return names
}

func failedRequirements(r *results.Results) error {
	var failures []string
	for _, t := range r.Trials() {
		unmet := results.Those(t.SLO, t.Standing())
		if !t.Required || t.Standing() == results.Met || len(unmet) == 0 {
			continue
		}
		verb := "misses"
		if t.Standing() == results.TooClose {
			verb = "is too close to call on"
		}
		failures = append(failures, fmt.Sprintf("%q is required to meet the SLO, and %s %#q", t.Label, verb, unmet[0].Words()))
	}
	if failures == nil {
		return nil
	}
	return exitError{errors.New(strings.Join(failures, "\n")), exitFinding}
}

package study

// This file finds strategies that meet an SLO by doing harm that it sets no limit on, such as failing requests.

import (
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/condition"
	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
)

// errorMetrics lists the metrics with which an slo says how many errors it allows.
var errorMetrics = []string{"error_ratio", "error_ratio_peak", "read_error_ratio", "unavailable_time"}

// Harms lists the metrics of errors and other harms that are above 0, and on which the SLO sets no limit.
func Harms(slo []scenario.Condition, metrics results.Metrics) []string {
	found := []string{}
	for _, name := range append([]string{"error_ratio"}, metric.Harms...) {
		allowing := []string{name, "good_ratio"}
		switch name {
		case "error_ratio":
			allowing = append(allowing, errorMetrics...)
		case "lost_writes", "oversold": // the requests themselves were answered well
			allowing = allowing[:1]
		}
		named := slices.ContainsFunc(slo, func(c scenario.Condition) bool {
			return slices.ContainsFunc(c.Expr.Refs, func(ref condition.Ref) bool { return slices.Contains(allowing, ref.Metric) })
		})
		if !named && metrics.Get(name).Mean > 0 {
			found = append(found, name)
		}
	}
	return found
}

// HarmWarnings warns of a strategy that meets the slo and has such harms.
func HarmWarnings(slo []scenario.Condition, standing results.Standing, metrics results.Metrics) []string {
	harms := Harms(slo, metrics)
	if standing != results.Met || len(harms) == 0 {
		return nil
	}
	return []string{"The SLO is met, but it sets no limit on " + strings.Join(harms, " or ") + ", which the runs show above 0."}
}

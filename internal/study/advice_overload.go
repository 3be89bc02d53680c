package study

// This file finds what overloaded a strategy, and proposes changes for runs to try.

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/units"
)

const (
	fewErrors   = 0.001 // the share of errors that an overload must pass to count without an slo
	dropWaiting = "db: {drop_abandoned: true}"
)

var (
	forLostEntries = []string{"single_flight: true", "local: true", "prewarm: true"}
	// overloadFixes are the changes that suit each kind of attack or fault, the smallest first.
	overloadFixes = map[string][]string{
		"penetration": {"null_cache: true", "bloom: true"},
		"hot-key":     {"local: true", "single_flight: true", "hot_keys: true"},
		"stampede":    {"single_flight: true", "mutex: true", "stale_while_revalidate: true"},
		"scan":        {"shed: true", "bulkhead: true"},
		"big-key":     {"compress: true", "local: true", "chunk: true"},
		"write-storm": {"single_flight: true", "pattern: write-behind"},
		"flash-sale":  {"pattern: stock-in-cache"},
		"db-slow":     {"single_flight: true", "stale_while_revalidate: true"},
		"mass-expiry": {"single_flight: true", "stale_while_revalidate: true"},
		"cache-flush": forLostEntries, "cache-crash": forLostEntries, "cache-partition": forLostEntries,
		"cache-resize": forLostEntries, "cache-slow": forLostEntries, "app-restart": forLostEntries,
	}
)

// overloads returns a problem for each fault or attack in which a server became saturated and users suffered.
func overloads(s *scenario.Scenario, r *results.Results, strategy int) (problems []*problem) {
	measured := r.Strategies[strategy]
	if measured.Standing() == results.Met {
		return nil
	}
	busy := func(from, to float64) bool {
		for i, share := range measured.Series.Points["db_utilization"] {
			if at := float64(i) * measured.Series.Step; share > saturated && at+measured.Series.Step > from && at < to {
				return true
			}
		}
		return false
	}
	add := func(cause, kind string, database bool, scope func(results.Strategy) results.Metrics) {
		if database || scope(measured).Get("hottest_node_utilization").Mean > saturated || strings.HasSuffix(kind, "-key") && nodePeaked(measured) {
			problems = append(problems, overload(s, measured, strategy, cause, kind, scope)...)
		}
	}
	first := r.Duration
	for i, e := range measured.Events {
		// An overload that was there before the event is not the event's.
		began := busy(e.From, e.To) && (e.From < measured.Series.Step || !busy(e.From-measured.Series.Step, e.From-measured.Series.Step+1e-9))
		add(e.Name, eventKind(s, i), began, func(s results.Strategy) results.Metrics { return s.Events[i].Metrics })
		first = min(first, e.From)
	}
	if len(problems) == 0 && first > 0 {
		add(results.UsualTraffic, "", busy(0, math.Floor(first)), func(s results.Strategy) results.Metrics { return s.Metrics })
	}
	return problems
}

func nodePeaked(s results.Strategy) bool {
	return len(s.Nodes) > 0 && s.Nodes[0].UtilizationPeak > saturated
}

// eventKind returns the kind of the fault or attack at an index of events(s).
func eventKind(s *scenario.Scenario, index int) string {
	var kinds []string
	for _, fault := range s.Faults {
		kinds = append(kinds, fault.Kind)
	}
	for _, stream := range s.Workload {
		if stream.Attack != "" {
			kinds = append(kinds, stream.Attack)
		}
	}
	return kinds[index]
}

// overload returns the problem of one cause, unless no user suffered from it.
func overload(s *scenario.Scenario, measured results.Strategy, strategy int, cause, kind string, scope func(results.Strategy) results.Metrics) []*problem {
	p := &problem{Advice: results.Advice{Harm: results.Overload, Cause: cause, Outcome: results.NoneHelps}, strategy: strategy, name: measured.Name, kinds: allKinds(s), scope: scope}
	for ; p.run < s.Runs; p.run++ {
		if p.target = harmedMetric(measured.SLO, scope(measured), p.run); p.target != "" {
			break
		}
	}
	if p.target == "" {
		return nil
	}
	p.removed = func(trial results.Metrics) bool { return harmedMetric(measured.SLO, trial, 0) == "" }
	own := s.Strategies[strategy]
	if !own.Caches() {
		p.propose(s, "pattern: cache-aside")
	}
	if m := scope(measured); kind == "" && m.Get("db_writes").Mean > m.Get("db_reads").Mean {
		p.propose(s, "pattern: write-behind", "buffer: queue")
	}
	for _, setting := range overloadFixes[kind] {
		p.propose(s, setting)
	}
	if overloadFixes[kind] == nil {
		p.propose(s, "local: true")
		p.propose(s, "single_flight: true")
	}
	p.propose(s, dropWaiting)
	for _, times := range []int{2, 4} {
		db := own.System.DB
		if capacity := float64(times) * db.Knee * float64(time.Second) / db.Read.Mean(); !db.Unlimited() {
			p.propose(s, fmt.Sprintf("db: {capacity: %s, connections: %d}", units.Rate(math.Round(capacity)), times*db.Connections))
		}
	}
	return []*problem{p}
}

// harmedMetric returns the name of a metric that shows harm to users in a run: errors, or a latency or load above
// the SLO's limit. It returns "" if there is none.
func harmedMetric(slo []results.Judgement, metrics results.Metrics, run int) string {
	if inRun(metrics, "error_ratio", run) > fewErrors {
		return "error_ratio"
	}
	for _, j := range results.Those(slo, results.Missed) {
		if j.Limit == nil || len(j.Figures) != 1 || j.Scope != "" {
			continue
		}
		m, _ := metric.Lookup(j.Figures[0].Metric)
		ofLoad := slices.ContainsFunc([]string{"latency", "error", "unavailable", "db_qps_peak"}, func(part string) bool { return strings.Contains(m.Name, part) })
		if ofLoad && m.Better == metric.Lower && inRun(metrics, m.Name, run) > *j.Limit {
			return m.Name
		}
	}
	return ""
}

func systemWords(settings []string) (words []string) {
	for _, setting := range settings {
		if setting == dropWaiting {
			words = append(words, "Cancel a waiting query when its caller has left, so that the database works only for those who still wait.")
		} else {
			words = append(words, "Get a larger database: no change to the cache that was tried is enough.")
		}
	}
	return words
}

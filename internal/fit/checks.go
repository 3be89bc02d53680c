package fit

// This file decides whether a fitted scenario, run through the simulator, behaves like its trace.

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/workload/trace"
)

// The scenario may be so far from the trace, besides the noise between its seeds.
const (
	queriesWithin = 0.1 // of the trace's
	// Stale ratios may differ by a third of the larger, within these limits.
	staleFloor, staleCeiling = 0.001, 0.03
)

func (j *job) check(ctx context.Context, m model) ([]results.FitCheck, error) {
	cold := m
	cold.warm, cold.oneTTL = false, true // as a trace does
	inTrace, fitted, err := j.sideBySide(ctx, cold)
	if err != nil {
		return nil, err
	}
	condition := "as written"
	if m.warm {
		condition = "from an empty cache"
	} else if m.ownTTLs() {
		condition = "with one TTL for all"
	}
	checks := []results.FitCheck{hitCheck(condition, inTrace, fitted), j.queryCheck(condition, inTrace, fitted)}
	if j.requests() > j.ops[trace.Read] {
		checks = append(checks, staleCheck(condition, inTrace, fitted))
		// A strategy that invalidates hides where the writes fall. One that does not shows it.
		cold.pattern = "ttl-only"
		inTrace, fitted, err := j.sideBySide(ctx, cold)
		if err != nil {
			return nil, err
		}
		checks = append(checks, staleCheck("under ttl-only", inTrace, fitted))
	}
	switch {
	case m.solved:
		if m.warm || m.ownTTLs() {
			fitted, err = j.run(ctx, m)
		}
		const condition = "as written, against what was recorded"
		recorded := j.recordedFor(m).figures()
		checks = append(checks, hitCheck(condition, recorded, fitted), j.queryCheck(condition, recorded, fitted))
		if other := j.recordedFor(m); float64(other.mayBeFills) > results.CloseHitRatio*float64(other.reads) {
			other.fills += other.mayBeFills
			checks = append(checks, hitCheck("as written, if the unclear stores were refills", other.figures(), fitted))
		}
	case m.warm:
		m.ttl = 0 // a replay expires nothing
		fitted, err = j.run(ctx, m)
		replayed := figures{hitRatio: float64(j.stack.Hits(m.capacity)) / float64(j.Trace.Reads)}
		checks = append(checks, hitCheck("once warm, against a replay", replayed, fitted))
	}
	return checks, err
}

// seeds is 1 for a trace without writes: only stale reads vary much from seed to seed.
func (j *job) seeds() int {
	if j.requests() == j.ops[trace.Read] && len(j.start) >= warmRequests {
		return 1
	}
	return scenarioRuns
}

func (j *job) sideBySide(ctx context.Context, m model) (inTrace figures, fitted []figures, err error) {
	configs, err := j.configs(m, len(j.start), j.seeds())
	if err != nil {
		return inTrace, nil, err
	}
	played, err := j.withTrace(configs[0])
	if err != nil {
		return inTrace, nil, err
	}
	runs, err := simulate(ctx, append(configs, played))
	return runs[len(configs)], runs[:len(configs)], err
}

func (j *job) run(ctx context.Context, m model) ([]figures, error) {
	configs, err := j.configs(m, len(j.start), 1)
	if err != nil {
		return nil, err
	}
	return simulate(ctx, configs)
}

// compare returns a check that is yet to be judged, and the standard deviation of the scenario's seeds.
func compare(metric, condition string, inTrace figures, fitted []figures, figure func(figures) float64) (check results.FitCheck, spread float64) {
	runs := make([]results.Number, len(fitted))
	for i, run := range fitted {
		runs[i] = results.Number(figure(run))
	}
	if values := results.WithData(runs); len(values) > 1 {
		spread = stat.StdDev(values, nil)
	}
	return results.FitCheck{Metric: metric, Condition: condition, Trace: results.Number(figure(inTrace)), Fitted: results.Mean(runs)}, spread
}

func within(check results.FitCheck, allowed float64) results.FitCheck {
	check.Close = math.Abs(float64(check.Trace-check.Fitted)) <= allowed
	return check
}

func hitCheck(condition string, inTrace figures, fitted []figures) results.FitCheck {
	check, _ := compare("hit ratio", condition, inTrace, fitted, func(f figures) float64 { return f.hitRatio })
	return within(check, results.CloseHitRatio)
}

func (j *job) queryCheck(condition string, inTrace figures, fitted []figures) results.FitCheck {
	check, _ := compare("database queries per request", condition, inTrace, fitted, func(f figures) float64 { return f.queries })
	counting := math.Sqrt(inTrace.queries / float64(len(j.start))) // Poisson's error, which matters where queries are few
	return within(check, max(queriesWithin*inTrace.queries, 3*counting))
}

// staleCheck allows for the seeds' spread, since the trace is one draw too: a single write to a hot key can decide it.
func staleCheck(condition string, inTrace figures, fitted []figures) results.FitCheck {
	check, spread := compare("stale ratio", condition, inTrace, fitted, func(f figures) float64 { return f.staleRatio })
	larger := float64(max(check.Trace, check.Fitted))
	return within(check, max(min(max(larger/3, staleFloor), staleCeiling), 3*spread))
}

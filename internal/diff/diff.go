// Package diff tells what changed between two saved results, beyond the noise.
package diff

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cachedrill/cachedrill/internal/condition"
	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

// falseAlarms is the chance that two runs of one scenario show any move. Student's test is only
// approximate for skewed figures, so this aims well below the 5% that users are promised. The main
// metrics share half of it, and all the others the other half (a weighted Bonferroni correction).
const falseAlarms = 0.02

// leastMove is the share by which a figure must move. The same seeds can make far less certain.
const leastMove = 0.001

// Compare returns what differs. It needs two seeds on each side to tell a move from noise.
func Compare(before, after *results.Results) (*results.Diff, error) {
	if min(len(before.Seeds), len(after.Seeds)) < 2 {
		return nil, errors.New("with one seed no move can be told from noise; run both scenarios with runs: 2 or more")
	}
	d := &results.Diff{Settings: settings(before, after), Added: missingFrom(before, after), Removed: missingFrom(after, before), Moves: []results.Shift{}}
	for _, name := range slices.Concat(d.Added, d.Removed) {
		d.Settings = slices.DeleteFunc(d.Settings, func(c results.SettingChange) bool {
			return strings.HasPrefix(c.Path, "strategies."+name+".") && (c.Old == "" || c.New == "")
		})
	}
	common := len(after.Strategies) - len(d.Added)
	if common == 0 {
		return nil, errors.New("the two results have no strategy's name in common")
	}
	c := comparison{paired: slices.Equal(before.Seeds, after.Seeds), stretch: after.Duration / before.Duration}
	for _, s := range after.Strategies {
		old := before.Strategy(s.Name)
		if old == nil {
			continue
		}
		if shift, moved := sloShift(before, after, old, &s); moved {
			d.Moves = append(d.Moves, shift)
		}
		c.oneRequest = 1 / max(1, float64(old.Metrics.Get("user_requests").Mean))
		for _, m := range metric.All {
			peers := len(metric.All) - len(metric.Main)
			if slices.Contains(metric.Main, m.Name) {
				peers = len(metric.Main)
			}
			d.Comparisons++
			from, to := old.Metrics.Get(m.Name), s.Metrics.Get(m.Name)
			from, to = atCeilings(from, to)
			if way := c.direction(m, from.Runs, to.Runs, falseAlarms/2/float64(peers*common)); way != 0 {
				move := results.Move{Strategy: s.Name, Metric: m.Name, From: from.Mean, To: to.Mean}
				d.Moves = append(d.Moves, results.Shift{Move: move, Worse: way*m.Better < 0, Better: way*m.Better > 0})
			}
		}
	}
	d.Regression = slices.ContainsFunc(d.Moves, func(s results.Shift) bool { return s.Worse })
	return d, nil
}

// atCeilings takes a window that was open at the end of every run at the length it would reach, since
// what was seen of it only tells how long the run was. An endless one has no such length.
func atCeilings(from, to results.Estimate) (_, _ results.Estimate) {
	seen := slices.Concat(from.Runs, to.Runs)
	for i, most := range slices.Concat(from.Most(), to.Most()) {
		if !(most > seen[i]) || math.IsInf(float64(most), 1) {
			return from, to
		}
	}
	return results.Estimate{Mean: results.Mean(from.Most()), Runs: from.Most()}, results.Estimate{Mean: results.Mean(to.Most()), Runs: to.Most()}
}

func missingFrom(these, all *results.Results) []string {
	names := []string{}
	for _, s := range all.Strategies {
		if these.Strategy(s.Name) == nil {
			names = append(names, s.Name)
		}
	}
	return names
}

// sloShift reports a strategy that met the same slo in every seed and now misses a condition in every seed, or the reverse.
func sloShift(before, after *results.Results, old, s *results.Strategy) (results.Shift, bool) {
	always := func(slo []results.Judgement, seeds int) bool {
		return len(slo) > 0 && !slices.ContainsFunc(slo, func(j results.Judgement) bool { return j.SeedsHeld < seeds })
	}
	never := func(slo []results.Judgement) bool {
		return slices.ContainsFunc(slo, func(j results.Judgement) bool { return j.SeedsHeld == 0 })
	}
	shift := results.Shift{Move: results.Move{Strategy: s.Name, Metric: condition.MeetsSLO}}
	if slices.EqualFunc(old.SLO, s.SLO, func(a, b results.Judgement) bool { return a.That == b.That && a.Scope == b.Scope }) {
		if shift.Worse = always(old.SLO, len(before.Seeds)) && never(s.SLO); shift.Worse {
			shift.From = 1
		}
		if shift.Better = never(old.SLO) && always(s.SLO, len(after.Seeds)); shift.Better {
			shift.To = 1
		}
	}
	return shift, shift.Worse || shift.Better
}

type comparison struct {
	paired  bool    // both sides had the same seeds
	stretch float64 // the new duration over the old

	oneRequest float64 // the step by which a ratio moves
}

// direction returns which way a metric moved, or Neutral if chance explains it more often than alpha.
func (c comparison) direction(m metric.Metric, from, to []results.Number, alpha float64) metric.Direction {
	a, b := results.WithData(from), results.WithData(to)
	if m.Name == "recovery_time" && len(a)+len(b) > 0 {
		switch {
		case len(a) == len(from) && len(b) == 0:
			return metric.Higher
		case len(a) == 0 && len(b) == len(to):
			return metric.Lower
		}
	}
	if len(a) < 2 || len(b) < 2 {
		return metric.Neutral
	}
	leastVariance := c.rounding(m, slices.Concat(a, b))
	if m.Unit == metric.Count && !strings.HasSuffix(m.Name, "_peak") && !strings.HasSuffix(m.Name, "_at_end") {
		for i := range a {
			a[i] *= c.stretch
		}
	}
	move := stat.Mean(b, nil) - stat.Mean(a, nil)
	if math.Abs(move) <= leastMove*math.Abs(stat.Mean(a, nil)) || c.chance(a, b, leastVariance, len(a) == len(from) && len(b) == len(to)) > alpha {
		return metric.Neutral
	}
	return metric.Direction(math.Copysign(1, move))
}

// rounding returns the variance that a figure has by moving in steps. A few seeds can tie by chance,
// which is no proof that it never varies.
func (c comparison) rounding(m metric.Metric, values []float64) float64 {
	step := 0.0
	switch {
	case m.Unit == metric.Ratio:
		step = c.oneRequest
	case !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) }):
		step = max(1, 0.02*slices.Min(values)) // a size moves by whole entries
	}
	return step * step / 12
}

// chance is the p-value of Student's test. With the same seeds the paired test is tried too, and paid for:
// it sees small moves, but has half the degrees of freedom.
func (c comparison) chance(a, b []float64, leastVariance float64, complete bool) float64 {
	tail := func(t, freedom float64) float64 {
		if math.IsInf(t, 0) {
			return 0
		}
		return 2 * distuv.StudentsT{Sigma: 1, Nu: freedom}.CDF(-math.Abs(t))
	}
	n, m := float64(len(a)), float64(len(b))
	move := stat.Mean(b, nil) - stat.Mean(a, nil)
	pooled := max(leastVariance, ((n-1)*stat.Variance(a, nil)+(m-1)*stat.Variance(b, nil))/(n+m-2))
	p := tail(move/math.Sqrt(pooled*(1/n+1/m)), n+m-2)
	if !c.paired || !complete {
		return p
	}
	differences := make([]float64, len(a))
	for i := range a {
		differences[i] = b[i] - a[i]
	}
	return 2 * min(p, tail(move/math.Sqrt(max(leastVariance, stat.Variance(differences, nil))/n), n-1))
}

func settings(before, after *results.Results) []results.SettingChange {
	changes, at := []results.SettingChange{}, map[string]int{}
	for _, a := range withConditions(before) {
		at[a.Path], changes = len(changes), append(changes, results.SettingChange{Path: a.Path, Old: a.Value})
	}
	for _, a := range withConditions(after) {
		if i, known := at[a.Path]; known {
			changes[i].New = a.Value
		} else {
			changes = append(changes, results.SettingChange{Path: a.Path, New: a.Value})
		}
	}
	return slices.DeleteFunc(changes, func(c results.SettingChange) bool { return c.Old == c.New })
}

func withConditions(r *results.Results) []results.Assumption {
	var lists struct{ SLO, Expect []any }
	_ = json.Unmarshal(r.Scenario, &lists) // a scenario without them has none
	all := slices.Clone(r.Assumptions)
	for i, list := range [][]any{lists.SLO, lists.Expect} {
		if len(list) > 0 {
			var text strings.Builder
			encoder := json.NewEncoder(&text)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(list) // it came from JSON
			all = append(all, results.Assumption{Path: []string{"slo", "expect"}[i], Value: strings.TrimSpace(text.String())})
		}
	}
	return all
}

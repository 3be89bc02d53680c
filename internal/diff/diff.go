// Package diff tells what changed between two saved results, beyond the noise.
package diff

import (
	"errors"
	"math"
	"slices"
	"strings"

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
	shared := min(len(before.Seeds), len(after.Seeds)) // a side that added seeds began with the same ones
	c := comparison{paired: slices.Equal(before.Seeds[:shared], after.Seeds[:shared]), stretch: after.Duration / before.Duration}
	for _, s := range after.Strategies {
		old := before.Strategy(s.Name)
		if old == nil {
			continue
		}
		if shift, moved := sloShift(before, after, old, &s); moved {
			d.Moves = append(d.Moves, shift)
		}
		for _, name := range metric.Main {
			from, to := atCeilings(old.Metrics.Get(name), s.Metrics.Get(name))
			d.Main = append(d.Main, results.Move{Strategy: s.Name, Metric: name, From: from.Mean, To: to.Mean})
		}
		c.oneRequest = 1 / max(1, float64(old.Metrics.Get("user_requests").Mean))
		for _, m := range metric.All {
			peers := len(metric.All) - len(metric.Main)
			if slices.Contains(metric.Main, m.Name) {
				peers = len(metric.Main)
			}
			d.Comparisons++
			from, to := old.Metrics.Get(m.Name), s.Metrics.Get(m.Name)
			if withinTheFewer(from, to) {
				continue
			}
			from, to = atCeilings(from, to)
			if way := c.direction(m, from.Runs, to.Runs, falseAlarms/2/float64(peers*common)); way != 0 {
				move := results.Move{Strategy: s.Name, Metric: m.Name, From: from.Mean, To: to.Mean}
				better := way*m.Better > 0 && !s.Metrics.RefusesMore(old.Metrics) // a figure that falls because work is refused has only moved
				d.Moves = append(d.Moves, results.Shift{Move: move, Worse: way*m.Better < 0, Better: better})
			}
		}
	}
	d.Regression = slices.ContainsFunc(d.Moves, func(s results.Shift) bool { return s.Worse })
	return d, nil
}

// withinTheFewer reports whether a figure is rare, and its mean over many seeds lies in its interval over fewer.
// A test that pools their variances would take one rare incident among the few seeds for a move.
func withinTheFewer(few, many results.Estimate) bool {
	if len(few.Runs) > len(many.Runs) {
		few, many = many, few
	}
	return len(few.Runs) < len(many.Runs) && slices.Contains(many.Runs, 0) && few.Low <= many.Mean && many.Mean <= few.High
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

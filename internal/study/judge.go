package study

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/condition"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/units"
)

// outcome says whether something is true over all seeds, and in each.
type outcome struct {
	overall bool
	decided bool // chance could not have reversed overall
	seeds   []bool
}

func alwaysTrue(seeds int) outcome { return outcome{true, true, slices.Repeat([]bool{true}, seeds)} }

func (o *outcome) and(other outcome) {
	// One clear failure decides it, whatever the rest may be.
	o.decided = o.decided && other.decided || o.decided && !o.overall || other.decided && !other.overall
	o.overall = o.overall && other.overall
	for i := range o.seeds {
		o.seeds[i] = o.seeds[i] && other.seeds[i]
	}
}

// decidedOrNil returns nil for a single seed, which gives no interval to decide by.
func (o outcome) decidedOrNil() *bool {
	if len(o.seeds) < 2 {
		return nil
	}
	return &o.decided
}

func (o outcome) figure(name, strategy string) figure {
	f := figure{reading: results.Reading{Metric: name, Strategy: strategy, Value: results.Number(oneIf(o.overall))}}
	if !o.decided {
		f.below, f.above, f.reading.Interval = oneIf(o.overall), oneIf(!o.overall), &[2]results.Number{0, 1}
	}
	for _, holds := range o.seeds {
		f.seeds = append(f.seeds, exactly(oneIf(holds)))
	}
	return f
}

// oneIf returns 1 for true and 0 for false.
func oneIf(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

// evaluate judges a condition, and adds the figures that it names to j. It is decided if it
// stays the same across the figures' intervals, widened by a factor.
func evaluate(c scenario.Condition, j *results.Judgement, widen float64, find func(condition.Ref) figure) outcome {
	figures := make([]figure, len(c.Expr.Refs))
	for i, ref := range c.Expr.Refs {
		if figures[i] = find(ref); ref.Fact() { // true and false cannot be widened
			figures[i].below, figures[i].above = figures[i].below/widen, figures[i].above/widen
		}
	}
	decideZeroLimits(c.Expr, figures)
	for _, f := range figures {
		if !slices.ContainsFunc(j.Figures, func(r results.Reading) bool { return r.Metric == f.reading.Metric && r.Strategy == f.reading.Strategy }) {
			j.Figures = append(j.Figures, f.reading)
		}
	}
	o := outcome{overall: holds(c.Expr, figures, overall), decided: true}
	for seed := range figures[0].seeds {
		o.seeds = append(o.seeds, holds(c.Expr, figures, func(_ int, f figure) condition.Value { return f.seeds[seed] }))
	}
	if len(o.seeds) > 1 {
		// A condition that fails only at a ceiling might hold after all, unless every seed says the same.
		ceilings := !o.overall && slices.Contains(o.seeds, true)
		o.decided = sameAcrossIntervals(c.Expr, figures, o.overall, widen, ceilings) || sameWhenPaired(c.Expr, figures, o.overall, widen)
	}
	return o
}

func newJudgement(c scenario.Condition) results.Judgement {
	j := results.Judgement{That: strings.TrimSpace(c.That), Scope: scopeInWords(c), Figures: []results.Reading{}}
	if c.Expr.Limit != nil {
		j.Limit = new(results.Number(*c.Expr.Limit))
	}
	return j
}

func (o outcome) fillIn(j results.Judgement) results.Judgement {
	j.Holds, j.Decided = o.overall, o.decidedOrNil()
	for _, holds := range o.seeds {
		if holds {
			j.SeedsHeld++
		}
	}
	return j
}

// judge fills in each strategy's SLO verdicts, and then the expectations, which may refer to them. widen multiplies
// the width of the intervals: with 1, a verdict is decided at 95% confidence.
func judge(s *scenario.Scenario, samples []sample, r *results.Results, widen float64) {
	meets := make([]outcome, len(samples))
	for i, m := range samples {
		meets[i] = alwaysTrue(s.Runs)
		r.Strategies[i].SLO = []results.Judgement{}
		for k, c := range s.SLO {
			j := newJudgement(c)
			o := evaluate(c, &j, widen, func(ref condition.Ref) figure { return m.withGrowth(m.figure(ref.Metric, m.slo[k], true)) })
			meets[i].and(o)
			r.Strategies[i].SLO = append(r.Strategies[i].SLO, o.fillIn(j))
			r.Strategies[i].MeetsSLO = &meets[i].overall
		}
		r.Strategies[i].Decided = meets[i].decidedOrNil()
	}
	r.Expect = judgeExpectations(s, samples, meets, widen)
}

func judgeExpectations(s *scenario.Scenario, samples []sample, meets []outcome, widen float64) []results.Judgement {
	names := s.StrategyNames()
	judged := []results.Judgement{}
	for k, c := range s.Expect {
		j, all := newJudgement(c), alwaysTrue(s.Runs)
		subjects := 1
		if slices.ContainsFunc(c.Expr.Refs, func(ref condition.Ref) bool { return ref.Strategy == "" }) {
			subjects = len(samples) // a bare metric must hold for every strategy
		}
		for subject := range subjects {
			all.and(evaluate(c, &j, widen, func(ref condition.Ref) figure {
				i := subject
				if ref.Strategy != "" {
					i = slices.Index(names, ref.Strategy)
				}
				if ref.Metric == condition.MeetsSLO {
					return meets[i].figure(ref.Metric, names[i])
				}
				f := samples[i].figure(ref.Metric, samples[i].expect[k], false)
				if len(c.Expr.Refs) > 1 { // figures are compared with each other as they were measured
					return f
				}
				return samples[i].withGrowth(f)
			}))
		}
		judged = append(judged, all.fillIn(j))
	}
	for _, c := range s.Skipped {
		j := newJudgement(c)
		j.Skipped = true
		judged = append(judged, j)
	}
	return judged
}

func scopeInWords(c scenario.Condition) string {
	var scope []string
	if c.Stream != "" {
		scope = append(scope, "for "+c.Stream)
	}
	if c.Data != "" {
		scope = append(scope, "on "+c.Data)
	}
	if c.Region != "" {
		scope = append(scope, "in "+c.Region)
	}
	if c.During != nil {
		scope = append(scope, fmt.Sprintf("from %s to %s", units.FormatDuration(c.During[0]), units.FormatDuration(c.During[1])))
	}
	return strings.Join(scope, " ")
}

// Words returns a condition with its scope.
func Words(c scenario.Condition) string {
	return strings.TrimSpace(strings.TrimSpace(c.That) + " " + scopeInWords(c))
}

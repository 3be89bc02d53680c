package study

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/condition"
	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/units"
)

// figure is what a condition's Ref stands for: over all seeds, and in each.
type figure struct {
	reading results.Reading
	seeds   []condition.Value
}

func (f figure) overall() condition.Value {
	value := condition.Value{Least: float64(f.reading.Value), Most: float64(f.reading.Value)}
	if f.reading.Ceiling != nil {
		value.Most = float64(*f.reading.Ceiling)
	}
	return value
}

// outcome says whether something is true over all seeds, and in each.
type outcome struct {
	overall bool
	seeds   []bool
}

func alwaysTrue(seeds int) outcome { return outcome{true, slices.Repeat([]bool{true}, seeds)} }

func (o *outcome) and(other outcome) {
	o.overall = o.overall && other.overall
	for i := range o.seeds {
		o.seeds[i] = o.seeds[i] && other.seeds[i]
	}
}

func (o outcome) figure(name, strategy string) figure {
	number := map[bool]float64{true: 1}
	f := figure{reading: results.Reading{Metric: name, Strategy: strategy, Value: results.Number(number[o.overall])}}
	for _, holds := range o.seeds {
		f.seeds = append(f.seeds, condition.Value{Least: number[holds], Most: number[holds]})
	}
	return f
}

// figure looks up a metric. An slo takes some from the worst seed.
func (m sample) figure(name string, scope int, forSLO bool) figure {
	if name == condition.Recovered {
		e := m.estimate(scope, "recovery_time")
		recovered := outcome{overall: !e.Mean.IsNull()}
		for _, run := range e.Runs {
			recovered.seeds = append(recovered.seeds, !run.IsNull())
		}
		return recovered.figure(name, m.Name)
	}
	e, combine := m.estimate(scope, name), results.Mean
	f := figure{reading: results.Reading{Metric: name, Strategy: m.Name, Value: e.Mean}}
	if described, _ := metric.Lookup(name); forSLO && described.FromWorstSeed() {
		combine, f.reading.Value, f.reading.WorstSeed = results.Max, results.Max(e.Runs), true
	}
	if ceiling := combine(e.Most()); ceiling > f.reading.Value {
		f.reading.Ceiling = &ceiling
	}
	for i, run := range e.Runs {
		f.seeds = append(f.seeds, condition.Value{Least: float64(run), Most: float64(e.Most()[i])})
	}
	return f
}

// evaluate judges a condition, and adds the figures that it names to j.
func evaluate(c scenario.Condition, j *results.Judgement, find func(condition.Ref) figure) outcome {
	figures := make([]figure, len(c.Expr.Refs))
	for i, ref := range c.Expr.Refs {
		figures[i] = find(ref)
		if !slices.ContainsFunc(j.Figures, func(r results.Reading) bool {
			return r.Metric == ref.Metric && r.Strategy == figures[i].reading.Strategy
		}) {
			j.Figures = append(j.Figures, figures[i].reading)
		}
	}
	holds := func(value func(figure) condition.Value) bool {
		values := make([]condition.Value, len(figures))
		for i, f := range figures {
			values[i] = value(f)
		}
		return c.Expr.Holds(values)
	}
	o := outcome{overall: holds(figure.overall)}
	for seed := range figures[0].seeds {
		o.seeds = append(o.seeds, holds(func(f figure) condition.Value { return f.seeds[seed] }))
	}
	return o
}

func newJudgement(c scenario.Condition) results.Judgement {
	var scope []string
	if c.Stream != "" {
		scope = append(scope, "for "+c.Stream)
	}
	if c.Data != "" {
		scope = append(scope, "on "+c.Data)
	}
	if c.During != nil {
		scope = append(scope, fmt.Sprintf("from %s to %s", units.FormatDuration(c.During[0]), units.FormatDuration(c.During[1])))
	}
	j := results.Judgement{That: strings.TrimSpace(c.That), Scope: strings.Join(scope, " "), Figures: []results.Reading{}}
	if c.Expr.Limit != nil {
		j.Limit = new(results.Number(*c.Expr.Limit))
	}
	return j
}

func (o outcome) settle(j results.Judgement) results.Judgement {
	j.Holds = o.overall
	for _, holds := range o.seeds {
		if holds {
			j.SeedsHeld++
		}
	}
	return j
}

// judge fills in each strategy's slo, and then the expectations, which may depend on it.
func judge(s *scenario.Scenario, samples []sample, r *results.Results) {
	meets := make([]outcome, len(samples))
	for i, m := range samples {
		meets[i] = alwaysTrue(s.Runs)
		r.Strategies[i].SLO = []results.Judgement{}
		for k, c := range s.SLO {
			j := newJudgement(c)
			o := evaluate(c, &j, func(ref condition.Ref) figure { return m.figure(ref.Metric, m.slo[k], true) })
			meets[i].and(o)
			r.Strategies[i].SLO = append(r.Strategies[i].SLO, o.settle(j))
			r.Strategies[i].MeetsSLO = &meets[i].overall
		}
	}
	r.Expect = judgeExpectations(s, samples, meets)
}

func judgeExpectations(s *scenario.Scenario, samples []sample, meets []outcome) []results.Judgement {
	names := s.StrategyNames()
	judged := []results.Judgement{}
	for k, c := range s.Expect {
		j, all := newJudgement(c), alwaysTrue(s.Runs)
		subjects := 1
		if slices.ContainsFunc(c.Expr.Refs, func(ref condition.Ref) bool { return ref.Strategy == "" }) {
			subjects = len(samples) // a bare metric must hold for every strategy
		}
		for subject := range subjects {
			all.and(evaluate(c, &j, func(ref condition.Ref) figure {
				i := subject
				if ref.Strategy != "" {
					i = slices.Index(names, ref.Strategy)
				}
				if ref.Metric == condition.MeetsSLO {
					return meets[i].figure(ref.Metric, names[i])
				}
				return samples[i].figure(ref.Metric, samples[i].expect[k], false)
			}))
		}
		judged = append(judged, all.settle(j))
	}
	for _, c := range s.Skipped {
		j := newJudgement(c)
		j.Skipped = true
		judged = append(judged, j)
	}
	return judged
}

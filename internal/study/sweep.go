package study

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/spell"
)

// maxPoints is the most combinations of a sweep.
const maxPoints = 10_000

func (p *Plan) planSweep(source Source, given []scenario.Axis) error {
	paths := spell.Names(given, func(a scenario.Axis) string { return a.Path })
	for i, path := range paths {
		if spell.Index(paths[:i], path) >= 0 {
			return fmt.Errorf("%s is varied twice", path)
		}
	}
	p.axes = slices.DeleteFunc(slices.Clone(p.Scenario.Vary), func(a scenario.Axis) bool { return spell.Index(paths, a.Path) >= 0 })
	p.axes = append(p.axes, given...)
	count := min(len(p.axes), 1)
	for _, axis := range p.axes {
		if count *= len(axis.Values); count > maxPoints {
			return fmt.Errorf("the sweep is over the limit of %d combinations", maxPoints)
		}
	}
	for point := range count {
		values, overrides := make([]string, len(p.axes)), make([]scenario.Override, len(p.axes))
		for i, axis := range slices.Backward(p.axes) {
			values[i], point = axis.Values[point%len(axis.Values)], point/len(axis.Values)
			overrides[i] = scenario.Override{Path: axis.Path, Value: values[i]}
		}
		s, err := source.At(overrides...)
		if err != nil {
			return err
		}
		if len(s.Strategies) != len(p.Scenario.Strategies) {
			return errors.New("a sweep cannot change how many strategies there are")
		}
		v, err := p.add(s, false)
		if err != nil {
			return err
		}
		v.values = values
		p.points = append(p.points, v)
	}
	for _, axis := range p.axes {
		measured := results.SweepAxis{Path: axis.Path, Values: axis.Values}
		if len(p.axes) == 1 { // more are drawn as grids
			if scale, amounts, ok := source.Amounts(axis.Path, axis.Values); ok {
				measured.Amounts, measured.Unit = amounts, scale.Name
			}
		}
		p.measured = append(p.measured, measured)
	}
	return nil
}

// At reads the scenario at a point of a sweep or search, and names that point in its mistakes.
func (source Source) At(overrides ...scenario.Override) (*scenario.Scenario, error) {
	s, err := source(overrides...)
	mistakes, _ := errors.AsType[scenario.Mistakes](err)
	point := strings.Join(spell.Names(overrides, func(o scenario.Override) string { return o.Path + "=" + o.Value }), " and ")
	for i, m := range mistakes {
		if m.Line == 0 {
			mistakes[i].Source = "varying " + point
		} else {
			mistakes[i].Problem += " (when varying " + point + ")"
		}
	}
	return s, err
}

func (p *Plan) sweep(runs Runs) *results.Sweep {
	if len(p.points) == 0 {
		return nil
	}
	sweep := &results.Sweep{Axes: p.measured}
	for _, point := range p.points {
		briefs, _ := brief(point.Scenario, p.resultsOf(point, runs))
		sweep.Points = append(sweep.Points, results.SweepPoint{Values: point.values, Strategies: briefs})
	}
	return sweep
}

// noEffectWarnings warns of each strategy on which a varied setting has no effect. Its flat line in the chart would
// otherwise look like a finding.
func (p *Plan) noEffectWarnings() (warnings []string) {
	stride := len(p.points)
	for _, axis := range p.axes {
		if stride /= len(axis.Values); len(axis.Values) < 2 || spell.Same(strings.Split(axis.Path, ".")[0], "strategies") {
			continue
		}
		for strategy, name := range p.Scenario.StrategyNames() {
			reached := false
			for i := 0; i < len(p.points) && !reached; i++ {
				first := i - i/stride%len(axis.Values)*stride
				reached = first != i && !RunsAlike(p.points[first].Scenario, p.points[i].Scenario, strategy)
			}
			if !reached {
				warnings = append(warnings, fmt.Sprintf("Varying %s changes nothing for %s, which has its own value or no use for it.", axis.Path, name))
			}
		}
	}
	return warnings
}

// RunsAlike reports whether a strategy has the very same runs in two versions of a scenario.
func RunsAlike(a, b *scenario.Scenario, strategy int) bool {
	return a.AddsSeeds == b.AddsSeeds && (a.AddsSeeds || a.Runs == b.Runs) && reflect.DeepEqual(Config(a, strategy, 0), Config(b, strategy, 0))
}

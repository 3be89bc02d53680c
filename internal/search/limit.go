// Package search asks a scenario how far a setting can go, and which strategy is enough.
package search

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/study"
)

const (
	gridPoints = 9     // looked at first, to see whether the answer is monotonic
	precision  = 0.005 // of the limit
)

// Limits finds where each strategy stops meeting the slo.
func Limits(ctx context.Context, r *Range, perform study.Runtime, options study.Options) (*results.Limits, error) {
	found := &results.Limits{
		Name: r.Scenario.Name, Path: r.path, Unit: r.scale.Name, From: results.Number(r.low), To: results.Number(r.high), Seeds: r.Scenario.Runs,
	}
	var warnings study.Warnings
	for i := range r.Scenario.Strategies {
		s := &limitSearch{Range: r, ctx: ctx, perform: perform, jobs: options.Jobs, strategy: i, tried: map[float64]results.Brief{}}
		if count := float64(len(r.Scenario.Strategies)); options.Progress != nil {
			s.progress = func() { options.Progress((float64(i) + min(float64(len(s.tried))/(3*gridPoints), 1)) / count) }
		}
		limit := s.limit()
		if s.err != nil {
			return nil, s.err
		}
		limit.Unaffected = study.RunsAlike(r.ends[0], r.ends[1], i)
		found.Results = append(found.Results, limit)
		warnings.Add(limit.Strategy, s.warnings(limit))
	}
	found.Warnings = warnings.Sentences()
	return found, nil
}

// limitSearch is the search for one strategy. After an error it tries nothing more.
type limitSearch struct {
	*Range
	ctx      context.Context
	perform  study.Runtime
	jobs     int
	progress func()
	strategy int
	tried    map[float64]results.Brief
	err      error
}

func (s *limitSearch) try(values ...float64) {
	var scenarios []*scenario.Scenario
	for _, value := range values {
		parsed, err := s.at(value)
		if err != nil {
			s.err = err
			return
		}
		parsed.Strategies, parsed.Expect = parsed.Strategies[s.strategy:s.strategy+1], nil
		scenarios = append(scenarios, parsed)
	}
	briefs, err := study.Briefs(s.ctx, scenarios, valueBudget, s.perform, study.Options{Jobs: s.jobs})
	for i, brief := range briefs {
		s.tried[values[i]] = brief[0]
	}
	if s.err = err; s.progress != nil {
		s.progress()
	}
}

func (s *limitSearch) values() []float64 { return slices.Sorted(maps.Keys(s.tried)) }

func (s *limitSearch) limit() results.Limit {
	grid := []float64{s.low, s.high}
	for i := 1; i < gridPoints-1; i++ {
		grid = append(grid, s.between(s.low, s.high, float64(i)/(gridPoints-1)))
	}
	slices.Sort(grid)
	grid = slices.Compact(grid)
	s.try(grid...)
	found := results.Limit{Strategy: s.Scenario.Strategies[s.strategy].Name, Limit: results.Null, Low: results.Null, High: results.Null}
	// A value that is too close to call says nothing about which way the answer goes.
	decided := slices.DeleteFunc(slices.Clone(grid), func(v float64) bool { return s.tried[v].Standing() == results.TooClose })
	turns := len(slices.CompactFunc(slices.Clone(decided), func(a, b float64) bool { return s.meets(a) == s.meets(b) })) - 1
	switch anyMeets, allDecided := slices.ContainsFunc(grid, s.meets), len(decided) == len(grid); {
	case s.err != nil:
	case !anyMeets && allDecided:
		found.Outcome = results.NeverHolds
	case !anyMeets:
		found.Outcome = results.NeverDecided
	case turns == 1:
		s.locate(&found, s.meets(decided[0]))
	case turns == 0 && allDecided:
		found.Outcome = results.AlwaysHolds
	case turns == 0 && s.meets(s.low) != s.meets(s.high):
		s.locate(&found, s.meets(s.low))
	default:
		found.Outcome = results.NotMonotonic
	}
	s.record(&found)
	return found
}

func (s *limitSearch) meets(value float64) bool { return s.tried[value].Meets() }

// locate finds the last value that clearly meets the slo, and the first that clearly misses it.
func (s *limitSearch) locate(found *results.Limit, holdsBelow bool) {
	found.Outcome = results.HoldsAbove
	if holdsBelow {
		found.Outcome = results.HoldsBelow
	}
	_, missed := s.edge(holdsBelow, func(b results.Brief) bool { return b.Standing() != results.Missed })
	limit, next := s.edge(holdsBelow, results.Brief.Meets)
	found.Limit, found.BrokenBy = results.Number(limit), conditions(results.Those(s.tried[missed].SLO, results.Missed))
	if found.BrokenBy == "" {
		found.BrokenBy = conditions(s.tried[next].Unmet())
	}
	found.Low, found.High = results.Number(min(limit, missed)), results.Number(max(limit, missed))
}

// edge bisects for the first place, coming from the first value that meets the slo, at which a test stops
// being true. It returns the values on either side; at an end of the range they are the same.
func (s *limitSearch) edge(fromBelow bool, test func(results.Brief) bool) (inside, outside float64) {
	for {
		values := s.values()
		if !fromBelow {
			slices.Reverse(values)
		}
		values = values[slices.IndexFunc(values, s.meets):]
		first := slices.IndexFunc(values, func(v float64) bool { return !test(s.tried[v]) })
		if first < 0 {
			return values[len(values)-1], values[len(values)-1]
		}
		inside, outside = values[first-1], values[first]
		middle := s.between(inside, outside, 0.5)
		_, known := s.tried[middle]
		if known || s.err != nil || math.Abs(outside-inside) <= max(s.smallestUsefulStep(inside, outside), precision*max(min(inside, outside), precision*(s.high-s.low)*precision)) {
			return inside, outside
		}
		s.try(middle)
	}
}

// smallestUsefulStep returns the step at which bisection stops next to a value that is too close to call: a third
// of the distance between the decided values on either side, up to a tenth of the value.
func (s *limitSearch) smallestUsefulStep(inside, outside float64) float64 {
	values := s.values()
	unsure := func(v float64) bool { return s.tried[v].Standing() == results.TooClose }
	if !s.Scenario.AddsSeeds || s.whole || !unsure(inside) && !unsure(outside) {
		return 0
	}
	low, high := slices.Index(values, min(inside, outside)), slices.Index(values, max(inside, outside))
	for low > 0 && unsure(values[low]) {
		low--
	}
	for high < len(values)-1 && unsure(values[high]) {
		high++
	}
	return min((values[high]-values[low])/3, min(inside, outside)/10)
}

func (s *limitSearch) record(found *results.Limit) {
	var missed []results.Judgement
	for _, value := range s.values() {
		brief := s.tried[value]
		found.Tried = append(found.Tried, results.LimitPoint{
			Value: results.Number(value), Seeds: len(brief.Metrics.Get("requests").Runs), Meets: *brief.MeetsSLO, Decided: brief.Decided, SLO: brief.SLO,
		})
		missed = append(missed, brief.Unmet()...)
	}
	if found.BrokenBy == "" {
		found.BrokenBy = conditions(missed)
	}
}

// warnings returns those of the runs that the answer rests on: at the limit, or else at all the values
// that meet the slo, or else at all. Far beyond a limit, an overload is what the search was looking for.
func (s *limitSearch) warnings(found results.Limit) (all []string) {
	values := slices.DeleteFunc(s.values(), func(v float64) bool { return !s.meets(v) })
	if !found.Limit.IsNull() {
		values = []float64{float64(found.Limit)}
	} else if len(values) == 0 {
		values = s.values()
	}
	for _, value := range values {
		b := s.tried[value]
		all = slices.Concat(all, b.Warnings, study.HarmWarnings(s.Scenario.SLO, b.Standing(), b.Metrics))
	}
	return all
}

func conditions(judgements []results.Judgement) string {
	var texts []string
	for _, j := range judgements {
		if text := j.Words(); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "; ")
}

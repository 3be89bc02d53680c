// Package search asks a scenario how far a setting can go, and which strategy is enough.
package search

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/units"
)

// Range is the values of one setting that a search may try.
type Range struct {
	source    study.Source
	path      string
	scale     units.Scale
	low, high float64
	whole     bool // the setting takes no fractions
	ends      []*scenario.Scenario
	Scenario  *scenario.Scenario
}

const (
	gridPoints = 9     // looked at first, to see whether the answer is monotonic
	precision  = 0.005 // of the limit
)

var errMalformedRange = errors.New("--vary: expected PATH=LOW..HIGH with two rising quantities of one kind, such as workload.users.rate=1k/s..50k/s")

// NewRange reads PATH=LOW..HIGH, and checks the scenario at both ends.
func NewRange(source study.Source, text string) (*Range, error) {
	path, span, _ := strings.Cut(text, "=")
	low, high, _ := strings.Cut(span, "..")
	ends := []string{strings.TrimSpace(low), strings.TrimSpace(high)}
	malformed := fmt.Errorf("%w; got %q", errMalformedRange, text)
	_, _, err := units.ParseAlike(ends...)
	if err != nil {
		return nil, malformed
	}
	r := &Range{source: source, path: strings.TrimSpace(path)}
	for _, end := range ends {
		if r.Scenario, err = source.At(scenario.Override{Path: r.path, Value: end}); err != nil {
			return nil, err
		}
		r.ends = append(r.ends, r.Scenario)
	}
	scale, values, ok := source.Amounts(r.path, ends)
	if !ok || values[0] >= values[1] {
		return nil, malformed
	}
	r.scale, r.low, r.high = scale, values[0], values[1]
	if len(r.Scenario.SLO) == 0 {
		return nil, errors.New("limit needs an slo to search against, such as slo: [error_ratio < 0.1%]")
	}
	if scale.Name == "count" || scale.Name == "bytes" {
		_, err := r.at(r.low + min(r.high-r.low, 1)/4)
		r.whole = err != nil || scale.Name == "bytes"
	}
	return r, nil
}

func (r *Range) at(value float64) (*scenario.Scenario, error) {
	return r.source.At(scenario.Override{Path: r.path, Value: r.scale.Format(value)})
}

// between returns a round value at a share of the way, geometrically where the range is wide.
func (r *Range) between(from, to, share float64) float64 {
	value := from + share*(to-from)
	if r.low > 0 && r.high >= 10*r.low {
		value = from * math.Pow(to/from, share)
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 4+max(0, int(math.Log10(r.high/(r.high-r.low)))), 64), 64)
	if r.whole {
		value = math.Round(value)
	}
	return min(max(value, min(from, to)), max(from, to))
}

// Limits finds where each strategy stops meeting the slo.
func Limits(ctx context.Context, r *Range, perform study.Runtime, options study.Options) (*results.Limits, error) {
	found := &results.Limits{
		Name: r.Scenario.Name, Path: r.path, Unit: r.scale.Name, From: results.Number(r.low), To: results.Number(r.high), Seeds: r.Scenario.Runs,
	}
	var warnings study.Warnings
	for i := range r.Scenario.Strategies {
		h := &hunt{Range: r, ctx: ctx, perform: perform, jobs: options.Jobs, strategy: i, tried: map[float64]results.Brief{}}
		if count := float64(len(r.Scenario.Strategies)); options.Progress != nil {
			h.progress = func() { options.Progress((float64(i) + min(float64(len(h.tried))/(3*gridPoints), 1)) / count) }
		}
		limit := h.limit()
		if h.err != nil {
			return nil, h.err
		}
		limit.Unaffected = study.RunsAlike(r.ends[0], r.ends[1], i)
		found.Results = append(found.Results, limit)
		warnings.Add(limit.Strategy, h.warnings(limit))
	}
	found.Warnings = warnings.Sentences()
	return found, nil
}

// hunt is the search for one strategy. After an error it tries nothing more.
type hunt struct {
	*Range
	ctx      context.Context
	perform  study.Runtime
	jobs     int
	progress func()
	strategy int
	tried    map[float64]results.Brief
	err      error
}

func (h *hunt) try(values ...float64) {
	var scenarios []*scenario.Scenario
	for _, value := range values {
		s, err := h.at(value)
		if err != nil {
			h.err = err
			return
		}
		s.Strategies, s.Expect = s.Strategies[h.strategy:h.strategy+1], nil
		scenarios = append(scenarios, s)
	}
	briefs, err := study.Briefs(h.ctx, scenarios, valueBudget, h.perform, study.Options{Jobs: h.jobs})
	for i, brief := range briefs {
		h.tried[values[i]] = brief[0]
	}
	if h.err = err; h.progress != nil {
		h.progress()
	}
}

func (h *hunt) values() []float64 { return slices.Sorted(maps.Keys(h.tried)) }

func (h *hunt) limit() results.Limit {
	grid := []float64{h.low, h.high}
	for i := 1; i < gridPoints-1; i++ {
		grid = append(grid, h.between(h.low, h.high, float64(i)/(gridPoints-1)))
	}
	slices.Sort(grid)
	grid = slices.Compact(grid)
	h.try(grid...)
	found := results.Limit{Strategy: h.Scenario.Strategies[h.strategy].Name, Limit: results.Null, Low: results.Null, High: results.Null}
	// A value that is too close to call says nothing about which way the answer goes.
	decided := slices.DeleteFunc(slices.Clone(grid), func(v float64) bool { return h.tried[v].Standing() == results.TooClose })
	turns := len(slices.CompactFunc(slices.Clone(decided), func(a, b float64) bool { return h.meets(a) == h.meets(b) })) - 1
	switch anyMeets, allDecided := slices.ContainsFunc(grid, h.meets), len(decided) == len(grid); {
	case h.err != nil:
	case !anyMeets && allDecided:
		found.Outcome = results.NeverHolds
	case !anyMeets:
		found.Outcome = results.NeverDecided
	case turns == 1:
		h.locate(&found, h.meets(decided[0]))
	case turns == 0 && allDecided:
		found.Outcome = results.AlwaysHolds
	case turns == 0 && h.meets(h.low) != h.meets(h.high):
		h.locate(&found, h.meets(h.low))
	default:
		found.Outcome = results.NotMonotonic
	}
	h.record(&found)
	return found
}

func (h *hunt) meets(value float64) bool { return h.tried[value].Meets() }

// locate finds the last value that clearly meets the slo, and the first that clearly misses it.
func (h *hunt) locate(found *results.Limit, holdsBelow bool) {
	found.Outcome = results.HoldsAbove
	if holdsBelow {
		found.Outcome = results.HoldsBelow
	}
	_, missed := h.edge(holdsBelow, func(b results.Brief) bool { return b.Standing() != results.Missed })
	limit, next := h.edge(holdsBelow, results.Brief.Meets)
	found.Limit, found.BrokenBy = results.Number(limit), conditions(results.Those(h.tried[missed].SLO, results.Missed))
	if found.BrokenBy == "" {
		found.BrokenBy = conditions(h.tried[next].Unmet())
	}
	found.Low, found.High = results.Number(min(limit, missed)), results.Number(max(limit, missed))
}

// edge bisects for the first place, coming from the first value that meets the slo, at which a test stops
// being true. It returns the values on either side; at an end of the range they are the same.
func (h *hunt) edge(fromBelow bool, test func(results.Brief) bool) (inside, outside float64) {
	for {
		values := h.values()
		if !fromBelow {
			slices.Reverse(values)
		}
		values = values[slices.IndexFunc(values, h.meets):]
		first := slices.IndexFunc(values, func(v float64) bool { return !test(h.tried[v]) })
		if first < 0 {
			return values[len(values)-1], values[len(values)-1]
		}
		inside, outside = values[first-1], values[first]
		middle := h.between(inside, outside, 0.5)
		_, known := h.tried[middle]
		if known || h.err != nil || math.Abs(outside-inside) <= max(h.blur(inside, outside), precision*max(min(inside, outside), precision*(h.high-h.low)*precision)) {
			return inside, outside
		}
		h.try(middle)
	}
}

// blur returns a step too small to be worth a budget of seeds, once some value is too close to call: a third
// of the stretch between the decided values on either side, up to a tenth of the value.
func (h *hunt) blur(inside, outside float64) float64 {
	values := h.values()
	unsure := func(v float64) bool { return h.tried[v].Standing() == results.TooClose }
	if !h.Scenario.AddsSeeds || h.whole || !unsure(inside) && !unsure(outside) {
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

func (h *hunt) record(found *results.Limit) {
	var missed []results.Judgement
	for _, value := range h.values() {
		brief := h.tried[value]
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
func (h *hunt) warnings(found results.Limit) (all []string) {
	values := slices.DeleteFunc(h.values(), func(v float64) bool { return !h.meets(v) })
	if !found.Limit.IsNull() {
		values = []float64{float64(found.Limit)}
	} else if len(values) == 0 {
		values = h.values()
	}
	for _, value := range values {
		b := h.tried[value]
		all = slices.Concat(all, b.Warnings, study.HarmWarnings(h.Scenario.SLO, b.Standing(), b.Metrics))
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

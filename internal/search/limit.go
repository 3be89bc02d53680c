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

// NewRange reads PATH=LOW..HIGH, and checks the scenario at both ends.
func NewRange(source study.Source, text string) (*Range, error) {
	path, span, _ := strings.Cut(text, "=")
	low, high, _ := strings.Cut(span, "..")
	ends := []string{strings.TrimSpace(low), strings.TrimSpace(high)}
	malformed := fmt.Errorf("--vary: expected PATH=LOW..HIGH with two rising quantities of one kind, such as workload.users.rate=1k/s..50k/s; got %q", text)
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
	}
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
	briefs, err := study.Briefs(h.ctx, scenarios, h.perform, study.Options{Jobs: h.jobs})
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
	turns, last := 0, grid[0]
	for _, value := range grid {
		if h.tried[value].Meets() != h.tried[last].Meets() {
			turns++
		}
		last = value
	}
	switch holdsAtLow := h.tried[h.low].Meets(); {
	case h.err != nil:
	case turns > 1:
		found.Outcome = results.NotMonotonic
	case turns == 0 && holdsAtLow:
		found.Outcome = results.AlwaysHolds
	case turns == 0:
		found.Outcome = results.NeverHolds
	default:
		h.locate(&found, holdsAtLow)
	}
	h.record(&found)
	return found
}

// locate finds the limit. Its interval runs from where the slo holds beyond the noise to where it fails beyond it.
func (h *hunt) locate(found *results.Limit, holdsBelow bool) {
	found.Outcome = results.HoldsAbove
	if holdsBelow {
		found.Outcome = results.HoldsBelow
	}
	limit, broken := h.edge(holdsBelow, results.Brief.Meets)
	sure, _ := h.edge(holdsBelow, func(b results.Brief) bool { return b.Surely })
	_, hopeless := h.edge(holdsBelow, func(b results.Brief) bool { return b.Possibly })
	found.Limit, found.BrokenBy = results.Number(limit), conditions(h.tried[broken].Missed())
	found.Low, found.High = results.Number(min(sure, hopeless, limit)), results.Number(max(sure, hopeless, limit))
}

// edge bisects for the first place, coming from the end where the slo holds, at which a test stops
// being true. It returns the values on either side; at an end of the range they are the same.
func (h *hunt) edge(fromBelow bool, test func(results.Brief) bool) (inside, outside float64) {
	for {
		values := h.values()
		if !fromBelow {
			slices.Reverse(values)
		}
		first := slices.IndexFunc(values, func(v float64) bool { return !test(h.tried[v]) })
		if first < 0 {
			return values[len(values)-1], values[len(values)-1]
		}
		inside, outside = values[max(first-1, 0)], values[first]
		middle := h.between(inside, outside, 0.5)
		_, known := h.tried[middle]
		if known || h.err != nil || math.Abs(outside-inside) <= precision*max(min(inside, outside), precision*(h.high-h.low)*precision) {
			return inside, outside
		}
		h.try(middle)
	}
}

func (h *hunt) record(found *results.Limit) {
	var missed []results.Judgement
	for _, value := range h.values() {
		brief := h.tried[value]
		found.Tried = append(found.Tried, results.LimitPoint{Value: results.Number(value), Meets: brief.Meets(), SLO: brief.SLO})
		missed = append(missed, brief.Missed()...)
	}
	if found.BrokenBy == "" {
		found.BrokenBy = conditions(missed)
	}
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

package search

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
)

// Budget bounds the search by runs or by the wall clock. Confirming its answer comes on top.
type Budget struct {
	Runs int
	Time time.Duration
}

// DefaultBudget is about 120 million requests' worth of runs.
func DefaultBudget(s *scenario.Scenario) Budget {
	return Budget{Runs: int(min(max(120e6/s.Requests(), 100), 2000))}
}

// spent returns the share of the budget that is gone.
func (b Budget) spent(runs int, began time.Time) float64 {
	if b.Time > 0 {
		return float64(time.Since(began)) / float64(b.Time)
	}
	return float64(runs) / float64(b.Runs)
}

func newTuning(s *scenario.Scenario) *results.Tuning {
	return &results.Tuning{Name: s.Name, SLO: spell.Names(s.SLO, study.Words), FreshSeeds: freshSeeds(s), Winners: []results.Design{}, Nearest: []results.Design{}}
}

const (
	batchSize = 8    // designs between two looks at what has been learnt; it does not depend on --jobs
	nearMiss  = 1.15 // the shortfall of one condition missed by 16%, which another seed might meet

	untriedGain = 1000 // more than any defence has gained, so that a new one is tried early
)

// score is how a design did in the search. A shortfall of 0 meets the slo on these seeds, if perhaps too narrowly to call it.
type score struct {
	results.Brief
	shortfall float64
}

// tuner searches designs level by level, each level with one moving part more than the last.
type tuner struct {
	mostPast float64
	tooLarge bool // some design was too large to simulate
	*Space
	ctx      context.Context
	perform  study.Runtime
	options  study.Options
	budget   Budget
	began    time.Time
	runs     int
	added    int // runs of seeds that were added to confirm a design, which leave the budget alone
	scores   map[design]score
	rejected map[design]bool    // by the seeds that should have confirmed them
	gains    map[string]float64 // the most that each defence has taken off a shortfall
	tooClose int                // designs whose confirmation used up its budget
	warnings study.Warnings
	skipped  bool // the budget left some design untried
}

// mostPast is how many requests a design's warm start may simulate, unless the scenario's own strategies
// need half as many. One long TTL would otherwise take more time than the whole search.
const mostPast = 20e6

// Tune finds the designs with the fewest moving parts that meet the slo.
func Tune(ctx context.Context, space *Space, budget Budget, perform study.Runtime, options study.Options) (*results.Tuning, error) {
	t := &tuner{
		Space: space, ctx: ctx, perform: perform, options: options, budget: budget, began: time.Now(),
		scores: map[design]score{}, rejected: map[design]bool{}, gains: map[string]float64{},
	}
	own, err := study.Costs(ctx, study.Tasks(space.Scenario), study.Options{Jobs: options.Jobs, LetTooLarge: true})
	if err != nil {
		return nil, err
	}
	t.mostPast = mostPast
	for _, cost := range own {
		t.mostPast = max(t.mostPast, 2*cost.Requests)
	}
	found := newTuning(space.Scenario)
	bases, err := t.search(space.bases())
	// A complex pattern enters one level later, beside those with one defence.
	later := slices.DeleteFunc(slices.Clone(bases), func(d design) bool { return !space.isComplexPattern(d) })
	level := slices.DeleteFunc(bases, func(d design) bool { return slices.Contains(later, d) })
	for err == nil && len(level)+len(later) > 0 {
		if found.Winners, err = t.confirm(level); err != nil || len(found.Winners) > 0 {
			break
		}
		level, err = t.search(t.children(level))
		level, later = append(level, later...), nil
	}
	if err != nil {
		return nil, err
	}
	if len(found.Winners) == 0 {
		found.Nearest, err = t.nearest()
	}
	found.Designs, found.Runs, found.Exhaustive = len(t.scores), t.runs+t.added, !t.skipped
	if found.Warnings = t.warnings.Sentences(); t.tooLarge {
		found.Warnings = append(found.Warnings, "Some designs were left out, because their warm start would take too much time or memory. `check` gives the cost of one.")
	}
	return found, err
}

func (t *tuner) spent() float64 { return t.budget.spent(t.runs, t.began) }

func (t *tuner) children(parents []design) (all []design) {
	seen := map[design]bool{}
	for _, parent := range parents {
		for _, defence := range t.defences {
			if child := parent.with(defence); child != parent && !seen[child] {
				seen[child], all = true, append(all, child)
			}
		}
	}
	return all
}

// expectedShortfall guesses a design's shortfall from its parents'. A defence that is new is tried on the best parent first.
func (t *tuner) expectedShortfall(d design) float64 {
	best := math.Inf(1)
	for _, defence := range d.list() {
		if parent, tried := t.scores[d.without(defence)]; tried {
			gain, known := t.gains[defence]
			if !known {
				gain = untriedGain
			}
			best = min(best, max(parent.shortfall-gain, -untriedGain*float64(len(t.defences)))+parent.shortfall/100)
		}
	}
	return best
}

// search tries the most promising designs of a level. A level that does not fit in the budget gets half of what is left.
func (t *tuner) search(level []design) (tried []design, err error) {
	until := min((1+t.spent())/2, 1)
	if t.runs+len(level) <= t.budget.Runs {
		until = math.Inf(1)
	}
	for len(level) > 0 && (t.spent() < until || len(t.scores) == 0) {
		expected := map[design]float64{}
		for _, d := range level {
			expected[d] = t.expectedShortfall(d)
		}
		slices.SortStableFunc(level, func(a, b design) int { return cmp.Compare(expected[a], expected[b]) })
		var batch []design
		batch, level = t.nextBatch(level)
		if err := t.screen(batch); err != nil {
			return nil, err
		}
		tried = append(tried, slices.DeleteFunc(batch, func(d design) bool { return t.scores[d].Metrics == nil })...)
		if t.options.Progress != nil {
			t.options.Progress(min(t.spent(), 1))
		}
	}
	t.skipped = t.skipped || len(level) > 0
	return tried, nil
}

// nextBatch takes the first designs that make sense, no two of which try the same new defence.
func (t *tuner) nextBatch(level []design) (batch, rest []design) {
	trying := map[string]bool{}
	for i, d := range level {
		if len(batch) == batchSize {
			return batch, append(rest, level[i:]...)
		}
		fresh := slices.DeleteFunc(d.list(), func(name string) bool {
			_, known := t.gains[name]
			return known || slices.Contains(t.required, name)
		})
		switch {
		case slices.ContainsFunc(fresh, func(name string) bool { return trying[name] }):
			rest = append(rest, d)
		case t.scenario(d, 0, 1) != nil:
			batch = append(batch, d)
			for _, name := range fresh {
				trying[name] = true
			}
		}
	}
	return batch, rest
}

// screen gives each design one seed, and those that pass or nearly do all of the scenario's.
func (t *tuner) screen(batch []design) error {
	scores, err := t.score(batch, 0, 1, study.Budget{})
	maps.Copy(t.scores, scores)
	promising := slices.DeleteFunc(slices.Clone(batch), func(d design) bool { return scores[d].Metrics == nil || scores[d].shortfall > nearMiss })
	if err == nil && t.Scenario.Runs > 1 {
		scores, err = t.score(promising, 0, t.Scenario.Runs, study.Budget{})
		maps.Copy(t.scores, scores)
	}
	for _, d := range batch {
		for _, defence := range d.list() {
			parent, tried := t.scores[d.without(defence)]
			if own, ran := t.scores[d]; tried && ran {
				t.gains[defence] = max(t.gains[defence], parent.shortfall-own.shortfall)
			}
		}
	}
	return err
}

// score runs designs, with more seeds within a budget if the scenario leaves their number open. One that is too large to simulate gets no score.
func (t *tuner) score(designs []design, seedOffset uint64, runs int, budget study.Budget) (map[design]score, error) {
	var scenarios []*scenario.Scenario
	designs = slices.DeleteFunc(slices.Clone(designs), func(d design) bool {
		s := t.scenario(d, seedOffset, runs)
		if s != nil {
			scenarios = append(scenarios, s)
		}
		return s == nil
	})
	briefs, err := study.Briefs(t.ctx, scenarios, budget, t.performOrSkip, study.Options{Jobs: t.options.Jobs, LetTooLarge: true})
	scores := map[design]score{}
	for i, brief := range briefs {
		t.runs, t.added = t.runs+runs, t.added+len(brief[0].Metrics.Get("requests").Runs)-runs
		if !brief[0].Metrics.Get("requests").Mean.IsNull() {
			scores[designs[i]] = score{brief[0], t.shortfall(brief[0])}
		} else {
			t.skipped, t.tooLarge = true, true
		}
	}
	return scores, err
}

func (t *tuner) performOrSkip(ctx context.Context, config sim.Config) (*measure.Result, error) {
	config.MostPast = t.mostPast
	result, err := t.perform(ctx, config)
	if errors.Is(err, sim.ErrTooLarge) {
		return &measure.Result{Scopes: make([]measure.Figures, len(config.Scopes)), FaultEffects: make([]int64, len(config.Faults))}, nil
	}
	return result, err
}

package search

// This file judges tune's designs, and confirms and describes the best.

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/study"
)

const (
	mostShown     = 3
	mostConfirmed = 8 // at one level
	leastFresh    = 5
	// freshOffset lies halfway between the seeds of two runs, so the search has used none of those after it.
	freshOffset = 500_000_000
)

// The budgets of a search are for verdicts alone: that of a winner, and of each of the many other
// designs or values that it tries.
var (
	verdictBudget = study.Budget{Verdicts: study.FullBudget.Verdicts, UntilMissed: true}
	valueBudget   = verdictBudget.Over(8)
)

// harms lists the ways in which a design would win by not answering.
func (t *tuner) harms(b results.Brief) []string { return study.Harms(t.Scenario.SLO, b.Metrics) }

// shortfall is 1 for each condition missed and more the further off it is.
func (t *tuner) shortfall(b results.Brief) float64 {
	const unknown, furthest = 3, 8
	total := unknown * float64(len(t.harms(b)))
	if total > 0 {
		total += b.Metrics.Refused() // of two designs that are ruled out, the one that answers more is nearer
	}
	for _, j := range b.SLO {
		if j.Holds {
			continue
		}
		off := math.NaN()
		if j.Limit != nil {
			figure := j.Figures[0].Value
			if ceiling := j.Figures[0].Ceiling; ceiling != nil && figure < *j.Limit {
				figure = *ceiling
			}
			off = math.Abs(math.Log(float64(figure / *j.Limit)))
		}
		if math.IsNaN(off) {
			off = unknown
		}
		total += 1 + min(off, furthest)
	}
	return total
}

func freshRuns(s *scenario.Scenario) int { return max(s.Runs, leastFresh) }

func freshSeeds(s *scenario.Scenario) (seeds []uint64) {
	for run := range freshRuns(s) {
		seeds = append(seeds, study.Seed(s, run)+freshOffset)
	}
	return seeds
}

// tradeOffs are what tells apart designs that all meet the slo.
var tradeOffs = []string{"db_qps_peak", "stale_ratio", "latency_p99", "cache_bytes_peak"}

// byTradeOff puts first the best design on each trade-off in turn, then the next best, and so on.
func (t *tuner) byTradeOff(designs []design) (ordered []design) {
	for turn := 0; len(designs) > 0; turn++ {
		name := tradeOffs[turn%len(tradeOffs)]
		best := slices.MinFunc(designs, func(a, b design) int {
			return cmp.Compare(t.scores[a].Metrics.Get(name).Mean, t.scores[b].Metrics.Get(name).Mean)
		})
		ordered, designs = append(ordered, best), slices.DeleteFunc(designs, func(d design) bool { return d == best })
	}
	return ordered
}

// confirm returns the best of a level's designs that also pass, clearly, on seeds which the search did not use.
func (t *tuner) confirm(level []design) ([]results.Design, error) {
	passed := t.byTradeOff(slices.DeleteFunc(slices.Clone(level), func(d design) bool { return t.scores[d].shortfall > 0 }))
	winners := []results.Design{}
	for i, d := range passed {
		if len(winners) == mostShown || i >= mostConfirmed && len(winners) > 0 {
			break
		}
		// A tie takes all of its budget, so each one leaves less for the next.
		fresh, err := t.score([]design{d}, freshOffset, freshRuns(t.Scenario), verdictBudget.Over(float64(1+t.tooClose)))
		if err != nil {
			return nil, err
		}
		confirmed, ran := fresh[d]
		if confirmed.Standing() == results.TooClose {
			t.tooClose++
		}
		if confirmed.shortfall > 0 || !confirmed.Meets() {
			if ran {
				t.scores[d], t.rejected[d] = confirmed, true
			}
			continue
		}
		winner := t.describe(d, confirmed)
		if winner.Without, err = t.ablate(d); err != nil {
			return nil, err
		}
		winners = append(winners, winner)
	}
	return winners, nil
}

func (t *tuner) describe(d design, s score) results.Design {
	t.warnings.Add(s.Name, s.Warnings)
	return results.Design{Brief: s.Brief, YAML: d.yaml(), Harms: t.harms(s.Brief), Without: []results.Ablation{}}
}

func (t *tuner) ablate(d design) ([]results.Ablation, error) {
	var lesser []design
	for _, defence := range d.list() {
		lesser = append(lesser, d.without(defence))
	}
	scores, err := t.score(lesser, freshOffset, freshRuns(t.Scenario), valueBudget)
	all := []results.Ablation{}
	for i, defence := range d.list() {
		if s, ran := scores[lesser[i]]; ran {
			all = append(all, results.Ablation{Defence: defence, Missed: s.Unmet(), Harms: t.harms(s.Brief)})
		}
	}
	return all, err
}

func (t *tuner) nearest() ([]results.Design, error) {
	// A defence has to earn its place by more than the noise.
	cost := func(d design) float64 { return t.scores[d].shortfall + 0.1*float64(len(d.list())) }
	designs := slices.SortedFunc(maps.Keys(t.scores), func(a, b design) int {
		return cmp.Or(cmp.Compare(cost(a), cost(b)), cmp.Compare(a.name(), b.name()))
	})
	designs = designs[:min(len(designs), mostShown)]
	fresh, err := t.score(slices.DeleteFunc(slices.Clone(designs), func(d design) bool { return t.rejected[d] }), freshOffset, freshRuns(t.Scenario), study.Budget{})
	all := []results.Design{}
	for _, d := range designs {
		// One that passes here, or was not run again, failed on other seeds, which then say what it misses.
		if fresh[d].shortfall == 0 {
			fresh[d] = t.scores[d]
		}
		all = append(all, t.describe(d, fresh[d]))
	}
	return all, err
}

package fit

// This file says how well a service's scenario matches production, and how far the models that fit differ in what they predict.

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/cachedrill/cachedrill/internal/results"
)

// How far a scenario may be from production, as a share of production's figure.
const sizeWithin, evictionsWithin = 0.1, 0.15

func (e *evidence) checks(today prediction) (all []results.ServiceCheck) {
	add := func(metric string, observed, fitted, allowed float64) {
		all = append(all, results.ServiceCheck{Metric: metric, Observed: observed, Fitted: fitted, Close: math.Abs(observed-fitted) <= allowed})
	}
	if e.misses >= 0 {
		add(results.HitRatioCheck, max(0, 1-e.misses/e.reads), today.hitRatio(), results.CloseHitRatio)
		add(results.MissesCheck, e.misses, today.misses, max(queriesWithin*e.misses, e.reads/1e4))
	}
	if e.server != nil {
		add(results.EntriesCheck, e.server.Entries, today.entries, sizeWithin*e.server.Entries)
		if !e.server.Memcached {
			add(results.MemoryCheck, e.server.Memory, today.memory, sizeWithin*e.server.Memory)
		}
		add(results.EvictionsCheck, e.evictions(), today.evictions, evictionsWithin*max(e.evictions(), e.misses/3))
	}
	return all
}

// question is a change to today's service.
type question struct {
	name         string
	load, memory float64 // times today's
}

var questions = []question{{"today", 1, 1}, {"3 × the load", 3, 1}, {"half the memory", 1, 0.5}, {"twice the memory", 1, 2}}

// capacity halves the memory that a cache without a limit uses.
func (q question) capacity(s service) float64 {
	if math.IsInf(s.capacity, 1) && q.memory < 1 {
		return q.memory * s.today().memory
	}
	return q.memory * s.capacity
}

func (q question) inTheory(s service) prediction { return s.predict(q.load, q.capacity(s)) }

// answer simulates the best model under each question. The other models are not simulated: their answers come from
// theory, scaled by the ratio of the simulator's answer to theory's for the best model.
func (s *solver) answer(ctx context.Context, today prediction, others []solution) (answers []results.Answer, misses [][]float64, err error) {
	for i, q := range questions {
		best := today
		if q.memory > 1 && math.IsInf(s.best.eviction.Age, 1) {
			continue
		} else if i > 0 {
			if best, _, err = s.simulate(ctx, s.best.service, q.load, q.capacity(s.best.service)); err != nil {
				return nil, nil, err
			}
		}
		all, inTheory := []float64{}, q.inTheory(s.best.service)
		for _, other := range others {
			all = append(all, q.inTheory(other.service).times(best, inTheory).misses)
		}
		misses, all = append(misses, all), append(slices.Clone(all), best.misses)
		shown := func(misses float64) float64 { return best.reads * (math.Round(1e7*misses/best.reads) / 1e7) }
		answers = append(answers, results.Answer{Question: q.name, Reads: best.reads, Misses: shown(best.misses), Fewest: shown(slices.Min(all)), Most: shown(slices.Max(all))})
	}
	return answers, misses, nil
}

// narrowing names the measurement that would narrow the widest range most. Misses has the others' answers to each question.
func (s *solver) narrowing(others []solution, misses [][]float64) string {
	first := s.known.kinds[0]
	switch {
	case first.captured == nil && s.server.Memcached:
		return "a trace of a minute's requests, such as an access log, which shows their popularity"
	case first.captured == nil:
		return "a capture of a few seconds, which shows each prefix's popularity, TTL and writes: timeout 10 redis-cli monitor > capture.txt"
	case s.server == nil && s.rival != nil && slices.ContainsFunc(others, func(o solution) bool { return math.IsInf(o.capacity, 1) != math.IsInf(s.best.capacity, 1) }):
		return "the server's INFO, which shows whether it is full"
	}
	// A longer capture tells how many keys a minute's reads touch.
	candidates := []measurement{{"a capture that is ten times as long", func(o service) (keys float64) {
		for i := range o.kinds {
			for _, b := range o.kinds[i].bands() {
				keys -= b.Keys * math.Expm1(-10*b.Reads*first.captured.seconds)
			}
		}
		return keys
	}}}
	if s.server == nil {
		candidates = append(candidates, measurement{"the server's INFO, which shows its entries and memory", func(o service) float64 { return o.today().entries }})
	}
	for i, k := range s.known.kinds {
		if k.keysFrom == "" {
			candidates = append(candidates, measurement{fmt.Sprintf("the number of rows behind %s, given as --rows %[1]s=N", k.name), func(o service) float64 { return o.kinds[i].keys }})
		}
		if k.ttlFrom == "" {
			candidates = append(candidates, measurement{fmt.Sprintf("the TTL of %s, given as --ttl %[1]s=TIME", k.name), func(o service) float64 { return o.kinds[i].TTL }})
		}
	}
	widest := slices.MaxFunc(misses, func(a, b []float64) int { return int(math.Copysign(1, relativeSpread(a)-relativeSpread(b))) })
	best, least := "", math.Inf(1)
	for _, m := range candidates {
		if left := m.remainingSpread(others, widest); left < least {
			best, least = m.name, left
		}
	}
	return best
}

func relativeSpread(values []float64) float64 {
	return stat.StdDev(values, nil) / stat.Mean(values, nil)
}

// measurement is something that could be measured, with what a model says that it would show.
type measurement struct {
	name string
	of   func(service) float64
}

// remainingSpread returns how far the answers still differ among models that would give about the same measurement.
func (m measurement) remainingSpread(models []solution, answers []float64) (sum float64) {
	shown, ordered := make([]float64, len(models)), slices.Clone(answers)
	for i, model := range models {
		shown[i] = m.of(model.service)
	}
	stat.SortWeighted(shown, ordered)
	for i := 1; i < len(ordered); i++ {
		step := ordered[i] - ordered[i-1]
		sum += step * step
	}
	return sum
}

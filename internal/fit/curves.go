package fit

// This file compares the whole trace with as many of a scenario's requests, through LRU caches of many sizes.

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/replay"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
	"github.com/cachedrill/cachedrill/workload/trace"
)

// compareCurves takes each stream's requests, in any unit.
func (j *job) compareCurves(ctx context.Context, s *scenario.Scenario, requests []float64) (curve results.FitCurve, err error) {
	fitted, reads, err := j.replayScenario(ctx, s, requests)
	if err != nil {
		return curve, err
	}
	missed := func(inTrace, inScenario int64) (a, b float64) {
		a, b = 1-float64(inTrace)/float64(j.Trace.Reads), 1-float64(inScenario)/float64(max(reads, 1))
		curve.Distance = max(curve.Distance, math.Abs(a-b))
		return a, b
	}
	sizes := sizesOf(j.keys, (*key).playedSize)
	for _, share := range replay.CurveShares() {
		entries := max(1, int64(math.Round(float64(share)*float64(j.Trace.Keys))))
		if slices.Contains(curve.Entries, float64(entries)) {
			continue
		}
		a, b := missed(j.stack.Hits(entries), fitted.Hits(entries))
		curve.Entries, curve.Trace, curve.Fitted = append(curve.Entries, float64(entries)), append(curve.Trace, a), append(curve.Fitted, b)
		if j.sized && sizes != nil && sizes.Min < sizes.Max {
			bytes := int64(math.Ceil(float64(entries) * sizes.Mean))
			a, b := missed(j.stack.HitsInBytes(bytes), fitted.HitsInBytes(bytes))
			curve.Bytes, curve.TraceByBytes, curve.FittedByBytes = append(curve.Bytes, float64(bytes)), append(curve.TraceByBytes, a), append(curve.FittedByBytes, b)
		}
	}
	curve.Close = curve.Distance <= results.CloseHitRatio
	return curve, nil
}

// replayScenario plays as many of the scenario's requests as the trace has. An update deletes its
// entry as often as the trace's writes do.
func (j *job) replayScenario(ctx context.Context, s *scenario.Scenario, weights []float64) (stack *replay.Stack, reads int64, err error) {
	for i, weight := range weights { // order is all that a replay sees
		s.Workload[i].Rate, s.Workload[i].For = &workload.Rate{Constant: new(units.Rate(1e6 * weight / floats.Sum(weights)))}, nil
	}
	population := workload.NewPopulation(s.Data, s.Workload, s.Seed)
	generator := population.Generator(0, units.MaxDuration)
	stack, chance := replay.NewStack(j.sized), random.New(s.Seed, "invalidations")
	deleting := float64(j.ops[trace.Delete]) / float64(max(1, j.ops[trace.Delete]+j.ops[trace.Write]))
	arrivals, requests := make([]workload.Arrival, 1024), make([]trace.Request, 1024)
	for left := j.requests(); left > 0 && ctx.Err() == nil; {
		n := generator.Fill(arrivals[:min(left, int64(len(arrivals)))])
		for i, a := range arrivals[:n] {
			switch requests[i] = (trace.Request{Key: uint64(a.Key), Size: population.Size(a.Key), Op: trace.Write}); {
			case a.Op == rows.Read:
				requests[i].Op = trace.Read
				reads++
			case a.Op == rows.Update && chance.Float() < deleting:
				requests[i].Op = trace.Delete
			}
		}
		stack.Play(requests[:n])
		left -= int64(n)
	}
	return stack, reads, ctx.Err()
}

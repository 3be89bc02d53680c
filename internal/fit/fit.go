// Package fit describes a recorded trace, and writes a scenario that behaves like it.
package fit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/replay"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
	"github.com/cachedrill/cachedrill/workload/trace"
)

// closeEnough is the difference in miss ratio up to which the scenario may stand in for the trace.
const closeEnough = 0.02

// Run reads a trace once. It opens the trace itself, to learn its keys' names.
func Run(ctx context.Context, open func(trace.Options) (*trace.Reader, error), options trace.Options) (*results.Fit, error) {
	c, stack := &census{ttls: map[float64]int64{}, pace: pace{step: time.Second}}, replay.NewStack()
	options.Named = c.learnName
	reader, err := open(options)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	if err := reader.Each(func(requests []trace.Request) error {
		c.count(requests)
		stack.Play(requests)
		return ctx.Err()
	}); err != nil {
		return nil, err
	}
	if c.ops = reader.Counts; c.ops[trace.Read] == 0 {
		return nil, trace.Error{Name: reader.Name, Err: errors.New("it holds no reads, so there is no popularity to fit")}
	}
	f := c.summary(reader)
	f.Trace.Keys = stack.Keys()
	f.Scenario = write(f, c)
	s, err := scenario.Parse("scenario.yaml", []byte(f.Scenario))
	if err != nil {
		return nil, fmt.Errorf("the fitted scenario is not valid: %s", err.Error())
	}
	fitted, reads, err := replayScenario(ctx, s, c)
	if err != nil {
		return nil, err
	}
	if f.Curve = compareCurves(stack, fitted, f.Trace.Reads, max(reads, 1)); !f.Curve.Close {
		f.Scenario = fmt.Sprintf("# A poor fit: its miss ratio is up to %.3f from the trace's. Use the trace itself as a stream.\n", f.Curve.Distance) + f.Scenario
	}
	return f, nil
}

// compareCurves sets LRU's miss ratios on the trace beside those on the fitted scenario.
func compareCurves(recorded, fitted *replay.Stack, recordedReads, fittedReads int64) (curve results.FitCurve) {
	for _, share := range replay.CurveShares() {
		entries := max(1, math.Round(float64(share)*float64(recorded.Keys())))
		if slices.Contains(curve.Entries, entries) {
			continue
		}
		inTrace := 1 - float64(recorded.Hits(int64(entries)))/float64(recordedReads)
		inScenario := 1 - float64(fitted.Hits(int64(entries)))/float64(fittedReads)
		curve.Entries = append(curve.Entries, entries)
		curve.Trace = append(curve.Trace, inTrace)
		curve.Fitted = append(curve.Fitted, inScenario)
		curve.Distance = max(curve.Distance, math.Abs(inTrace-inScenario))
	}
	curve.Close = curve.Distance <= closeEnough
	return curve
}

func (c *census) summary(reader *trace.Reader) *results.Fit {
	c.keys = slices.DeleteFunc(c.keys, func(k key) bool { return k.requests() == 0 })
	f := &results.Fit{
		Format: results.Format, Trace: replay.Describe(reader), Duration: results.Null,
		Rate:  results.FitRate{Mean: results.Null, Peak: results.Null, Points: []float64{}},
		Sizes: c.sizes(), TTLs: c.commonTTLs(), Prefixes: c.prefixes(),
		HotKeys: c.top((*key).requests), BigKeys: c.top(func(k *key) int64 { return int64(k.size) }),
	}
	if c.pace.last > 0 && reader.Disorder() == nil {
		f.Duration, f.Rate = results.Number(c.pace.duration().Seconds()), c.pace.rates(c.requests())
	}
	var counts []int64
	for _, k := range c.keys {
		if k.reads > 0 {
			counts = append(counts, k.reads)
		}
		if k.requests() == 1 {
			f.SeenOnce++
		}
	}
	f.Zipf = fitZipf(counts)
	return f
}

// replayScenario plays as many of the scenario's requests as the trace has. An update deletes its
// entry as often as the trace's writes do.
func replayScenario(ctx context.Context, s *scenario.Scenario, c *census) (stack *replay.Stack, reads int64, err error) {
	stream := s.Workload[0]
	stream.Rate = &workload.Rate{Constant: new(units.Rate(1e6))} // order is all that a replay sees
	generator := workload.NewPopulation(s.Data, []workload.Stream{stream}, s.Seed).Generator(0, units.MaxDuration)
	stack, chance := replay.NewStack(), random.New(s.Seed, "invalidations")
	deleting := float64(c.ops[trace.Delete]) / float64(max(1, c.ops[trace.Delete]+c.ops[trace.Write]))
	arrivals, requests := make([]workload.Arrival, 1024), make([]trace.Request, 1024)
	for left := c.requests(); left > 0 && ctx.Err() == nil; {
		n := generator.Fill(arrivals[:min(left, int64(len(arrivals)))])
		for i, a := range arrivals[:n] {
			switch requests[i] = (trace.Request{Key: uint64(a.Key), Op: trace.Write}); {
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

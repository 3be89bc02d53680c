// Package fit writes a scenario that behaves like a recorded trace, or like the running service that some files show.
package fit

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/production"
	"github.com/cachedrill/cachedrill/internal/replay"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/workload/trace"
)

// job is a trace that has been read.
type job struct {
	*results.Fit
	*census
	stack *replay.Stack
	sized bool
}

// Input is what to fit.
type Input struct {
	// Open is nil without a trace. Run opens the trace itself, to learn its keys' names.
	Open    func(trace.Options) (*trace.Reader, error)
	Options trace.Options
	Files   production.Files
	Given   Given
}

// fewReads is too few for a capture to describe a service by itself.
const fewReads = 1000

// Run writes a running service as a scenario if the input shows one. Otherwise it writes one that behaves like the trace from an empty cache.
func Run(ctx context.Context, in Input) (*results.Fit, error) {
	if in.Open == nil {
		f := &results.Fit{Format: results.Format, Duration: results.Null}
		return f, fitService(ctx, f, nil, in.Files, in.Given)
	}
	j, err := read(ctx, in.Open, in.Options)
	if err != nil {
		return nil, err
	}
	running := j.all.misses() > 0 && j.all.reads >= fewReads && !j.startsEmpty()
	if running || in.Files.Snapshots != nil || in.Files.Statements != nil || len(in.Given.Rows)+len(in.Given.TTLs) > 0 {
		return j.Fit, fitService(ctx, j.Fit, j, in.Files, in.Given)
	}
	return j.Fit, j.fitTrace(ctx)
}

// read reads a trace once.
func read(ctx context.Context, open func(trace.Options) (*trace.Reader, error), options trace.Options) (*job, error) {
	c := &census{ttls: map[float64]int64{}, timeline: timeline{step: time.Second}}
	options.Named = c.learnName
	reader, err := open(options)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	stack := replay.NewStack(reader.Sized)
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
	j := &job{Fit: c.summary(reader), census: c, stack: stack, sized: reader.Sized}
	j.Trace.Keys, j.Simulated = stack.Keys(), int64(len(c.start))
	if j.Trace.Keys == c.requests() && j.Trace.Keys >= fewKeys {
		return nil, trace.Error{Name: reader.Name, Err: errNoRepeat(reader.Columns())}
	}
	return j, nil
}

func (j *job) fitTrace(ctx context.Context) error {
	if j.Duration.IsNull() {
		for i := range j.start {
			j.start[i].Time = time.Duration(i) * time.Second / assumedRate
		}
	}
	best, err := j.choose(ctx)
	if err != nil {
		return err
	}
	j.Groups, j.Curve, j.Checks, j.Close = len(best.groups), best.curve, best.checks, best.close()
	if j.Scenario = j.write(best.model); !j.Close {
		j.Scenario = "# A poor fit: the report shows where it differs from the trace. Use the trace itself as a stream.\n" + j.Scenario
	}
	return nil
}

// fewKeys is how many keys an example typed by hand may have without a repeat.
const fewKeys = 20

func errNoRepeat(columns string) error {
	const cause = "no key occurs twice, so there is no popularity to fit"
	if columns == "" {
		return errors.New(cause + "; if it is a table, choose the key's column with --key")
	}
	return errors.New(cause + "; it was read with " + columns + ", so choose another column with --key")
}

// candidate is a model with how it did.
type candidate struct {
	model
	curve  results.FitCurve
	checks []results.FitCheck // nil until it has been simulated
}

func (c *candidate) close() bool {
	return c.curve.Close && c.checks != nil && !slices.ContainsFunc(c.checks, func(check results.FitCheck) bool { return !check.Close })
}

// choose takes one Zipf law if that behaves like the trace, since it is easy to read and edit. It takes
// groups of keys if they behave like it, or come clearly closer.
func (j *job) choose(ctx context.Context) (*candidate, error) {
	best, err := j.try(ctx, j.groupsBy(oneLaw))
	if err != nil || best.close() {
		return best, err
	}
	grouped, err := j.try(ctx, j.groupsBy(groupKeys))
	if err != nil {
		return nil, err
	}
	if grouped.curve.Close || grouped.curve.Distance < best.curve.Distance-results.CloseHitRatio {
		best = grouped
	}
	if best.checks == nil {
		err = j.finish(ctx, best)
	}
	return best, err
}

// try simulates a model only if its curves are close, since those take far less time.
func (j *job) try(ctx context.Context, groups []group) (c *candidate, err error) {
	c = &candidate{model: newModel(j.Fit, j.census, groups)}
	s, err := parse(j.write(c.model))
	if err != nil {
		return nil, err
	}
	var requests []float64
	for _, g := range groups {
		requests = append(requests, g.reads+g.writes)
	}
	if c.curve, err = j.compareCurves(ctx, s, requests); err != nil || !c.curve.Close {
		return c, err
	}
	return c, j.finish(ctx, c)
}

func (j *job) finish(ctx context.Context, c *candidate) (err error) {
	if j.all.misses() > 0 {
		if c.model, err = j.solveCapacity(ctx, c.model); err != nil {
			return err
		}
	}
	c.checks, err = j.check(ctx, c.model)
	return err
}

func (c *census) summary(reader *trace.Reader) *results.Fit {
	c.keys = slices.DeleteFunc(c.keys, func(k key) bool { return k.requests() == 0 })
	f := &results.Fit{
		Format: results.Format, Trace: replay.Describe(reader), Duration: results.Null,
		Rate:  results.FitRate{Mean: results.Null, Peak: results.Null, Points: []float64{}},
		Sizes: sizesOf(c.keys, (*key).statedSize), TTLs: c.commonTTLs(), Prefixes: c.prefixes(),
		HotKeys: c.top((*key).requests), BigKeys: c.top(func(k *key) int64 { return int64(k.size) }),
	}
	if c.timeline.last > 0 && reader.Disorder() == nil {
		f.Duration, f.Rate = results.Number(c.timeline.duration().Seconds()), c.timeline.rates(c.requests())
	}
	for _, k := range c.keys {
		if k.requests() == 1 {
			f.SeenOnce++
		}
	}
	f.Zipf = fitZipf(readCounts(c.keys))
	return f
}

// Package replay plays a recorded trace against eviction policies, and counts their misses.
package replay

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload/trace"
)

// job is one replay.
type job struct {
	Options
	ctx     context.Context
	reader  *trace.Reader
	all     tally // of the whole trace, whatever the sample
	sampled tally
	keys    int64 // distinct, in the sample; 0 unless they were counted
	stack   *Stack
	pairs   []pair
}

// pair is one policy at one capacity.
type pair struct {
	policy string
	Capacity
	stacked bool // the stack answers for it
	cache   *cache
}

// stackFrom is the number of LRU sizes from which one stack is faster than a cache for each.
const stackFrom = 5

// Run reads the trace once. A mistake in it, or an option that it cannot serve, is a trace.Error.
func Run(ctx context.Context, reader *trace.Reader, options Options) (*results.Replay, error) {
	options.fill()
	if err := options.check(reader); err != nil {
		return nil, trace.Error{Name: reader.Name, Err: err}
	}
	j := &job{Options: options, ctx: ctx, reader: reader}
	j.plan()
	from, nextReads := source(j.intake), []int64(nil)
	foresee := slices.Contains(j.Policies, "belady")
	if foresee || slices.ContainsFunc(j.pairs, func(p pair) bool { return p.Share > 0 && !p.stacked }) {
		s, err := newSpool(from, foresee)
		if err != nil {
			return nil, err
		}
		defer s.close()
		from, nextReads, j.keys = s.each, s.nextReads, int64(s.keys.Len())
		*s = spool{file: s.file}
	}
	if err := feed(ctx, from, j.players(nextReads), j.Jobs); err != nil {
		return nil, err
	}
	if j.stack != nil && j.stack.deepest == bottomless {
		j.keys = j.stack.Keys()
	}
	if j.all.reads == 0 {
		return nil, trace.Error{Name: reader.Name, Err: errors.New("it holds no reads, so nothing can miss")}
	}
	return j.results()
}

func (j *job) plan() {
	sizes, deepest := 0, int64(0)
	for _, c := range j.Capacities {
		if c.Bytes == 0 {
			sizes, deepest = sizes+1, max(deepest, j.shrink(int64(c.Entries)))
		}
		if c.Share > 0 || j.Curve {
			deepest = bottomless
		}
	}
	if j.Curve || slices.Contains(j.Policies, "lru") && (sizes >= stackFrom || deepest == bottomless) {
		j.stack = newStack(deepest, j.Curve && j.reader.Sized)
	}
	for _, policy := range j.Policies {
		for _, c := range j.Capacities {
			j.pairs = append(j.pairs, pair{policy: policy, Capacity: c, stacked: j.stack != nil && policy == "lru" && c.Bytes == 0})
		}
	}
}

func (j *job) players(nextReads []int64) (all []player) {
	if j.stack != nil {
		all = append(all, j.stack)
	}
	for i := range j.pairs {
		if p := &j.pairs[i]; !p.stacked {
			p.cache = newCache(p.policy, j.shrink(j.size(p.Capacity)), p.Bytes > 0, nextReads)
			all = append(all, p.cache)
		}
	}
	return all
}

// shrink scales a size down to the sample, and grow a count back up from it.
func (j *job) shrink(size int64) int64 {
	return max(1, int64(math.Round(float64(size)*float64(j.Sample))))
}

func (j *job) grow(count int64) int64 { return int64(math.Round(float64(count) / float64(j.Sample))) }

// size returns a capacity's entries or bytes.
func (j *job) size(c Capacity) int64 { return int64(c.Bytes) + c.entries(j.grow(j.keys)) }

// fewEntries is the size of a sampled cache below which its misses say little.
const fewEntries = 100

func (j *job) results() (*results.Replay, error) {
	r := &results.Replay{Format: 1, Trace: Describe(j.reader), Sample: float64(j.Sample)}
	r.Trace.Keys = j.grow(j.keys)
	if j.sampled.reads == 0 {
		return nil, trace.Error{Name: j.reader.Name, Err: fmt.Errorf("a sample of %v holds none of its reads; take a larger one", j.Sample)}
	}
	for _, p := range j.pairs {
		r.Results = append(r.Results, j.result(p))
	}
	if j.Sample < 1 && slices.ContainsFunc(j.pairs, func(p pair) bool {
		return p.Bytes == 0 && j.shrink(j.size(p.Capacity)) < fewEntries || p.cache != nil && p.Bytes > 0 && p.cache.keys.Len() < fewEntries
	}) {
		r.Trace.Notes = append(r.Trace.Notes, "The sample leaves the smallest caches under 100 entries, so their figures are rough. Take a larger one for them.")
	}
	if j.Curve {
		for step := 0; step <= 60; step++ {
			entries := max(1, int64(math.Round(float64(r.Trace.Keys)*math.Pow(10, float64(step-60)/20))))
			if len(r.Curve) == 0 || entries > r.Curve[len(r.Curve)-1].Capacity {
				p := pair{policy: "lru", stacked: true}
				p.Entries = units.Count(entries)
				r.Curve = append(r.Curve, j.result(p))
			}
		}
		for _, target := range j.Targets {
			r.Targets = append(r.Targets, j.target(float64(target)))
		}
	}
	return r, nil
}

// result divides a sample's misses by the reads that it should have had, not by those it had. Whether
// a few hot keys fell into it then hardly matters (Waldspurger et al., "Efficient MRC Construction
// with SHARDS", FAST 2015).
func (j *job) result(p pair) results.Misses {
	m := results.Misses{Policy: p.policy, Capacity: j.size(p.Capacity), Unit: "entries", Share: float64(p.Share), Requests: j.all.reads, ByteMissRatio: results.Null}
	var missed tally
	if p.stacked {
		hits := j.stack.hitsWithin(j.shrink(m.Capacity))
		missed = tally{j.sampled.reads - hits.reads, j.sampled.bytes - hits.bytes}
	} else {
		missed = p.cache.missed
	}
	if p.Bytes > 0 {
		m.Unit = "bytes"
	}
	m.Misses = min(j.grow(missed.reads), j.all.reads)
	m.MissRatio = float64(m.Misses) / float64(j.all.reads)
	if j.reader.Sized {
		m.ByteMissRatio = results.Number(min(1, float64(j.grow(missed.bytes))/float64(j.all.bytes)))
	}
	return m
}

func (j *job) target(hitRatio float64) results.Target {
	misses := math.Floor((1-hitRatio)*float64(j.all.reads)*float64(j.Sample) + 1e-6)
	t := results.Target{HitRatio: hitRatio, Entries: results.Null, Bytes: results.Null}
	if entries, bytes := j.stack.least(j.sampled.reads - int64(misses)); entries > 0 {
		if t.Entries = results.Number(j.grow(entries)); bytes > 0 {
			t.Bytes = results.Number(j.grow(int64(math.Ceil(bytes))))
		}
	}
	return t
}

// Describe sums up a trace that has been read.
func Describe(r *trace.Reader) results.Trace {
	return results.Trace{
		Name: r.Name, Format: r.Format, Reads: r.Counts[trace.Read], Writes: r.Counts[trace.Write] + r.Counts[trace.Increment],
		Deletes: r.Counts[trace.Delete], Fills: r.Counts[trace.Fill], Notes: r.Notes(),
	}
}

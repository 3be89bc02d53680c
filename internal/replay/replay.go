// Package replay plays a recorded trace against eviction policies, and counts their misses.
package replay

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/results"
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
	stacked bool // its misses come from the LRU stack, and it needs no cache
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
	withNextReads := slices.Contains(j.Policies, "belady")
	if withNextReads || slices.ContainsFunc(j.pairs, func(p pair) bool { return p.Share > 0 && !p.stacked }) {
		s, err := newSpool(from, withNextReads)
		if err != nil {
			return nil, err
		}
		defer s.close()
		from, nextReads = s.each, s.nextReads
		j.keys = int64(s.keys.Len())
		*s = spool{file: s.file} // frees its tables before the caches grow
	}
	if err := feed(ctx, from, j.players(nextReads), j.Jobs); err != nil {
		return nil, err
	}
	if j.stack != nil && j.stack.deepest == unlimitedDepth {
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
			sizes++
			deepest = max(deepest, j.shrink(int64(c.Entries)))
		}
		if c.Share > 0 || j.Curve {
			deepest = unlimitedDepth
		}
	}
	if j.Curve || slices.Contains(j.Policies, "lru") && (sizes >= stackFrom || deepest == unlimitedDepth) {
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

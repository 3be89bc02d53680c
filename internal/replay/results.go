package replay

// This file turns the counts of a replay into its results.

import (
	"fmt"
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload/trace"
)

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
	if j.Sample < 1 && slices.ContainsFunc(j.pairs, j.rough) {
		r.Trace.Notes = append(r.Trace.Notes, "The sample leaves the smallest caches under 100 entries, so their figures are rough. Take a larger one for them.")
	}
	if j.Curve {
		r.Curve = j.curve(r.Trace.Keys)
		for _, target := range j.Targets {
			r.Targets = append(r.Targets, j.target(float64(target)))
		}
	}
	return r, nil
}

func (j *job) rough(p pair) bool {
	if p.Bytes > 0 {
		return p.cache.keys.Len() < fewEntries
	}
	return j.shrink(j.size(p.Capacity)) < fewEntries
}

// curve returns LRU's misses from a thousandth of the keys to all, at 20 sizes for each tenfold.
func (j *job) curve(keys int64) (points []results.Misses) {
	for step := -60; step <= 0; step++ {
		entries := max(1, int64(math.Round(float64(keys)*math.Pow(10, float64(step)/20))))
		if len(points) == 0 || entries > points[len(points)-1].Capacity {
			p := pair{policy: "lru", stacked: true}
			p.Entries = units.Count(entries)
			points = append(points, j.result(p))
		}
	}
	return points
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
		t.Entries = results.Number(j.grow(entries))
		if bytes > 0 {
			t.Bytes = results.Number(j.grow(int64(math.Ceil(bytes))))
		}
	}
	return t
}

// Describe sums up a trace that has been read.
func Describe(r *trace.Reader) results.Trace {
	return results.Trace{
		Name: r.Name, Format: r.Format, Columns: r.Columns(), Reads: r.Counts[trace.Read], Writes: r.Counts[trace.Write] + r.Counts[trace.Increment],
		Deletes: r.Counts[trace.Delete], Fills: r.Counts[trace.Fill], Notes: r.Notes(),
	}
}

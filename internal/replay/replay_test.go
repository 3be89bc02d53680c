package replay

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload/trace"
)

type step struct {
	op        string
	key, size int64
}

// draw returns requests of about Zipf 1, of which a share are writes or deletes.
func draw(seed uint64, n int, keys, changes float64) []step {
	source, steps := random.New(seed, "trace"), make([]step, n)
	for i := range steps {
		key := int64(math.Pow(keys, source.Float()))
		if steps[i] = (step{"get", key, 1 + key*7%50}); source.Float() < changes {
			steps[i].op = []string{"set", "del"}[source.Below(2)]
		}
	}
	return steps
}

func run(t *testing.T, steps []step, options Options, capacities ...string) *results.Replay {
	t.Helper()
	text := []byte("op,key,size\n")
	for _, s := range steps {
		text = fmt.Appendf(text, "%s,%d,%d\n", s.op, s.key, s.size)
	}
	for _, c := range capacities {
		capacity, err := ParseCapacity(c)
		if err != nil {
			t.Fatal(err)
		}
		options.Capacities = append(options.Capacities, capacity)
	}
	reader, err := trace.NewReader(strings.NewReader(string(text)), "t.csv", trace.Options{})
	if err != nil {
		t.Fatal(err)
	}
	r, err := Run(t.Context(), reader, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// slowMisses keeps the cache as a list, the next victim of LRU and FIFO first.
func slowMisses(steps []step, m results.Misses) (misses int64, byteRatio float64) {
	var held []step
	var bytes, missedBytes int64
	weight := func(list ...step) (sum int64) {
		for _, s := range list {
			if m.Unit == "entries" {
				s.size = 1
			}
			sum += s.size
		}
		return sum
	}
	for now, s := range steps {
		nextRead := func(e step) int {
			if at := slices.IndexFunc(steps[now:], func(later step) bool { return later.key == e.key }); at >= 0 && steps[now+at].op == "get" {
				return at
			}
			return len(steps)
		}
		at := slices.IndexFunc(held, func(e step) bool { return e.key == s.key })
		if s.op == "get" {
			if bytes += s.size; at < 0 {
				misses, missedBytes = misses+1, missedBytes+s.size
			}
		}
		switch {
		case at >= 0 && s.op == "del":
			held = slices.Delete(held, at, at+1)
		case at >= 0 && m.Policy == "lru":
			held = append(slices.Delete(held, at, at+1), s)
		case at < 0 && s.op != "del" && weight(s) <= m.Capacity:
			for weight(held...)+weight(s) > m.Capacity {
				victim := 0
				if m.Policy == "belady" {
					victim = slices.Index(held, slices.MaxFunc(held, func(a, b step) int { return nextRead(a) - nextRead(b) }))
				}
				held = slices.Delete(held, victim, victim+1)
			}
			held = append(held, s)
		}
	}
	return misses, float64(missedBytes) / float64(bytes)
}

func wantSlowMisses(t *testing.T, steps []step, all []results.Misses) {
	t.Helper()
	for _, m := range all {
		if misses, byteRatio := slowMisses(steps, m); m.Misses != misses || float64(m.ByteMissRatio) != byteRatio {
			t.Errorf("%+v, want %d misses and %g of bytes", m, misses, byteRatio)
		}
	}
}

func TestReplayEqualsASlowCache(t *testing.T) {
	for seed := range uint64(6) {
		steps := draw(seed, 12_000, 400, float64(seed%3)/4)
		wantSlowMisses(t, steps, run(t, steps, Options{Policies: []string{"lru", "fifo"}}, "1", "30", "0.04kB", "0.9kB").Results)
		wantSlowMisses(t, steps, run(t, steps, Options{Policies: []string{"lru"}}, "1", "2", "9", "30", "70").Results)
		wantSlowMisses(t, steps[:1500], run(t, steps[:1500], Options{Policies: []string{"belady", "fifo"}}, "1", "12", "10%").Results)
		r := run(t, steps, Options{Policies: []string{"lru"}, Curve: true})
		wantSlowMisses(t, steps, append(r.Results, r.Curve...))
	}
}

// A trace of reads alone takes the loops that skip a policy's calls. One delete in each batch keeps it out of them.
func TestRunsOfHitsEqualSingleRequests(t *testing.T) {
	reads, policies := draw(1, 20_000, 2000, 0), []string{"lru", "fifo", "clock", "sieve", "s3fifo", "arc", "lfu", "w-tinylfu", "noeviction"}
	var mixed []step
	for part := range slices.Chunk(reads, guessBatch/4) {
		mixed = append(append(mixed, step{"del", 0, 1}), part...)
	}
	fast, slow := run(t, reads, Options{Policies: policies}, "3", "200", "2kB"), run(t, mixed, Options{Policies: policies}, "3", "200", "2kB")
	if !slices.Equal(fast.Results, slow.Results) {
		t.Errorf("%v\nwant %v", fast.Results, slow.Results)
	}
}

func TestATargetIsTheLeastCacheThatReachesIt(t *testing.T) {
	for _, changes := range []float64{0, 0.2} {
		steps := draw(1, 8000, 500, changes)
		r := run(t, steps, Options{Policies: []string{"lru"}, Curve: true, Targets: []units.Ratio{0.6, 0.999}})
		hitRatio := func(capacity results.Number, unit string) float64 {
			misses, _ := slowMisses(steps, results.Misses{Policy: "lru", Capacity: int64(capacity), Unit: unit})
			return 1 - float64(misses)/float64(r.Trace.Reads)
		}
		least := r.Targets[0]
		if hitRatio(least.Entries, "entries") < 0.6 || hitRatio(least.Entries-1, "entries") >= 0.6 ||
			hitRatio(least.Bytes*1.02, "bytes") < 0.6 || hitRatio(least.Bytes*0.98, "bytes") >= 0.6 || !r.Targets[1].Entries.IsNull() {
			t.Errorf("with %g changes: %+v", changes, r.Targets)
		}
	}
}

func TestJobsChangeNothingAndASampleLittle(t *testing.T) {
	steps, policies := draw(1, roundSize+50_000, 200_000, 0), []string{"lru", "s3fifo"}
	one := run(t, steps, Options{Policies: policies, Jobs: 1}, "5k", "500kB").Results
	if many := run(t, steps, Options{Policies: policies, Jobs: 4}, "5k", "500kB").Results; !slices.Equal(one, many) {
		t.Errorf("%v with one job, %v with four", one, many)
	}
	for i, m := range run(t, steps, Options{Policies: policies, Sample: 0.1}, "5k", "500kB").Results {
		if math.Abs(m.MissRatio-one[i].MissRatio) > 0.02 || m.Requests != one[i].Requests || m.Misses == one[i].Misses {
			t.Errorf("sampled %+v, whole %+v", m, one[i])
		}
	}
}

func TestABoundedStackForgetsKeysBelowItsDepth(t *testing.T) {
	s := newStack(100, false)
	for key := range uint64(100_000) {
		s.Play([]trace.Request{{Key: key}})
	}
	if s.index.Len() > leastPositions || s.top > leastPositions {
		t.Errorf("it holds %d keys in %d positions", s.index.Len(), s.top)
	}
}

package evict

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/units"
)

func TestPoliciesEqualTheirModels(t *testing.T) {
	for _, policy := range []string{"lru", "fifo", "clock", "sieve", "lfu", "arc", "s3fifo", "w-tinylfu"} {
		for seed := range uint64(48) {
			source := random.New(seed, "operations")
			capacity := []int64{1, 2, 5, 16, 50, 230}[seed%6]
			heaviest := min(uint64(capacity), []uint64{1, 9}[seed/6%2])
			c, m := newCache(t, policy, capacity), &model{policy: policy, capacity: capacity, sketch: sketch{seed: 1}}
			for step := range 2500 {
				e := Entry{Key: skewedKey(&source, 4*uint64(capacity)/heaviest+3), Weight: 1 + int64(source.Below(heaviest))}
				switch chance, resident := source.Float(), c.slots.Get(e.Key) != 0; {
				case resident && chance < 0.1:
					c.remove(e.Key)
					m.remove(e.Key)
				case resident && chance < 0.25:
					c.replace(e)
					m.replace(e.Key, e.Weight)
				default:
					c.get(e)
					m.get(e.Key, e.Weight)
				}
				if !slices.Equal(c.evicted, m.evicted) {
					t.Fatalf("%s, seed %d, step %d: evicted %v, the model %v", policy, seed, step, c.evicted, m.evicted)
				}
			}
		}
	}
}

// After any history, a policy gives up each entry that it may evict exactly once, and no other.
func TestPoliciesEvictExactlyTheirScope(t *testing.T) {
	for _, kind := range Kinds() {
		c, source := newCache(t, kind.Name, 200), random.New(1, kind.Name)
		c.now = -time.Minute
		for range 20_000 {
			c.now += 4 * time.Millisecond
			e := Entry{Key: skewedKey(&source, 300), Weight: 1 + int64(source.Below(3)), Expires: c.now + units.Never}
			if source.Float() < 0.7 {
				e.Expires = c.now + time.Duration(source.Below(1e12))
			}
			switch chance, resident := source.Float(), c.slots.Get(e.Key) != 0; {
			case resident && chance < 0.2:
				c.remove(e.Key)
			case resident && chance < 0.5:
				c.replace(e)
			default:
				c.get(e)
			}
		}
		var want []uint64
		for slot, e := range c.entries[1:] {
			spared := kind.Name == "noeviction" || strings.HasPrefix(kind.Name, "volatile") && e.Expires > 24*time.Hour
			if c.slots.Get(e.Key) == Slot(slot+1) && !spared {
				want = append(want, e.Key)
			}
		}
		c.evicted = nil
		c.makeRoom(c.capacity + 1)
		slices.Sort(want)
		if slices.Sort(c.evicted); !slices.Equal(c.evicted, want) {
			t.Errorf("%s gave up %v, want %v", kind.Name, c.evicted, want)
		}
	}
}

// The figures are those of Redis 7.0.15 under maxmemory, from empty: 200,000 keys, a set after each
// miss, about 20,000 entries resident. The second of two equal periods is counted.
func TestSampledPoliciesMatchRedis(t *testing.T) {
	traces := map[float64][]uint64{0.8: zipfTrace(4_800_000, 200_000, 0.8), 1: zipfTrace(800_000, 200_000, 1)}
	for _, want := range []struct {
		policy        string
		zipf          float64
		rate, seconds int
		hitRatio      float64
	}{
		{"allkeys-lru", 0.8, 20_000, 20, 0.4711},
		{"allkeys-lfu", 0.8, 20_000, 20, 0.5302},
		{"allkeys-random", 0.8, 20_000, 20, 0.4345},
		{"allkeys-lru", 1, 20_000, 20, 0.7494},
		{"allkeys-lfu", 1, 20_000, 20, 0.7802},
		{"allkeys-random", 1, 20_000, 20, 0.7154},
		{"allkeys-lfu", 0.8, 20_000, 120, 0.5453},
		{"allkeys-lru", 0.8, 4000, 30, 0.4704},
	} {
		c, period, hits := newCache(t, want.policy, 20_000), want.rate*want.seconds, 0
		for i, key := range traces[want.zipf][:2*period] {
			c.now += time.Second / time.Duration(want.rate)
			if c.get(plain(key)) && i >= period {
				hits++
			}
		}
		got := float64(hits) / float64(period)
		t.Logf("%+v: %.4f", want, got)
		if math.Abs(got-want.hitRatio) > 0.01 {
			t.Errorf("%+v: got %.4f", want, got)
		}
	}
}

// With no more entries than one sample, Redis's choice is exact.
func TestSampledPoliciesRankBySecondsCountsAndExpiry(t *testing.T) {
	for policy, want := range map[string]uint64{"volatile-lru": 0, "volatile-lfu": 1, "volatile-ttl": 2} {
		c := newCache(t, policy, 4)
		c.get(plain(9))
		for key, uses := range []int{200, 1, 200} {
			c.now += time.Second
			for range uses {
				c.get(Entry{Key: uint64(key), Weight: 1, Expires: time.Hour - c.now})
			}
		}
		if c.get(plain(10)); !slices.Equal(c.evicted, []uint64{want}) {
			t.Errorf("%s evicted %v, want %d", policy, c.evicted, want)
		}
	}
}

func TestTinyLFUBeatsLRUOnSteadyPopularity(t *testing.T) {
	trace, hits := zipfTrace(200_000, 20_000, 0.8), map[string]float64{}
	for _, policy := range []string{"lru", "w-tinylfu"} {
		c := newCache(t, policy, 1000)
		for _, key := range trace {
			if c.get(plain(key)) {
				hits[policy]++
			}
		}
	}
	best := float64(len(slices.DeleteFunc(trace, func(key uint64) bool { return key >= 1000 })))
	if got := hits["w-tinylfu"]; got > best || got < (hits["lru"]+best)/2 {
		t.Errorf("hits %v; keeping the top keys gives %v", hits, best)
	}
}

func TestSketchCountsSaturatesAndHalves(t *testing.T) {
	var s sketch
	s.resize(1000)
	for key := range uint64(40) {
		for range key {
			s.count(key)
		}
	}
	for _, divisor := range []uint64{1, 2} {
		for key := range uint64(40) {
			if got, want := s.estimate(key), min(key, 15)/divisor; got != want {
				t.Errorf("key %d: estimate %d, want %d", key, got, want)
			}
		}
		s.halve()
	}
}

// The figures are those of Redis 7.0.15 with 20-byte keys.
func TestRedisBytes(t *testing.T) {
	for size, want := range map[int64][2]float64{100: {203, 245}, 1000: {1115, 1157}, 1024: {1370, 1413}} {
		for i, hasTTL := range []bool{false, true} {
			if got := RedisBytes(size, hasTTL); math.Abs(float64(got)/want[i]-1) > 0.01 {
				t.Errorf("RedisBytes(%d, %v) = %d, want %v", size, hasTTL, got, want[i])
			}
		}
	}
}

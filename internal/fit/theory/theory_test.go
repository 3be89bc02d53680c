package theory

import (
	"math"
	"testing"

	"github.com/cachedrill/cachedrill/internal/random"
)

// follow plays one key's reads and writes, one by one.
func follow(r Rules, b Band, eviction Eviction, source *random.Source) (s State) {
	const events = 100_000
	var now, stored, used, evictAt float64
	fillAt, cached := math.Inf(1), false
	store := func(at float64) {
		cached, stored, used, fillAt, evictAt = true, at, at, math.Inf(1), at+eviction.Age*source.Exp()
	}
	for range events {
		from := now
		if now += source.Exp() / (b.Reads + b.Writes); fillAt <= now {
			from = fillAt
			store(fillAt)
		}
		if cached {
			if !eviction.Random {
				evictAt = used + eviction.Age
			}
			end := min(stored+r.TTL, used+r.Idle, evictAt, now)
			s.Entries, s.Left, cached = s.Entries+end-from, s.Left+(end-from)*(stored+r.TTL-(from+end)/2), end == now
			if end == evictAt {
				s.Evictions++
			}
		}
		switch write := source.Float()*(b.Reads+b.Writes) < b.Writes; {
		case write && r.Updates:
			store(now)
		case write:
			cached = false
		case cached:
			used = now
		default:
			s.Misses, fillAt = s.Misses+1, min(fillAt, now+r.Fill)
		}
	}
	return State{Misses: s.Misses / now, Evictions: s.Evictions / now, Entries: s.Entries / now, Left: s.Left / now}
}

func TestTheoryAgreesWithFollowingAKey(t *testing.T) {
	for seed := range uint64(100) {
		source := random.New(seed, "theory")
		around := func(value float64) float64 { return value * math.Exp(4*source.Float()-2) }
		maybe := func(value float64) float64 { return []float64{around(value), math.Inf(1)}[source.Below(2)] }
		r := Rules{TTL: around(5), Idle: maybe(5), Fill: around(0.01), Updates: source.Below(2) == 0}
		b, eviction := Band{Keys: 1, Reads: 1, Writes: around(0.1)}, Eviction{Age: maybe(1), Random: source.Below(3) == 0}
		got, want := r.Steady([]Band{b}, eviction), follow(r, b, eviction, &source)
		if max(math.Abs(got.Misses-want.Misses), math.Abs(got.Entries-want.Entries), math.Abs(got.Evictions-want.Evictions), math.Abs(got.Left-want.Left)/r.TTL) > 0.015 {
			t.Errorf("%+v, %+v, %+v:\ngot  %+v\nwant %+v", r, b, eviction, got, want)
		}
	}
}

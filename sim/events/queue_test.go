package events

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func pop(q *Queue, limit time.Duration) (time.Duration, Event, bool) {
	for at, event := range q.Due(limit) {
		return at, event, true
	}
	return 0, 0, false
}

// Bursts within a few slots make events move on, spill into the heap, and turn the wheel ahead of the clock.
func TestCrowdsKeepTheirOrder(t *testing.T) {
	for seed := range uint64(200) {
		source := rand.New(rand.NewPCG(seed, 0))
		q, now, added := New(0, time.Millisecond), time.Duration(0), Event(0)
		var want []item
		for range 30 {
			from := now + time.Duration(source.IntN(2))*(q.Reach()-time.Duration(source.IntN(3e6)))
			for range source.IntN(120) {
				at := from + time.Duration(source.IntN(4)<<source.IntN(20))
				added++
				q.Push(at, added)
				want = append(want, item{at: at, event: added})
			}
			slices.SortStableFunc(want, func(a, b item) int { return cmp.Compare(a.at, b.at) })
			for range source.IntN(len(want) + 1) {
				at, event, ok := pop(q, want[0].at)
				if !ok || at != want[0].at || event != want[0].event {
					t.Fatalf("seed %d: got event %d at %d, want %+v", seed, event, at, want[0])
				}
				now, want = at, want[1:]
			}
		}
	}
}

func TestQueueEqualsAStableSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now := time.Duration(rapid.Int64Range(-1e12, 1e9).Draw(t, "start"))
		q := New(now, time.Duration(rapid.Int64Range(1, 1e7).Draw(t, "gap")))
		delay := func() time.Duration {
			return time.Duration(rapid.Int64Range(0, 5).Draw(t, "steps") << rapid.IntRange(0, 34).Draw(t, "scale"))
		}
		var want []item
		for id := range Event(300) {
			if rapid.Bool().Draw(t, "push") {
				at := now + delay()
				q.Push(at, id)
				want = append(want, item{at: at, event: id})
				continue
			}
			slices.SortStableFunc(want, func(a, b item) int { return cmp.Compare(a.at, b.at) })
			limit := now + delay()
			at, event, ok := pop(q, limit)
			if due := len(want) > 0 && want[0].at <= limit; ok != due {
				t.Fatalf("Due(%d) gave an event: %v, want %v", limit, ok, due)
			}
			if now = limit; ok {
				if at != want[0].at || event != want[0].event {
					t.Fatalf("got event %d at %d, want %+v", event, at, want[0])
				}
				now, want = at, want[1:]
			}
		}
	})
}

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
		var want []slot
		for range 30 {
			from := now + time.Duration(source.IntN(2))*(q.Reach()-time.Duration(source.IntN(3e6)))
			for range source.IntN(120) {
				at := from + time.Duration(source.IntN(4)<<source.IntN(20))
				added++
				order := Order(source.Uint32())<<32 | Order(added)
				q.Push(at, order, added)
				want = append(want, slot{at, order, added})
			}
			slices.SortFunc(want, func(a, b slot) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.order, b.order)) })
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

func TestQueueEqualsASort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now := time.Duration(rapid.Int64Range(-1e12, 1e9).Draw(t, "start"))
		q := New(now, time.Duration(rapid.Int64Range(1, 1e7).Draw(t, "gap")))
		delay := func() time.Duration {
			return time.Duration(rapid.Int64Range(0, 5).Draw(t, "steps") << rapid.IntRange(0, 34).Draw(t, "scale"))
		}
		var want []slot
		for id := range Event(300) {
			if rapid.Bool().Draw(t, "push") {
				at := now + delay()
				order := Order(rapid.Uint32().Draw(t, "order"))<<32 | Order(id)
				q.Push(at, order, id)
				want = append(want, slot{at, order, id})
				continue
			}
			slices.SortFunc(want, func(a, b slot) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.order, b.order)) })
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

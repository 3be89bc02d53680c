package events

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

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
			at, event, ok := q.Pop(limit)
			if due := len(want) > 0 && want[0].at <= limit; ok != due {
				t.Fatalf("Pop(%d) gave an event: %v, want %v", limit, ok, due)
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

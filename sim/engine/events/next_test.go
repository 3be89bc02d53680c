package events

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestNextIsWhatComesDue(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	q, now := New(-time.Second, time.Microsecond), -time.Second
	for range 10_000 {
		for range source.IntN(3) {
			q.Push(now+time.Duration(source.Int64N(1<<source.IntN(30))), 0, 0)
		}
		next, limit := q.Next(), now+time.Duration(source.Int64N(1<<source.IntN(28)))
		at, _, ok := pop(q, limit)
		if ok != (next <= limit) || ok && at != next {
			t.Fatalf("Next gave %v, and Due(%v) gave %v, %v", next, limit, at, ok)
		}
		now = min(next, limit)
	}
	if next := New(0, time.Microsecond).Next(); next != math.MaxInt64 {
		t.Errorf("an empty queue's next event is at %v", next)
	}
}

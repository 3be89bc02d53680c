package events

import (
	"math/rand/v2"
	"testing"
	"time"
)

// Crowds come and go, so the slots are narrowed and widened, and events pass through the buckets and the heap.
func TestBucketsAndTuningKeepTheOrderOfAHeap(t *testing.T) {
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 0))
		now := -time.Duration(r.Int64N(1e9))
		q, want, shifts, neared := New(now, 100*time.Microsecond), Heap{}, map[uint8]bool{}, 0
		q.Nearing = func(Event) { neared++ }
		var gap time.Duration
		for id := range Event(200_000) {
			if id%40_000 == 0 {
				gap = 20 << (id / 40_000 % 3 * 6)
			}
			at, order := now+time.Duration(r.Int64N(4)<<r.IntN(36)), Order(r.Uint32())<<32|Order(id)
			q.Push(at, order, id)
			want.Push(at, order, id)
			if first, _ := want.First(); id%1000 == 0 && q.Next() != first {
				t.Fatalf("seed %d: the next event is at %d, want %d", seed, q.Next(), first)
			}
			now += time.Duration(r.Int64N(int64(2 * gap)))
			for at, event := range q.Due(now) {
				if first, _ := want.First(); at != first || event != want.Pop() {
					t.Fatalf("seed %d: got event %d at %d, want another at %d", seed, event, at, first)
				}
				q.Tune(at)
			}
			if shifts[q.shift] = true; want.Len() > 0 {
				if first, _ := want.First(); first <= now {
					t.Fatalf("seed %d: an event at %d was left at %d", seed, first, now)
				}
			}
		}
		if len(shifts) < 2 || neared == 0 {
			t.Errorf("seed %d: it had %d widths of slot, and %d events came from buckets", seed, len(shifts), neared)
		}
	}
}

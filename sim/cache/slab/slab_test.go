package slab

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/sim/cache/evict"
)

// held is a store's side of a Memory: each slot's footprint.
type held map[evict.Slot]int64

func (held) Expired(evict.Slot) bool { return false }
func (h held) Drop(slot evict.Slot)  { delete(h, slot) }

func (h held) put(m *Memory, slot evict.Slot, item int64) {
	entry := evict.Entry{Weight: Footprint(item)}
	if m.Admit(entry); h[slot] != 0 {
		m.Replace(slot, entry)
	} else {
		m.Insert(slot, entry)
	}
	h[slot] = entry.Weight
}

// The figures are Memcached 1.6.18's, with 16-byte keys.
func TestItemsIn64MiB(t *testing.T) {
	const overhead = 75
	for value, want := range map[int64][2]int64{
		100: {192, 349_504}, 200: {304, 220_736}, 1000: {1184, 56_640}, 4096: {4544, 14_720}, 30_000: {33_904, 1920},
	} {
		h := held{}
		m := New(Config{Capacity: 64 << 20, Now: new(time.Duration), Items: h})
		for slot := range evict.Slot(want[1] + 100) {
			h.put(m, slot+1, value+overhead)
		}
		if got := [2]int64{Footprint(value + overhead), int64(len(h))}; got != want {
			t.Errorf("%d bytes: chunk and items are %v, want %v", value, got, want)
		}
	}
}

func TestPagesAndSegmentsAgreeWithARecount(t *testing.T) {
	for seed := range uint64(10) {
		source, h, now := rand.New(rand.NewPCG(seed, 0)), held{}, time.Duration(0)
		m := New(Config{Capacity: 16 << 20, MovePages: true, Now: &now, Items: h})
		sizes := []int64{5000, 40_000, 200_000, 700_000}
		for step := range 20_000 {
			switch slot, choice := 1+source.Uint32N(2000), source.IntN(10); {
			case h[slot] == 0 || choice == 0:
				h.put(m, slot, sizes[(step/4000+source.IntN(2))%len(sizes)])
			case choice == 1:
				m.Remove(slot)
				h.Drop(slot)
			default:
				m.Hit(slot)
			}
			if now += 10 * time.Millisecond; step%10 == 0 {
				m.Maintain()
			}
		}
		var pages int64
		for i, c := range m.classes {
			var stored, linked int64
			for _, bytes := range h {
				if classOf(bytes) == i {
					stored += bytes
				}
			}
			for _, s := range c.segments {
				for slot := s.oldest; slot != 0; slot = m.items[slot].newer {
					linked += h[slot]
				}
			}
			if pages += c.pages; stored != c.used || linked != stored || c.free() < 0 {
				t.Errorf("seed %d, class %d: %d bytes stored, %d linked and %d counted, in %d pages", seed, i, stored, linked, c.used, c.pages)
			}
		}
		if pages != m.pages || pages >= m.limit+int64(len(sizes)) {
			t.Errorf("seed %d: the classes hold %d pages, and %d are counted", seed, pages, m.pages)
		}
	}
}

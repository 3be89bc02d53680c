package replay

import (
	"container/heap"
	"math"

	"github.com/cachedrill/cachedrill/sim/cache/evict"
)

// neverRead is the next read of a value that is overwritten, deleted or left alone first.
const neverRead = math.MaxInt64

// belady evicts the entry that is needed latest (Belady, "A Study of Replacement Algorithms for a
// Virtual-Storage Computer", 1966). It is a heap of the resident slots.
type belady struct {
	nextReads []int64 // for each request, the position of its key's next read
	position  *int    // of the current request, from 1
	needs     []need
	place     []int // in needs, by slot
}

type need struct {
	at   int64
	slot evict.Slot
}

func (*belady) Admit(evict.Entry)                        {}
func (b *belady) Replace(slot evict.Slot, _ evict.Entry) { b.Hit(slot) }
func (b *belady) Remove(slot evict.Slot)                 { heap.Remove(b, b.place[slot]) }

func (b *belady) Hit(slot evict.Slot) {
	b.needs[b.place[slot]].at = b.nextReads[*b.position-1]
	heap.Fix(b, b.place[slot])
}

func (b *belady) Evict() evict.Slot {
	slot := b.needs[0].slot
	b.Remove(slot)
	return slot
}

func (b *belady) Insert(slot evict.Slot, _ evict.Entry) {
	for int(slot) >= len(b.place) {
		b.place = append(b.place, 0)
	}
	b.place[slot] = len(b.needs)
	b.needs = append(b.needs, need{slot: slot})
	b.Hit(slot)
}

func (b *belady) Len() int           { return len(b.needs) }
func (b *belady) Less(i, j int) bool { return b.needs[i].at > b.needs[j].at }
func (*belady) Push(any)             { panic("replay: Insert adds to the heap itself") }

func (b *belady) Swap(i, j int) {
	b.needs[i], b.needs[j] = b.needs[j], b.needs[i]
	b.place[b.needs[i].slot], b.place[b.needs[j].slot] = i, j
}

func (b *belady) Pop() any {
	b.needs = b.needs[:len(b.needs)-1]
	return nil
}

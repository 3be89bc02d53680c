package replay

import (
	"container/heap"
	"math/bits"
)

// ruler knows which positions of an LRU stack are vacated, and so how deep each other one lies.
type ruler struct {
	vacated []uint64 // a bit for each position
	tree    []uint32 // the vacated under each node; the root is node 1, and the leaves are the words
}

func newRuler(words int) ruler { return ruler{make([]uint64, words), make([]uint32, 2*words)} }

// vacate frees a position, and returns how many later ones are vacated. The number of words is a
// power of two, so every walk is as long as the last and no branch is guessed wrong.
func (r *ruler) vacate(position uint32) uint32 {
	word, tree := &r.vacated[position/64], r.tree
	later := uint32(bits.OnesCount64(*word >> (position % 64)))
	*word |= 1 << (position % 64)
	for node := uint(len(r.vacated)) + uint(position/64); node > 1; node /= 2 {
		later += tree[node|1] & (uint32(node&1) - 1)
		tree[node]++
	}
	return later
}

// touch loads the larger tables' part of what vacate will need.
func (r *ruler) touch(position uint32) uint32 {
	leaf := len(r.vacated) + int(position/64)
	return uint32(r.vacated[position/64]) + r.tree[leaf] + r.tree[leaf/2]
}

// vacatedAfter is vacate without the change.
func (r *ruler) vacatedAfter(position uint32) uint32 {
	later := uint32(bits.OnesCount64(r.vacated[position/64] >> (position % 64)))
	for node := uint(len(r.vacated)) + uint(position/64); node > 1; node /= 2 {
		later += r.tree[node|1] & (uint32(node&1) - 1)
	}
	return later
}

// holes holds the positions of deleted keys, the latest first. Every cache that reaches down to one
// has a free place, so it keeps its depth until a key from further down fills it.
type holes []uint32

func (h holes) Len() int             { return len(h) }
func (h holes) Less(i, j int) bool   { return h[i] > h[j] }
func (h holes) Swap(i, j int)        { h[i], h[j] = h[j], h[i] }
func (h *holes) Push(position any)   { *h = append(*h, position.(uint32)) }
func (h *holes) add(position uint32) { heap.Push(h, position) }

func (h *holes) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

// fill takes the latest hole, and leaves one at the position that its filler came from, unless that is 0.
func (h *holes) fill(from uint32) (hole uint32) {
	hole = (*h)[0]
	(*h)[0] = from
	if from == 0 {
		heap.Pop(h)
	} else {
		heap.Fix(h, 0)
	}
	return hole
}

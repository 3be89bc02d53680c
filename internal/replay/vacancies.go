package replay

import (
	"container/heap"
	"math/bits"
)

// vacancies counts the vacated positions of an LRU stack in a binary tree, which gives the depth of any other position.
type vacancies struct {
	vacated []uint64 // a bit for each position
	tree    []uint32 // the vacated under each node; the root is node 1, and the leaves are the words
}

func newVacancies(words int) vacancies {
	return vacancies{make([]uint64, words), make([]uint32, 2*words)}
}

// vacate frees a position, and returns how many later ones are vacated. The number of words is a
// power of two, so every walk is as long as the last and no branch is mispredicted.
func (v *vacancies) vacate(position uint32) uint32 {
	word, tree := &v.vacated[position/64], v.tree
	later := uint32(bits.OnesCount64(*word >> (position % 64)))
	*word |= 1 << (position % 64)
	for node := uint(len(v.vacated)) + uint(position/64); node > 1; node /= 2 {
		later += tree[node|1] & (uint32(node&1) - 1)
		tree[node]++
	}
	return later
}

// touch prefetches the memory that vacate will need.
func (v *vacancies) touch(position uint32) uint32 {
	leaf := len(v.vacated) + int(position/64)
	return uint32(v.vacated[position/64]) + v.tree[leaf] + v.tree[leaf/2]
}

// vacatedAfter is vacate without the change.
func (v *vacancies) vacatedAfter(position uint32) uint32 {
	later := uint32(bits.OnesCount64(v.vacated[position/64] >> (position % 64)))
	for node := uint(len(v.vacated)) + uint(position/64); node > 1; node /= 2 {
		later += v.tree[node|1] & (uint32(node&1) - 1)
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

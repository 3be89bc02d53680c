package replay

import "container/heap"

// blockSize is how many weights share a sum: one cache line of them.
const blockSize = 16

// ruler measures how deep a position lies in an LRU stack, in entries or in bytes.
type ruler struct {
	weights []uint32 // by position; 0 where the key has moved on
	tree    []int64  // a Fenwick tree over the blocks, from 1
	total   int64
	holes   holes
}

// holes holds the positions of deleted keys, the latest first. Every cache that reaches down to one
// has that much room, so it keeps its weight until a key from further down fills it.
type holes []uint32

func (h holes) Len() int           { return len(h) }
func (h holes) Less(i, j int) bool { return h[i] > h[j] }
func (h holes) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *holes) Push(position any) { *h = append(*h, position.(uint32)) }

func (h *holes) add(position uint32) { heap.Push(h, position) }

func (h *holes) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

func (r *ruler) set(position, weight uint32) {
	change, tree := int64(weight)-int64(r.weights[position]), r.tree
	r.weights[position] = weight
	r.total += change
	for i := int(position/blockSize) + 1; i < len(tree); i += i & -i {
		tree[i] += change
	}
}

// depth returns the weight of a position and all later ones.
func (r *ruler) depth(position uint32) int64 {
	var earlier int64
	for _, weight := range r.weights[position&^(blockSize-1) : position] {
		earlier += int64(weight)
	}
	for i := position / blockSize; i > 0; i &= i - 1 {
		earlier += r.tree[i]
	}
	return r.total - earlier
}

// raise moves a key to the top, from a position or from 0 if it is new. The holes that it passes
// and fills sink to where it was.
func (r *ruler) raise(from, top, weight uint32) {
	var filled uint32
	for filled < weight && len(r.holes) > 0 && r.holes[0] > from {
		hole := r.holes[0]
		part := min(weight-filled, r.weights[hole])
		if r.set(hole, r.weights[hole]-part); r.weights[hole] == 0 {
			heap.Pop(&r.holes)
		}
		filled += part
	}
	if from != 0 {
		was := r.weights[from]
		if r.set(from, min(was, was+filled-min(was+filled, weight))); r.weights[from] > 0 {
			r.holes.add(from)
		}
	}
	r.set(top, weight)
}

// rebuild makes the tree anew for so many positions, once the first `used` weights are in place.
func (r *ruler) rebuild(used, positions int) {
	clear(r.weights[used:])
	r.weights, r.tree, r.total = resized(r.weights, positions), resized(r.tree, positions/blockSize+2), 0
	clear(r.tree)
	for position, weight := range r.weights[:used] {
		r.tree[position/blockSize+1] += int64(weight)
		r.total += int64(weight)
	}
	for i := 1; i < len(r.tree); i++ {
		if parent := i + i&-i; parent < len(r.tree) {
			r.tree[parent] += r.tree[i]
		}
	}
}

func resized[T any](items []T, length int) []T {
	if length <= len(items) {
		return items
	}
	longer := make([]T, length)
	copy(longer, items)
	return longer
}

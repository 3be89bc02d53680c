package shard

import (
	"math/bits"
	"slices"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
)

const (
	pointsPerNode = 160 // as in ketama
	nodeBits      = 16
)

// ring is consistent hashing (Karger et al., 1997): a key belongs to the next point on a circle.
type ring struct {
	points []uint64 // sorted; the low bits name the node
	guide  []int32  // the first point in each equal arc, so that a search is a step or two
}

func newRing(nodes int) *ring {
	r := &ring{}
	for node := range uint64(nodes) {
		for point := range uint64(pointsPerNode) {
			r.points = append(r.points, random.Mix(^(node*pointsPerNode+point))>>nodeBits<<nodeBits|node)
		}
	}
	slices.Sort(r.points)
	r.guide = make([]int32, len(r.points))
	point := 0
	for arc := range r.guide {
		for point < len(r.points) && r.arc(r.points[point]) < uint64(arc) {
			point++
		}
		r.guide[arc] = int32(point)
	}
	return r
}

func (r *ring) arc(position uint64) uint64 {
	arc, _ := bits.Mul64(position, uint64(len(r.guide)))
	return arc
}

func (r *ring) search(key rows.Key) int {
	position := hash(key)
	point := int(r.guide[r.arc(position)])
	for ; point < len(r.points); point++ {
		if r.points[point] >= position {
			return point
		}
	}
	return 0
}

func (r *ring) node(point int) int     { return int(r.points[point] & (1<<nodeBits - 1)) }
func (r *ring) Owner(key rows.Key) int { return r.node(r.search(key)) }
func (*ring) Resized(nodes int) Map    { return newRing(nodes) }

func (r *ring) next(key rows.Key, up func(int) bool) int {
	point := r.search(key)
	for !up(r.node(point)) {
		point = (point + 1) % len(r.points)
	}
	return r.node(point)
}

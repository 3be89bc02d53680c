package replay

import (
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/random"
)

// byteDepths estimates how deep an LRU stack's hits lie in bytes. No single pass can be exact there, since
// a cache keeps the size that an entry came with. So it measures only a sample of a long trace's hits.
type byteDepths struct {
	sizes  []uint32 // by position; 0 once vacated
	blocks []int64  // their sums by 64
	groups []int64  // and by 64 blocks
	hits   []int64  // by the class of their depth
	seen   int64    // hits, up to the next that is weighed
	stride int64    // how many that one stands for
	skip   int64    // how many come before it
	chance random.Source
}

// weighedInFull is how many hits are all weighed. After n times as many, about one in n is.
const weighedInFull = 1 << 16

func newByteDepths() *byteDepths {
	return &byteDepths{hits: make([]int64, sizeClass(math.MaxInt64)+1), stride: 1, chance: random.New(1, "weighed hits")}
}

// Sizes in bytes fall into 256 classes for each doubling.
const classShift = 52 - 8

func sizeClass(bytes int64) int {
	return int((math.Float64bits(float64(bytes)) - math.Float64bits(1) + 1<<classShift - 1) >> classShift)
}

func (s *byteDepths) set(position, size uint32) {
	change := int64(size) - int64(s.sizes[position])
	s.sizes[position] = size
	s.blocks[position>>6] += change
	s.groups[position>>12] += change
}

func (s *byteDepths) weigh(position, top uint32) {
	depth := sum(s.sizes[position:(position|63)+1]) + sum(s.blocks[position>>6+1:(position>>6|63)+1]) + sum(s.groups[position>>12+1:top>>12+1])
	s.hits[sizeClass(depth)] += s.stride
	s.seen += s.stride
	s.stride = 1 + int64(s.chance.Below(uint64(1+s.seen/weighedInFull*2)))
	s.skip = s.stride - 1
}

func sum[T uint32 | int64](items []T) (total int64) {
	for _, item := range items {
		total += int64(item)
	}
	return total
}

// rebuild makes the sums anew, once the sizes up to top are in place.
func (s *byteDepths) rebuild(top uint32, positions int) {
	s.sizes = resized(s.sizes, positions)
	s.blocks, s.groups = make([]int64, positions>>6), make([]int64, positions>>12)
	clear(s.sizes[top+1:])
	for position, size := range s.sizes[:top+1] {
		s.blocks[position>>6] += int64(size)
		s.groups[position>>12] += int64(size)
	}
}

// least returns the bytes within which a share of the hits lie.
func (s *byteDepths) least(share float64) float64 {
	left := math.Round(share * float64(s.seen))
	class := slices.IndexFunc(s.hits, func(n int64) bool { left -= float64(n); return left <= 0 })
	return math.Float64frombits(uint64(class)<<classShift + math.Float64bits(1))
}

func resized[T any](items []T, length int) []T {
	if length <= len(items) {
		return items
	}
	longer := make([]T, length)
	copy(longer, items)
	return longer
}

package replay

import (
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/workload/trace"
)

// Stack gives LRU's hits at every size from one pass: a read hits in each cache that is at least as
// large as its key is deep (Mattson et al., "Evaluation Techniques for Storage Hierarchies", 1970).
// Each use of a key takes the next position, and the positions are closed up when they run out.
type Stack struct {
	index   flat.Index // to a key's position, or deleted
	keys    []uint64   // by position, from 1
	top     uint32
	rulers  []ruler // of entries, and perhaps of bytes
	deepest int64   // no larger cache is asked about, so keys below it are forgotten
	loaded  uint32

	hits     []tally // by depth in entries
	byteHits []int64 // by the class of the depth in bytes
}

// deleted keeps a key among the distinct ones.
const deleted = math.MaxUint32

// NewStack returns a stack that knows every size in entries.
func NewStack() *Stack { return newStack(math.MaxInt64, false) }

func newStack(deepest int64, withBytes bool) *Stack {
	const positions = 1024
	s := &Stack{deepest: deepest, keys: make([]uint64, positions), rulers: make([]ruler, 1, 2)}
	if withBytes {
		s.rulers, s.byteHits = s.rulers[:2], make([]int64, sizeClass(math.MaxInt64)+1)
	}
	for i := range s.rulers {
		s.rulers[i].rebuild(0, positions)
	}
	return s
}

// Sizes in bytes fall into 256 classes for each doubling.
const classShift = 52 - 8

func sizeClass(bytes int64) int {
	return int((math.Float64bits(float64(bytes)) - math.Float64bits(1) + 1<<classShift - 1) >> classShift)
}

func classLimit(class int) float64 {
	return math.Float64frombits(uint64(class)<<classShift + math.Float64bits(1))
}

// Play takes the next requests.
func (s *Stack) Play(requests []trace.Request) {
	for part := range slices.Chunk(requests, peekAhead) {
		if int(s.top)+len(part) >= len(s.keys) {
			s.compact()
		}
		s.loaded += peek(&s.index, part)
		for i := range part {
			if part[i].Op.Traffic() {
				s.use(&part[i])
			}
		}
	}
}

func (s *Stack) use(r *trace.Request) {
	from := s.index.Get(r.Key)
	if from == deleted {
		from = 0
	}
	if r.Op == trace.Delete {
		s.remove(r.Key, from)
		return
	}
	s.top++
	hit := r.Op == trace.Read && from != 0
	if hit {
		depth := int(s.rulers[0].depth(from))
		if depth >= len(s.hits) {
			s.hits = resized(s.hits, depth+depth/2+1)
		}
		s.hits[depth].reads++
		s.hits[depth].bytes += int64(r.Size)
	}
	s.rulers[0].raise(from, s.top, 1)
	if s.byteHits != nil {
		if hit {
			s.byteHits[sizeClass(s.rulers[1].depth(from))]++
		}
		s.rulers[1].raise(from, s.top, max(r.Size, 1))
	}
	s.keys[s.top] = r.Key
	s.index.Put(r.Key, s.top)
}

func (s *Stack) remove(key uint64, position uint32) {
	if position == 0 {
		return
	}
	for i := range s.rulers {
		s.rulers[i].holes.add(position)
	}
	if s.deepest == math.MaxInt64 {
		s.index.Put(key, deleted)
	} else {
		s.index.Delete(key)
	}
}

func (s *Stack) compact() {
	kept, surplus := uint32(0), s.rulers[0].total-s.deepest
	for i := range s.rulers {
		s.rulers[i].holes = s.rulers[i].holes[:0]
	}
	last := &s.rulers[len(s.rulers)-1]
	for position := uint32(1); position <= s.top; position++ {
		if s.rulers[0].weights[position] == 0 && last.weights[position] == 0 {
			continue
		}
		key := s.keys[position]
		resident := s.index.Get(key) == position
		if surplus > 0 {
			if surplus--; resident {
				s.index.Delete(key)
			}
			continue
		}
		kept++
		if s.keys[kept] = key; resident {
			s.index.Put(key, kept)
		}
		for i := range s.rulers {
			r := &s.rulers[i]
			if r.weights[kept] = r.weights[position]; !resident && r.weights[kept] > 0 {
				r.holes.add(kept)
			}
		}
	}
	if s.top = kept; len(s.keys) < 2*int(kept) {
		s.keys = resized(s.keys, 5*int(kept)/2)
	}
	for i := range s.rulers {
		s.rulers[i].rebuild(int(kept)+1, len(s.keys))
	}
}

// Keys returns how many distinct keys were read or written.
func (s *Stack) Keys() int64 { return int64(s.index.Len()) }

// Hits returns how many reads hit in a cache of so many entries.
func (s *Stack) Hits(entries int64) int64 { return s.hitsWithin(entries).reads }

func (s *Stack) hitsWithin(entries int64) (sum tally) {
	for _, t := range s.hits[:min(entries+1, int64(len(s.hits)))] {
		sum.reads, sum.bytes = sum.reads+t.reads, sum.bytes+t.bytes
	}
	return sum
}

// least returns the smallest cache with so many hits, or zeros if none has them.
func (s *Stack) least(hits int64) (entries int64, bytes float64) {
	var sum int64
	entries = int64(slices.IndexFunc(s.hits, func(t tally) bool { sum += t.reads; return sum >= hits }))
	if entries < 0 {
		return 0, 0
	}
	sum = 0
	if class := slices.IndexFunc(s.byteHits, func(n int64) bool { sum += n; return sum >= hits }); class >= 0 {
		bytes = classLimit(class)
	}
	return max(entries, 1), bytes
}

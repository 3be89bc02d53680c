package replay

import (
	"container/heap"
	"math"
	"math/bits"
	"slices"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/workload/trace"
)

// Stack gives LRU's hits at every size from one pass: a read hits in each cache that is at least as
// large as its key is deep (Mattson et al., "Evaluation Techniques for Storage Hierarchies", 1970).
// Each use of a key takes the next position, from 1, and the positions are closed up when they run out.
type Stack struct {
	index      flat.Index // to a key's position, or deleted
	top        uint32
	vacancies  vacancies
	holes      holes
	byteDepths *byteDepths // or nil
	deepest    int64       // no larger cache is asked about, so keys below it are forgotten
	hits       []tally     // by depth; 0 takes what is no hit
	loaded     uint32      // keeps the prefetching loads from being optimised away
}

const (
	// deleted is the position of a deleted key, which stays in the index so that it counts as a distinct key.
	deleted        = math.MaxUint32
	unlimitedDepth = math.MaxInt64

	leastPositions = 1 << 12
	stackBatch     = 256
)

// NewStack returns a stack that knows every size in entries, and if asked, in bytes.
func NewStack(withBytes bool) *Stack { return newStack(unlimitedDepth, withBytes) }

func newStack(deepest int64, withBytes bool) *Stack {
	s := &Stack{deepest: deepest, vacancies: newVacancies(leastPositions / 64), hits: make([]tally, 1)}
	if withBytes {
		s.byteDepths = newByteDepths()
		s.byteDepths.rebuild(0, leastPositions)
	}
	return s
}

// Play takes the next requests. Each table has a loop of its own, so that its waits for memory overlap.
func (s *Stack) Play(requests []trace.Request) {
	var from, depths [stackBatch]uint32
	for len(requests) > 0 {
		part := requests[:min(stackBatch, len(requests))]
		requests = requests[len(part):]
		if int(s.top)+len(part) >= 64*len(s.vacancies.vacated) {
			s.compact()
		}
		var loaded uint32
		for i := range part {
			loaded += s.index.Touch(part[i].Key)
		}
		s.locate(part, &from)
		for _, position := range from[:len(part)] {
			loaded += s.vacancies.touch(position)
		}
		if s.byteDepths != nil {
			for _, position := range from[:len(part)] {
				loaded += s.byteDepths.sizes[position] + uint32(s.byteDepths.blocks[position>>6])
			}
		}
		s.loaded += loaded
		for i := range part {
			depths[i] = s.move(&part[i], from[i])
		}
		if deepest := int(slices.Max(depths[:len(part)])); deepest >= len(s.hits) {
			s.hits = resized(s.hits, deepest+deepest/2+1)
		}
		for _, depth := range depths[:len(part)] {
			s.loaded += uint32(s.hits[depth].reads)
		}
		for i := range part {
			hits := &s.hits[depths[i]]
			hits.reads, hits.bytes = hits.reads+1, hits.bytes+int64(part[i].Size)
		}
	}
}

// locate gives the keys their new positions, and notes their old ones, or 0.
func (s *Stack) locate(requests []trace.Request, from *[stackBatch]uint32) {
	top := s.top
	for i := range requests {
		var was uint32
		if r := &requests[i]; r.Op.UsesValue() {
			top++
			was = s.index.Put(r.Key, top)
		} else if r.Op == trace.Delete && s.index.Get(r.Key) != 0 {
			was = s.index.Put(r.Key, deleted)
		}
		if was == deleted {
			was = 0
		}
		from[i] = was
	}
}

// move takes a key to the top, and returns the depth at which a read found it, or 0.
func (s *Stack) move(r *trace.Request, from uint32) (depth uint32) {
	if !r.Op.UsesValue() {
		if from != 0 {
			s.holes.add(from)
		}
		return 0
	}
	s.top++
	left := from
	if len(s.holes) > 0 && s.holes[0] > from {
		if from != 0 {
			depth = s.top - from - s.vacancies.vacatedAfter(from)
		}
		left = s.holes.fill(from)
		s.vacancies.vacate(left)
	} else if from != 0 {
		depth = s.top - from - s.vacancies.vacate(from)
	}
	if r.Op != trace.Read {
		depth = 0
	}
	if bytes := s.byteDepths; bytes != nil {
		if bytes.skip -= int64(min(depth, 1)); bytes.skip < 0 {
			bytes.weigh(from, s.top)
		}
		bytes.set(left, 0)
		bytes.set(s.top, max(r.Size, 1))
	}
	return depth
}

func (s *Stack) compact() {
	old, before := s.vacancies, make([]uint32, len(s.vacancies.vacated)+1) // the vacated before each word
	for i, word := range old.vacated {
		before[i+1] = before[i] + uint32(bits.OnesCount64(word))
	}
	held := s.top - before[len(old.vacated)]
	forgotten := uint32(max(0, int64(held)-s.deepest))
	closedUp := func(position uint32) uint32 {
		if position == deleted && s.deepest == unlimitedDepth {
			return deleted
		} else if position == deleted {
			return 0
		}
		position -= before[position/64] + uint32(bits.OnesCount64(old.vacated[position/64]<<(63-position%64)))
		return max(position, forgotten) - forgotten
	}
	s.index.Rewrite(closedUp)
	for i, hole := range s.holes {
		s.holes[i] = closedUp(hole)
	}
	s.holes = slices.DeleteFunc(s.holes, func(hole uint32) bool { return hole == 0 })
	heap.Init(&s.holes)
	positions := max(64*len(old.vacated), 1<<bits.Len(3*uint(held-forgotten)))
	if s.byteDepths != nil { // then nothing is forgotten, and a size is 0 just where its position is vacated
		kept := 1
		for _, size := range s.byteDepths.sizes[1 : s.top+1] {
			s.byteDepths.sizes[kept] = size
			kept += int(min(size, 1))
		}
		s.byteDepths.rebuild(held, positions)
	}
	s.top, s.vacancies = held-forgotten, newVacancies(positions/64)
}

// Keys returns how many distinct keys were read or written.
func (s *Stack) Keys() int64 { return int64(s.index.Len()) }

// Hits returns how many reads hit in a cache of so many entries.
func (s *Stack) Hits(entries int64) int64 { return s.hitsWithin(entries).reads }

// HitsInBytes estimates how many reads hit in a cache of so many bytes. The stack must know bytes.
func (s *Stack) HitsInBytes(bytes int64) int64 {
	weighed := s.byteDepths
	share := float64(sum(weighed.hits[:sizeClass(bytes)+1])) / float64(max(weighed.seen, 1))
	return int64(math.Round(share * float64(s.Hits(unlimitedDepth))))
}

func (s *Stack) hitsWithin(entries int64) (sum tally) {
	for _, t := range s.hits[1 : min(entries, int64(len(s.hits)-1))+1] {
		sum.reads, sum.bytes = sum.reads+t.reads, sum.bytes+t.bytes
	}
	return sum
}

// least returns the smallest cache with so many hits, or zeros if none has them.
func (s *Stack) least(hits int64) (entries int64, bytes float64) {
	var sum int64
	entries = 1 + int64(slices.IndexFunc(s.hits[1:], func(t tally) bool { sum += t.reads; return sum >= hits }))
	if entries > 0 && s.byteDepths != nil {
		bytes = s.byteDepths.least(float64(max(hits, 1)) / float64(s.Hits(unlimitedDepth)))
	}
	return entries, bytes
}

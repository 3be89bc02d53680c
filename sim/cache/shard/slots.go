package shard

import (
	"math/bits"
	"slices"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/rows"
)

const slotBits = 14

// Slots is how many slots a Redis Cluster has.
const Slots = 1 << slotBits

// slots is Redis Cluster's table of 16,384 slots. A resize moves as few as keep it even.
//
// The starting rows of the first kind of data are not hashed. They are shuffled, and divided evenly among the
// slots. A node starts with consecutive slots, so its rows are one span of the shuffled order, and it can index
// them without a hash table.
type slots struct {
	order  flat.Scatter
	dealt  uint64 // keys below this are assigned by their position in the shuffled order, the others by hash
	width  uint8  // of a place, in bits
	owners [1 << slotBits]uint16
}

// Dividing rows evenly gives every node the same number, where hashing gives n ± √n. It is therefore used only
// from this many rows per node, where the difference is 1% or less.
const fewestDealtRows = 10_000

func newSlots(keys uint64, mostNodes int) *slots {
	if mostNodes > 1 && keys/uint64(mostNodes) < fewestDealtRows {
		return &slots{}
	}
	order := flat.NewScatter(keys)
	return &slots{order: order, dealt: order.Size(), width: uint8(bits.Len64(order.Size() - 1))}
}

func (s *slots) Owner(key rows.Key) int { return int(s.owners[s.slot(key)]) }

// Slot returns a key's slot under a Map of slots.
func Slot(m Map, key rows.Key) int { return int(m.(*slots).slot(key)) }

func (s *slots) slot(key rows.Key) uint64 {
	slot := s.order.Place(uint64(key)) << slotBits >> (s.width & 63)
	if uint64(key) >= s.dealt {
		slot = hash(key) >> (64 - slotBits)
	}
	return slot % Slots
}

// Span returns the rows that a node of a new Map owns. It is empty if they do not form one span.
func Span(m Map, node int) flat.Span {
	s, ok := m.(*slots)
	if !ok || s.dealt == 0 {
		return flat.Span{}
	}
	firstPlace := func(node int) uint64 {
		slot, _ := slices.BinarySearch(s.owners[:], uint16(node))
		return (uint64(slot)<<s.width + 1<<slotBits - 1) >> slotBits
	}
	return flat.Span{Scatter: s.order, From: firstPlace(node), To: firstPlace(node + 1)}
}

func (s *slots) Resized(nodes int) Map {
	room := make([]int, nodes)
	for slot := range s.owners {
		room[slot%nodes]++
	}
	resized := *s
	var moving []int
	for slot, owner := range &s.owners {
		if int(owner) < nodes && room[owner] > 0 {
			room[owner]--
		} else {
			moving = append(moving, slot)
		}
	}
	node := 0
	for _, slot := range moving {
		for room[node] == 0 {
			node++
		}
		resized.owners[slot] = uint16(node)
		room[node]--
	}
	return &resized
}

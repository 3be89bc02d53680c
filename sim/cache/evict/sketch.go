package evict

import (
	"math/bits"

	"github.com/cachedrill/cachedrill/internal/random"
)

// sketch estimates how often keys were seen lately: a count-min sketch of 4-bit counters, all halved
// after ten counts per entry. A key's four counters share one block, and so one memory access.
type sketch struct {
	blocks  [][8]uint64 // each pair of words is a row of 32 counters
	entries int         // how many the cache is expected to hold; nothing is counted while 0
	counted int
	seed    uint64
}

// resize forgets all counts.
func (s *sketch) resize(entries int) {
	s.blocks, s.entries, s.counted = make([][8]uint64, entries/8+1), entries, 0
}

func (s *sketch) locate(key uint64) (block *[8]uint64, hash uint64) {
	hash = random.Mix(key ^ s.seed)
	at, _ := bits.Mul64(hash, uint64(len(s.blocks)))
	return &s.blocks[at], hash
}

// counter returns where in its block a hash has its counter of one row.
func counter(hash, row uint64) (word, shift uint64) {
	hash >>= 5 * row
	return (2*row + hash&1) & 7, hash >> 1 & 15 * 4
}

func (s *sketch) estimate(key uint64) uint64 {
	if s.entries == 0 {
		return 0
	}
	block, hash := s.locate(key)
	least := uint64(15)
	for row := range uint64(4) {
		word, shift := counter(hash, row)
		least = min(least, block[word]>>shift&15)
	}
	return least
}

func (s *sketch) count(key uint64) {
	if s.entries == 0 {
		return
	}
	block, hash := s.locate(key)
	var raised uint64
	for row := range uint64(4) {
		word, shift := counter(hash, row)
		step := 1 - (block[word]>>shift&15+1)>>4 // 0 once it is full
		block[word] += step << shift
		raised |= step
	}
	if s.counted += int(raised); s.counted >= 10*s.entries {
		s.halve()
	}
}

func (s *sketch) halve() {
	for i := range s.blocks {
		for j, word := range s.blocks[i] {
			s.blocks[i][j] = word >> 1 & 0x7777777777777777
		}
	}
	s.counted /= 2
}

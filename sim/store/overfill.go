package store

// This file lets a warm start put a policy's steady state in place.

import (
	"math"

	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
)

// noLimit is a capacity that nothing reaches.
const noLimit = math.MaxInt64 / 2

// Overfill lets a limited store take all that it is given. The function that it returns evicts what does not fit.
func (s *Store) Overfill() (trim func()) {
	capacity := s.capacity
	s.capacity = noLimit
	return func() {
		for s.capacity = capacity; s.used > capacity; {
			victim := s.policy.Evict()
			if victim == 0 {
				return
			}
			s.evict(victim)
		}
	}
}

// Rescore gives entries other scores with the store's policy, which must be evict.Scoring.
func (s *Store) Rescore(scoreOf func(rows.Key) (score int64, known bool)) {
	policy := s.policy.(evict.Scoring)
	s.Each(func(slot uint32, e *Entry) {
		if score, known := scoreOf(e.Key); known {
			policy.SetScore(slot, score)
		}
	})
}

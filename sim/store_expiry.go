package sim

import (
	"time"

	"github.com/cachedrill/cachedrill/sim/evict"
)

// startIdling brings a row's expiry forward in the shared cache, if its pattern has `idle`.
func (s *store) startIdling(slot uint32, e *entry) {
	idle := s.w.kinds[e.key.Data()].Idle
	if idle >= never || s.node == nil || s.node.group == nil {
		return
	}
	if int(slot) >= len(s.deadlines) {
		s.deadlines = append(s.deadlines, make([]time.Duration, int(slot)+1-len(s.deadlines))...)
	}
	s.deadlines[slot] = e.expires
	e.state |= idling
	s.moveExpiry(slot, min(e.expires, s.w.now+idle))
}

// setExpiry gives an entry another expiry, which replicas and saves follow.
func (s *store) setExpiry(slot uint32, expires time.Duration) {
	key := s.entries.At(slot).key
	if s.mirrored {
		s.node.beforeChange(key)
	}
	s.moveExpiry(slot, expires)
	if s.mirrored {
		s.node.afterChange(key)
	}
}

func (s *store) moveExpiry(slot uint32, expires time.Duration) {
	e := s.entries.At(slot)
	s.account(e, -1)
	e.expires = expires
	s.account(e, 1)
	if s.policy != nil && s.lru == nil {
		s.policy.Replace(slot, evict.Entry{Key: uint64(e.key), Weight: s.weight(int64(e.bytes)), Expires: expires})
	}
}

// expireNow ends an entry's freshness, and reports whether it had any to end.
func (s *store) expireNow(slot uint32) bool {
	switch e := s.entries.At(slot); {
	case e.state&filled == 0 || e.expires <= s.w.now:
		return false
	case e.value.Fresh != 0:
		e.value.Fresh = min(e.value.Fresh, (s.w.now-1)|1) // odd, so never 0
	case e.expires < never:
		s.delete(slot, "expired")
	default:
		return false
	}
	return true
}

// Active expiry follows Redis: rounds of 20 entries, for as long as over a tenth of a round had expired.
const (
	sweepEvery  = 100 * time.Millisecond
	sweepRound  = 20
	sweepEnough = sweepRound / 10
	sweepVisits = 20 * sweepRound // slots that one round may pass, full or not
	// Neighbouring slots are of one age, where Redis's buckets are not. Steps of the golden ratio scatter a round.
	sweepStride = 0x9e3779b9
)

func (s *store) sweep() {
	last := s.entries.Last()
	for left := int(last); s.volatile > 0; {
		seen, expired := 0, 0
		for visits := min(left, sweepVisits); visits > 0 && seen < sweepRound; visits-- {
			left--
			s.cursor += sweepStride
			slot := 1 + uint32(uint64(s.cursor)*uint64(last)>>32)
			if e := s.entries.At(slot); e.state != 0 && e.expires < never {
				if seen++; e.expires <= s.w.now {
					expired++
					s.remove(slot, "expired")
				}
			}
		}
		if left == 0 || seen > 0 && expired*sweepRound <= sweepEnough*seen {
			return
		}
	}
}

// purge drops every entry that has expired.
func (s *store) purge() {
	s.each(func(slot uint32, e *entry) {
		if e.expires <= s.w.now {
			s.remove(slot, "expired")
		}
	})
}

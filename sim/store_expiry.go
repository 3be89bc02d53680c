package sim

import (
	"time"

	"github.com/cachedrill/cachedrill/sim/evict"
)

// startIdling brings a row's expiry forward in the shared cache, if its pattern has `idle`.
func (s *store) startIdling(slot uint32, e *entry) {
	idle := s.w.kinds[e.key.Data()].Idle
	if idle >= never {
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

// Active expiry follows Redis: it walks on through the hash table in rounds of 20 entries, for as
// long as over a tenth of a round had expired.
const (
	sweepEvery = 100 * time.Millisecond
	sweepRound = 20
	sweepParts = 20 * sweepRound // of the table, that one round may pass, full or not
)

func (s *store) sweep() {
	parts := s.index.Parts()
	var buffer [2 * sweepRound]uint32
	for left := parts; s.volatile > 0 && left > 0; {
		seen, expired := 0, 0
		for passed := 0; passed < sweepParts && left > 0 && seen < sweepRound; passed++ {
			left--
			if s.cursor++; s.cursor >= parts {
				s.cursor = 0
			}
			for _, slot := range s.index.AppendPart(buffer[:0], s.cursor) {
				expires := s.entries.At(slot).expires
				if expires < never {
					seen++
				}
				if expires <= s.w.now {
					expired++
					s.remove(slot, "expired")
				}
			}
		}
		if seen > 0 && 10*expired <= seen {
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

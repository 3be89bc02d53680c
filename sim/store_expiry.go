package sim

import (
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/cachedrill/cachedrill/internal/random"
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
	if policy, ok := s.policy.(evict.Expiring); ok {
		policy.SetExpiry(slot, evict.Entry{Key: uint64(e.key), Weight: s.weight(int64(e.bytes)), Expires: expires})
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

// sweepParts is how many parts of the table one round of active expiry may pass, full or not.
const sweepParts = 20 * evict.SweepRound

func (s *store) sweep() {
	parts := s.index.Parts()
	var buffer [2 * evict.SweepRound]uint32
	for left := parts; s.volatile > 0 && left > 0; {
		seen, expired := 0, 0
		for passed := 0; passed < sweepParts && left > 0 && seen < evict.SweepRound; passed++ {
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
		if seen > 0 && evict.SweepStop*expired <= seen {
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

// scatter gives the chosen entries the times left that a steady state would show, if entries live for the
// given lifetimes: it lays those end to end, and picks an instant in them. What moves is an entry's
// logical expiry if it has one, and its real one with it. A node and its replicas draw the same for a key.
func (s *store) scatter(chosen func(*entry) bool, lifetimes ...time.Duration) {
	if slices.Max(lifetimes) > never/2 {
		return
	}
	ends := make([]float64, len(lifetimes))
	for i, lifetime := range lifetimes {
		ends[i] = float64(lifetime)
	}
	floats.CumSum(ends, ends)
	place := s.name
	if s.node != nil && s.node.group != nil {
		place = "cache"
	}
	salts := s.w.source("scatter %s at %d", place, s.w.now)
	salt := salts.Uint64()
	s.each(func(slot uint32, e *entry) {
		due := e.expires
		if e.value.Fresh != 0 {
			due = min(due, e.value.Fresh)
		}
		if due <= s.w.now || due > never/2 || e.state&idling != 0 || !e.key.HoldsRow() || !chosen(e) {
			return
		}
		instant := float64(random.Mix(uint64(e.key)+salt)>>11) * 0x1p-53 * ends[len(ends)-1]
		life, _ := slices.BinarySearch(ends, instant)
		shift := s.w.now + 1 + time.Duration(ends[life]-instant) - due
		if e.value.Fresh != 0 {
			e.value.Fresh = (e.value.Fresh + shift) | 1 // odd, so never 0
		}
		if e.expires < never {
			s.moveExpiry(slot, e.expires+shift)
		}
	})
}

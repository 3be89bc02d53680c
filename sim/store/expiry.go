package store

import (
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/oracle"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
)

// startIdling brings a row's expiry forward in the shared cache, if its pattern has `idle`.
func (s *Store) startIdling(slot uint32, e *Entry) {
	idle := s.Rules[e.Key.Data()].Idle
	if idle >= never {
		return
	}
	if int(slot) >= len(s.deadlines) {
		s.deadlines = append(s.deadlines, make([]time.Duration, int(slot)+1-len(s.deadlines))...)
	}
	s.deadlines[slot] = e.Expires
	e.state |= idling
	s.moveExpiry(slot, min(e.Expires, s.Engine.Now+idle))
}

// setExpiry gives an entry another expiry, which replicas and saves follow.
func (s *Store) setExpiry(slot uint32, expires time.Duration) {
	key := s.entries.At(slot).Key
	if s.Mirrored {
		s.Owner.BeforeChange(key)
	}
	s.renew(slot, expires)
	if s.Mirrored {
		s.Owner.AfterChange(key)
	}
}

// renew is moveExpiry for an entry whose copies an observer has been told of.
func (s *Store) renew(slot uint32, expires time.Duration) {
	if s.moveExpiry(slot, expires); s.Tap.On() {
		s.EachCopy(slot, func(key rows.Key, value rows.Value, _ *oracle.Copy) {
			s.observeCopy(history.Renewed, key, value, s.entries.At(slot), "")
		})
	}
}

func (s *Store) moveExpiry(slot uint32, expires time.Duration) {
	e := s.entries.At(slot)
	s.account(e, -1)
	e.Expires = expires
	s.account(e, 1)
	if policy, ok := s.policy.(evict.Expiring); ok {
		policy.SetExpiry(slot, evict.Entry{Key: uint64(e.Key), Weight: s.weight(int64(e.Bytes)), Expires: expires})
	}
}

// ExpireNow ends an entry's freshness, and reports whether it had any to end.
func (s *Store) ExpireNow(slot uint32) bool {
	switch e := s.entries.At(slot); {
	case e.state&filled == 0 || e.Expires <= s.Engine.Now:
		return false
	case e.Value.Fresh != 0:
		e.Value.Fresh = min(e.Value.Fresh, (s.Engine.Now-1)|1) // odd, so never 0
	case e.Expires < never:
		s.Delete(slot, "expired")
	default:
		return false
	}
	return true
}

// sweepParts is how many parts of the table one round of active expiry may pass, full or not.
const sweepParts = 20 * evict.SweepRound

// Sweep is one turn of active expiry.
func (s *Store) Sweep() {
	if s.volatile == 0 {
		return
	}
	if s.slabs != nil {
		s.crawl()
		return
	}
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
				expires := s.entries.At(slot).Expires
				if expires < never {
					seen++
				}
				if expires <= s.Engine.Now {
					expired++
					s.Remove(slot, "expired")
				}
			}
		}
		if seen > 0 && evict.SweepStop*expired <= seen {
			return
		}
	}
}

// SweepPosition returns how far into a round of the table active expiry comes to a key, from 0 up to 1.
func (s *Store) SweepPosition(key rows.Key) float64 { return s.index.Position(uint64(key)) }

// ExpireRow ends the freshness of every entry that holds a row.
func (s *Store) ExpireRow(row rows.Key) {
	if s.stamped {
		s.Each(func(slot uint32, e *Entry) {
			if e.Key.Space() == rows.StampSpace && e.Key.Row() == row && s.ExpireNow(slot) {
				s.tellChanged(e.Key)
			}
		})
	}
	for _, form := range append([]rows.Key{0}, s.forms...) {
		if slot := s.Slot(EntryKey(row | form)); slot != 0 && s.Tracking != Untracked && s.ExpireNow(slot) {
			s.tellChanged(row | form)
		}
	}
}

// Disturb applies a fault to a share of the entries, and returns how many it changed. It picks them by their
// key and the instant, so that replicas and strategies lose the same rows.
func (s *Store) Disturb(share float64, change func(slot uint32) bool) (count int) {
	salt := random.Mix(s.Engine.Seed) + uint64(s.Engine.Now)
	s.Each(func(slot uint32, e *Entry) {
		if float64(random.Mix(random.Mix(uint64(e.Key))+salt)>>11) < share*(1<<53) && change(slot) {
			s.tellChanged(e.Key)
			count++
		}
	})
	return count
}

// Purge drops every entry that has expired.
func (s *Store) Purge() {
	s.Each(func(slot uint32, e *Entry) {
		if e.Expires <= s.Engine.Now {
			s.Remove(slot, "expired")
		}
	})
}

// Scatter gives the chosen entries the times left that a steady state would show, if entries live for the
// given lifetimes: it lays those end to end, and picks an instant in them. What moves is an entry's
// logical expiry if it has one, and its real one with it. Stores with the same source draw the same for a key.
func (s *Store) Scatter(source random.Source, chosen func(*Entry) bool, lifetimes ...time.Duration) {
	if slices.Max(lifetimes) > never/2 {
		return
	}
	ends := make([]float64, len(lifetimes))
	for i, lifetime := range lifetimes {
		ends[i] = float64(lifetime)
	}
	floats.CumSum(ends, ends)
	salt := source.Uint64()
	s.Each(func(slot uint32, e *Entry) {
		idles, deadline := e.state&idling != 0, e.Expires
		if idles && e.Expires > s.Engine.Now {
			deadline = s.deadlines[slot]
		}
		due := deadline
		if e.Value.Fresh != 0 {
			due = min(due, e.Value.Fresh)
		}
		if due <= s.Engine.Now || due > never/2 || !e.Key.HoldsRow() || !e.Filled() || !chosen(e) {
			return
		}
		instant := float64(random.Mix(uint64(e.Key)+salt)>>11) * 0x1p-53 * ends[len(ends)-1]
		life, _ := slices.BinarySearch(ends, instant)
		shift := s.Engine.Now + 1 + time.Duration(ends[life]-instant) - due
		if e.Value.Fresh != 0 {
			e.Value.Fresh = (e.Value.Fresh + shift) | 1 // odd, so never 0
		}
		switch {
		case deadline >= never:
		case idles:
			s.deadlines[slot] += shift
			s.renew(slot, min(e.Expires, s.deadlines[slot]))
		default:
			s.renew(slot, deadline+shift)
		}
	})
}

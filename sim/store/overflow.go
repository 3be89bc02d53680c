package store

// This file moves entries between a local tier and the disk behind it.

import "github.com/cachedrill/cachedrill/internal/history"

// Move hands an entry to another store, with the expiry that it has.
func (s *Store) Move(slot uint32, to *Store) {
	if s.policy != nil {
		s.policy.Remove(slot)
	}
	s.handOver(slot, to)
}

// handOver is Move for an entry that the policy has forgotten. To the oracle it stays the same copy, with one
// stale window.
func (s *Store) handOver(slot uint32, to *Store) {
	e := s.entries.At(slot)
	if e.Expires <= s.Engine.Now {
		s.forget(slot, history.Expired)
		return
	}
	image := s.Image(e.Key)
	e.Copy = 0
	s.forget(slot, history.Moved)
	kept := to.adopt(&image) || to.Overflow == s && s.adopt(&image) // it stays on disk if the tier has no room
	if !kept && image.Copy != 0 {
		s.Oracle.RemoveCopy(image.Copy, image.Expires)
	}
}

// adopt stores an entry whose copy the oracle knows already, and reports whether there was room.
func (s *Store) adopt(image *Image) bool {
	s.Restore(image)
	slot := s.Slot(image.Key)
	if slot != 0 && image.Copy != 0 {
		e := s.entries.At(slot)
		s.Oracle.DiscardCopy(e.Copy)
		e.Copy = image.Copy
	}
	return slot != 0
}

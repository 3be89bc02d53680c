package store

// This file copies entries from one store to another, or to a disk and back.

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/rows"
)

// Image is an entry outside its store. It may also stand for a key that has none.
type Image struct {
	Entry
	deadline time.Duration
	lease    lease
	fields   []field
}

// Image returns what the store holds under a key.
func (s *Store) Image(key rows.Key) Image {
	slot := s.Slot(key)
	if slot == 0 {
		return Image{Entry: Entry{Key: key}}
	}
	im := Image{Entry: *s.entries.At(slot)}
	if im.deadline = im.Expires; im.state&idling != 0 {
		im.deadline = s.deadlines[slot]
	}
	if im.state&(leased|block) != 0 {
		im.lease, im.fields = s.leases[slot], slices.Clone(s.blocks[slot])
	}
	return im
}

// Restore makes the store's entry what the image shows.
func (s *Store) Restore(im *Image) {
	var slot uint32
	switch {
	case im.state == 0 || im.Expires <= s.Engine.Now:
		if old := s.Find(im.Key); old != 0 {
			s.Delete(old, "deleted")
		}
	case im.state&block != 0:
		slot = s.putBlock(im.Key, im.Value, im.deadline, slices.Clone(im.fields))
	default:
		slot = s.put(im.Key, im.Value, im.deadline, im.state&filled)
	}
	if slot != 0 {
		s.setLease(slot, im.lease)
		if im.state&idling != 0 {
			s.renew(slot, im.Expires)
		}
	}
}

// CopyFrom makes the store hold what another does. It leaves alone the entries that are equal already.
func (s *Store) CopyFrom(other *Store, why string) {
	s.Each(func(slot uint32, e *Entry) {
		if other.Slot(e.Key) == 0 {
			s.Delete(slot, why)
		}
	})
	other.Each(func(_ uint32, e *Entry) {
		if im, own := other.Image(e.Key), s.Image(e.Key); own.state != im.state || own.Value != im.Value || own.Expires != im.Expires || im.fields != nil {
			s.Restore(&im)
		}
	})
}

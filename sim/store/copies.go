package store

import (
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/oracle"
	"github.com/cachedrill/cachedrill/rows"
)

// field is one row of a block entry.
type field struct {
	value rows.Value
	copy  oracle.Copy
	found bool
}

// holdsRow reports whether an entry is a copy of its row. Of a chunked row the first piece stands for all.
func holdsRow(key rows.Key, value rows.Value) bool {
	return key.HoldsRow() && !value.Has(rows.Failed)
}

// reaches reports whether a read could get at an entry now.
func (s *Store) reaches(key rows.Key) bool {
	return s.Servable && (s.Owner == nil || s.Owner.Serves(key))
}

// skipped reports whether the strategy's reads pass a value over.
func (s *Store) skipped(key rows.Key, value rows.Value) bool {
	return value.Has(rows.Outdated) && s.Rules[key.Data()].SkipsOutdated || s.OldKeysUnused && s.Owner != nil && key.Space() == rows.RowSpace
}

// counts reports whether an entry would pass the strategy's check of its tags, if there is one.
func (s *Store) counts(e *Entry) bool {
	return !s.Rules[e.Key.Data()].ChecksTags || e.state&accepted != 0 || s.Owner == nil || !s.Owner.Shared()
}

// Accept says whether an entry's tags match.
func (s *Store) Accept(key rows.Key, matches bool) {
	slot := s.index.Get(uint64(key))
	if slot == 0 {
		return
	}
	e := s.entries.At(slot)
	if e.state &^= accepted; matches {
		e.state |= accepted
	}
	if e.Copy != 0 {
		s.Oracle.SetServable(e.Copy, matches && s.reaches(key))
	}
}

// Peek returns a key's value, and leaves no trace of the read.
func (s *Store) Peek(key rows.Key) (rows.Value, bool) {
	if e := s.entries.At(s.index.Get(uint64(key))); e.state&filled != 0 && e.Expires > s.Engine.Now {
		return e.Value, true
	}
	return rows.Value{}, false
}

func (s *Store) tellTag(tag rows.Key, why string) {
	if why == history.Deleted {
		why = ""
	}
	if s.TagChanged != nil && s.isPrimary() {
		s.TagChanged(tag, s.Name, why)
	}
}

// addCopy tells the oracle of a row's value in an entry.
func (s *Store) addCopy(key rows.Key, value rows.Value, e *Entry) oracle.Copy {
	servable := s.reaches(e.Key) && !s.skipped(key, value)
	if s.Tap.On() {
		why := history.OutOfReach
		if servable {
			why = ""
		}
		s.observeCopy(history.Stored, key, value, e, why)
	}
	servable = servable && s.counts(e)
	if s.Tracking == TrackedLazily && (key.Space() == rows.RowSpace || e.state&block != 0 && s.Owner != nil) {
		return s.Oracle.Locate(s.Oracle.AddCopyIfWritten(key.Row(), value, servable), s.Region)
	}
	return s.reportCopy(key.Row(), value, servable)
}

func (s *Store) reportCopy(key rows.Key, value rows.Value, servable bool) oracle.Copy {
	return s.Oracle.Locate(s.Oracle.AddCopy(key, value, servable), s.Region)
}

// ReportCopy tells the oracle of a row's own entry, if it was tracked lazily.
func (s *Store) ReportCopy(key rows.Key) {
	if slot := s.index.Get(uint64(key)); slot != 0 {
		if e := s.entries.At(slot); e.state&filled != 0 && holdsRow(key, e.Value) {
			e.Copy = s.reportCopy(key, e.Value, s.Servable && !s.skipped(key, e.Value) && s.counts(e))
		}
	}
}

// ReportField does the same for a row in a block.
func (s *Store) ReportField(key rows.Key) {
	if slot := s.index.Get(uint64(EntryKey(key))); slot != 0 && s.entries.At(slot).state&block != 0 {
		if f := &s.blocks[slot][key-EntryKey(key)]; f.found {
			f.copy = s.reportCopy(key.Row(), f.value, s.Servable)
		}
	}
}

// EachCopy visits the rows that an entry holds.
func (s *Store) EachCopy(slot uint32, visit func(key rows.Key, value rows.Value, copy *oracle.Copy)) {
	switch e := s.entries.At(slot); {
	case e.state&block != 0:
		fields := s.blocks[slot]
		for i := range fields {
			if f := &fields[i]; f.found {
				visit(e.Key+rows.Key(i), f.value, &f.copy)
			}
		}
	case e.state&filled != 0 && s.Tracking != Untracked && holdsRow(e.Key, e.Value):
		visit(e.Key, e.Value, &e.Copy)
	}
}

func (s *Store) removeCopies(slot uint32, why string) {
	e := s.entries.At(slot)
	s.EachCopy(slot, func(key rows.Key, value rows.Value, copy *oracle.Copy) {
		s.removeCopy(key, value, *copy, e, why)
	})
	if e.state&block != 0 {
		delete(s.blocks, slot)
	}
	if s.Tap.On() && e.Key.Space() == rows.LockSpace && why != history.Deleted && s.isPrimary() {
		s.observeCopy(history.Removed, e.Key, e.Value, e, why)
	}
}

func (s *Store) removeCopy(key rows.Key, value rows.Value, copy oracle.Copy, e *Entry, why string) {
	if s.Tap.On() {
		s.observeCopy(history.Removed, key, value, e, why)
	}
	if copy != 0 {
		s.Oracle.RemoveCopy(copy, e.Expires)
	}
}

// Review tells the oracle which copies reads can reach, after the cluster has changed.
func (s *Store) Review() {
	s.Each(func(slot uint32, e *Entry) {
		if e.Expires <= s.Engine.Now || e.Copy == 0 && e.state&block == 0 && !s.Tap.On() {
			return
		}
		servable, what := s.reaches(e.Key) && !s.skipped(e.Key, e.Value), history.Hidden
		if servable {
			what = history.Shown
		}
		s.EachCopy(slot, func(key rows.Key, value rows.Value, copy *oracle.Copy) {
			if s.Tap.On() {
				s.observeCopy(what, key, value, e, "")
			}
			if *copy != 0 {
				s.Oracle.SetServable(*copy, servable && s.counts(e))
			}
		})
	})
}

// Leave hands every copy to the oracle at the end of the run.
func (s *Store) Leave() {
	s.Each(func(slot uint32, e *Entry) {
		if e.Copy == 0 && e.state&block == 0 {
			return
		}
		s.EachCopy(slot, func(_ rows.Key, _ rows.Value, copy *oracle.Copy) {
			if *copy != 0 {
				s.Oracle.LeaveCopy(*copy, e.Expires)
				*copy = 0
			}
		})
	})
}

func (s *Store) isPrimary() bool { return s.Owner != nil && s.Owner.IsPrimary() }

func (s *Store) observeCopy(what history.Happening, key rows.Key, value rows.Value, e *Entry, why string) {
	if s.Tap.Watches(key) {
		s.Tap.Observe(history.Step{
			At: s.Engine.Now, What: what, Key: key, Value: value, Place: s.Name, Region: s.RegionName, Why: why, Expires: e.Expires, Bytes: int64(e.Bytes), Shared: s.isPrimary(),
		})
	}
}

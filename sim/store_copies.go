package sim

import (
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/rows"
)

// field is one row of a block entry.
type field struct {
	value rows.Value
	copy  measure.Copy
	found bool
}

// holdsRow reports whether an entry is a copy of its row. Of a chunked row the first piece stands for all.
func holdsRow(key rows.Key, value rows.Value) bool {
	return key.HoldsRow() && !value.Has(rows.Failed)
}

// reaches reports whether a read could get at an entry now.
func (s *store) reaches(key rows.Key) bool {
	return s.servable && (s.node == nil || !s.w.cache.mobile || s.node.group == nil || s.w.cache.groupOf(key) == s.node.group)
}

// skipped reports whether the strategy's reads pass a value over.
func (s *store) skipped(key rows.Key, value rows.Value) bool {
	return value.Has(rows.Outdated) && s.w.kinds[key.Data()].SkipsOutdated
}

// addCopy tells the truth of a row's value in an entry.
func (s *store) addCopy(key rows.Key, value rows.Value, e *entry) measure.Copy {
	servable := s.reaches(e.key) && !s.skipped(key, value)
	if s.w.Observe != nil {
		why := history.OutOfReach
		if servable {
			why = ""
		}
		s.observeCopy(history.Stored, key, value, e, why)
	}
	if s.tracking == trackedLazily && (key.Space() == rows.RowSpace || e.state&block != 0 && s.node != nil) {
		return s.w.truth.AddCopyIfTracked(key.Row(), value, servable)
	}
	return s.w.truth.AddCopy(key.Row(), value, servable)
}

// reportCopies tells the truth of the copies that were tracked lazily, now that it tracks their row.
func (w *world) reportCopies(key rows.Key) {
	for _, tb := range w.kinds[key.Data()].lazyTables {
		tb.reportCopy(key)
	}
	c := &w.cache
	if c.mobile {
		return
	}
	for _, n := range c.groups[c.owner(key)].members {
		n.reportCopy(key)
	}
	for _, form := range c.blockForms {
		for _, n := range c.groups[c.owner(key|form)].members {
			n.reportField(key | form)
		}
	}
}

func (s *store) reportCopy(key rows.Key) {
	if slot := s.index.Get(uint64(key)); slot != 0 {
		if e := s.entries.At(slot); e.state&filled != 0 && holdsRow(key, e.value) {
			e.copy = s.w.truth.AddCopy(key, e.value, s.servable && !s.skipped(key, e.value))
		}
	}
}

func (s *store) reportField(key rows.Key) {
	if slot := s.index.Get(uint64(entryKey(key))); slot != 0 && s.entries.At(slot).state&block != 0 {
		if f := &s.blocks[slot][key-entryKey(key)]; f.found {
			f.copy = s.w.truth.AddCopy(key.Row(), f.value, s.servable)
		}
	}
}

// eachCopy visits the rows that an entry holds.
func (s *store) eachCopy(slot uint32, visit func(key rows.Key, value rows.Value, copy *measure.Copy)) {
	switch e := s.entries.At(slot); {
	case e.state&block != 0:
		fields := s.blocks[slot]
		for i := range fields {
			if f := &fields[i]; f.found {
				visit(e.key+rows.Key(i), f.value, &f.copy)
			}
		}
	case e.state&filled != 0 && s.tracking != untracked && holdsRow(e.key, e.value):
		visit(e.key, e.value, &e.copy)
	}
}

func (s *store) removeCopies(slot uint32, why string) {
	e := s.entries.At(slot)
	s.eachCopy(slot, func(key rows.Key, value rows.Value, copy *measure.Copy) {
		s.removeCopy(key, value, *copy, e, why)
	})
	if e.state&block != 0 {
		delete(s.blocks, slot)
	}
	if s.w.Observe != nil && e.key.Space() == rows.LockSpace && why != history.Deleted && s.node.isPrimary() {
		s.observeCopy(history.Removed, e.key, e.value, e, why)
	}
}

func (s *store) removeCopy(key rows.Key, value rows.Value, copy measure.Copy, e *entry, why string) {
	if s.w.Observe != nil {
		s.observeCopy(history.Removed, key, value, e, why)
	}
	if copy != 0 {
		s.w.truth.RemoveCopy(copy, e.expires)
	}
}

// review tells the truth which copies reads can reach, after the cluster has changed.
func (s *store) review() {
	s.each(func(slot uint32, e *entry) {
		if e.expires <= s.w.now || e.copy == 0 && e.state&block == 0 && s.w.Observe == nil {
			return
		}
		servable, what := s.reaches(e.key) && !s.skipped(e.key, e.value), history.Hidden
		if servable {
			what = history.Shown
		}
		s.eachCopy(slot, func(key rows.Key, value rows.Value, copy *measure.Copy) {
			if s.w.Observe != nil {
				s.observeCopy(what, key, value, e, "")
			}
			if *copy != 0 {
				s.w.truth.SetServable(*copy, servable)
			}
		})
	})
}

// leave hands every copy to the truth at the end of the run.
func (s *store) leave() {
	s.each(func(slot uint32, e *entry) {
		if e.copy == 0 && e.state&block == 0 {
			return
		}
		s.eachCopy(slot, func(_ rows.Key, _ rows.Value, copy *measure.Copy) {
			if *copy != 0 {
				s.w.truth.LeaveCopy(*copy, e.expires)
				*copy = 0
			}
		})
	})
}

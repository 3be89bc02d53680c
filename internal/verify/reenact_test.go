package verify

import (
	"fmt"
	"maps"
	"strings"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
)

// stage carries out a history's calls on plain maps, sharing nothing with the search.
type stage struct {
	values   map[entry]rows.Value
	leases   map[entry]uint32
	order    map[rows.Version]rows.Version
	db       rows.Version
	answered map[rows.Version]bool // true if acknowledged
	before   map[uint32]map[rows.Version]bool
	harm     harms
}

// tombstone stands for one among the holders of leases.
const tombstone = 1<<32 - 1

type entry struct {
	place string
	key   rows.Key
}

// reenact returns the harms that a history shows, or its first step that could not have happened.
func reenact(steps []history.Step) (harms, error) {
	s := stage{
		values: map[entry]rows.Value{}, leases: map[entry]uint32{}, order: map[rows.Version]rows.Version{},
		answered: map[rows.Version]bool{}, before: map[uint32]map[rows.Version]bool{},
	}
	for i, step := range steps {
		if !s.do(step) {
			return 0, fmt.Errorf("step %d is impossible: %+v", i, step)
		}
	}
	return s.harm, nil
}

func (s *stage) place(version rows.Version) rows.Version {
	if place, ok := s.order[version]; ok {
		return place
	}
	return version
}

func (s *stage) enter(version rows.Version) {
	if !s.place(version).Committed() {
		s.order[version] = rows.Version(len(s.order) + 1)
	}
}

func (s *stage) flag(harm explain.Harm, shown bool) {
	if shown {
		s.harm |= 1 << harm
	}
}

func (s *stage) do(step history.Step) (possible bool) {
	at := entry{step.Place, step.Key}
	switch step.What {
	case history.Began:
		s.before[step.Actor.ID] = maps.Clone(s.answered)
	case history.Stored:
		if step.Why == history.AtStart || step.Why == history.Failover {
			s.values[at] = step.Value
			delete(s.leases, at)
		}
	case history.Removed:
		if row := (entry{step.Place, step.Key.Row()}); strings.Contains(step.Why, "lease") || strings.Contains(step.Why, "tombstone") {
			delete(s.leases, row)
		} else if step.Why != history.Deleted && step.Why != history.Replaced {
			delete(s.values, at)
			delete(s.leases, at)
		}
	case history.Accepted:
		s.enter(step.Value.Version)
	case history.Committed:
		s.enter(step.Value.Version)
		place := s.place(step.Value.Version)
		for write, acked := range s.answered {
			s.flag(explain.LostWrite, acked && s.place(write) > place && s.place(write) <= s.db)
		}
		s.db = place
	case history.Answered:
		s.answer(step)
	case history.Called:
		if step.Kind.ReadsRows() {
			return step.Answer.Err != 0 || step.Answer.Value.Version == s.db || step.Place != "db" && step.Answer.Value.Version < s.db
		}
		isFilter := step.Local && step.Value.Size() == 0 && step.Answer.Value.Size() == 0 && step.Verb != calls.Delete
		return step.Kind != calls.KindCommand || step.Answer.Err != 0 || isFilter || !step.Key.HoldsRow() && step.Key.Space() != rows.LockSpace || s.command(at, step)
	case history.Over:
		for at, value := range s.values {
			s.flag(explain.WrongCopy, at.key.HoldsRow() && at.place != "buffer 0" && s.place(value.Version) != s.db)
		}
		for write, acked := range s.answered {
			s.flag(explain.LostWrite, acked && s.place(write) > s.db)
		}
	}
	return true
}

func (s *stage) answer(step history.Step) {
	if step.Op != rows.Read {
		if s.answered[step.Value.Version] = step.Answer.Err == 0; step.Answer.Err == 0 {
			s.enter(step.Value.Version)
		}
		return
	}
	for write := range s.before[step.Actor.ID] {
		s.flag(explain.StaleRead, step.Answer.Err == 0 && s.place(write).Committed() && s.place(step.Answer.Value.Version) < s.place(write))
	}
}

// command checks an answer against what the store holds. A lease's token is not in the history, so
// a fill under a lease needs only that there is one.
func (s *stage) command(at entry, step history.Step) bool {
	old, found := s.values[at]
	done := step.Answer.Done
	if s.leases[at] == tombstone && step.Verb != calls.HoldOff {
		return !step.Answer.Found && (!done || step.Verb == calls.GetOrLease || step.Verb == calls.Lease)
	}
	switch step.Verb {
	case calls.HoldOff:
		delete(s.values, at)
		s.leases[at] = tombstone
		return done
	case calls.Get, calls.Exists, calls.GetOrLease, calls.Lease:
		free := s.leases[at] == 0
		if done {
			s.leases[at] = step.Actor.ID
		}
		return found == step.Answer.Found && old.Version == step.Answer.Value.Version && (free || !done)
	case calls.ReleaseLease, calls.Outdate:
		if done {
			delete(s.leases, at)
		}
		return true
	case calls.Add, calls.AddIfEnough:
		if done {
			s.values[at] = step.Answer.Value
		}
		return found || !done
	}
	admitted, conditional := map[calls.Verb]bool{
		calls.Set: true, calls.SetIfAbsent: !found, calls.SetIfPresent: found,
		calls.SetIfNewer: !found || old.Version < step.Value.Version, calls.SetIfNotOlder: !found || old.Version <= step.Value.Version,
	}[step.Verb]
	if conditional && admitted != done || step.Verb == calls.SetWithLease && done && s.leases[at] == 0 {
		return false
	}
	if done {
		delete(s.leases, at)
		if s.values[at] = step.Value; step.Verb.Removes() {
			delete(s.values, at)
		}
	}
	return true
}

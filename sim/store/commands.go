package store

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/rows"
)

// Do carries out a command as calls.Cell defines it, with a short cut for the commonest verbs. It
// returns the bytes that travel.
func (s *Store) Do(command *calls.Command, answer *calls.Answer) (bytes int64) {
	if command.Key.Space() == rows.BlockSpace && s.Tracking != Untracked {
		return s.doOnBlock(command, answer)
	}
	if s.Engine.Reference {
		return s.doOnCell(command, answer)
	}
	switch command.Verb {
	case calls.Get, calls.Exists:
		slot := s.Find(command.Key)
		if slot == 0 {
			return 0
		}
		if e := s.entries.At(slot); e.state&filled != 0 {
			s.Touch(slot, e)
			answer.Value, answer.Found = e.Value.From(s.Source), true
		}
		if command.Verb == calls.Exists {
			return 0
		}
		return answer.Value.Size()
	case calls.Set:
		if len(s.leases) == 0 { // or there may be a tombstone
			return s.set(command, answer)
		}
	case calls.Delete:
		if slot := s.Find(command.Key); slot != 0 {
			s.Delete(slot, "deleted")
			answer.Done = true
		}
		return 0
	case calls.Add:
		// A count in a table has no copies, eviction or replicas to tell.
		if slot := s.Find(command.Key); slot != 0 && s.Tracking == Untracked && s.policy == nil && command.Value.Version == 0 {
			if e := s.entries.At(slot); e.state&filled != 0 {
				e.Value.Number += command.Value.Number
				answer.Value, answer.Found, answer.Done = e.Value.From(s.Source), true, true
				return 0
			}
		}
	case calls.GetOrSet:
		// A tag that only lives longer needs no new entry.
		if slot := s.Find(command.Key); slot != 0 && !s.Mirrored && s.policy == nil && command.Key.Space() == rows.TagSpace && command.TTL < never/2 {
			e := s.entries.At(slot)
			e.Expires = max(e.Expires, s.Engine.Now+command.TTL)
			answer.Value, answer.Found, answer.Done = e.Value.From(s.Source), true, true
			return command.Value.Size()
		}
	case calls.SetIfAbsent:
		if s.index.Get(uint64(command.Key)) == 0 {
			return s.set(command, answer)
		}
	}
	return s.doOnCell(command, answer)
}

func (s *Store) set(command *calls.Command, answer *calls.Answer) (bytes int64) {
	answer.Done = s.put(command.Key, command.Value, s.Engine.Now+command.TTL, filled) != 0
	s.finishPut(command.Key, answer)
	return command.Value.Size()
}

func (s *Store) finishPut(key rows.Key, answer *calls.Answer) {
	if !answer.Done && s.Owner != nil {
		answer.Err = calls.ErrCache
	}
	if s.Mirrored {
		s.Owner.AfterChange(key)
	}
}

// Cell returns what a slot holds, which for slot 0 is nothing.
func (s *Store) Cell(slot uint32) (cell calls.Cell) {
	if slot != 0 {
		e := s.entries.At(slot)
		cell = calls.Cell{Value: e.Value, Filled: e.state&filled != 0, Expires: e.Expires}
		if e.state&leased != 0 {
			cell.Lease, cell.LeaseUntil = s.leases[slot].token, s.leases[slot].until
		}
	}
	return cell
}

func (s *Store) doOnCell(command *calls.Command, answer *calls.Answer) int64 {
	slot := s.Find(command.Key)
	cell := s.Cell(slot)
	if cell.Filled && command.Verb.Reads() {
		s.Touch(slot, s.entries.At(slot))
		cell.Expires = s.entries.At(slot).Expires
	}
	result := cell.Apply(command, s.Engine.Now)
	answer.Value, answer.Found, answer.Done = result.Value.From(s.Source), result.Found, result.Done
	switch {
	case command.Verb == calls.Set && result.Done:
		s.replace(command.Key, &cell, answer) // even by the same value, which the eviction policy sees
	case result.Done:
		if result.Found && command.Verb.Adds() && s.entries.At(slot).state&idling != 0 {
			cell.Expires = s.deadlines[slot] // it keeps its ttl, and begins to idle anew as after any write
		}
		s.Keep(command.Key, slot, &cell, answer)
	}
	if command.Verb == calls.Exists {
		return 0
	}
	if command.Verb.Reads() {
		return answer.Value.Size()
	}
	return command.Value.Size()
}

// Keep stores a cell that a command has changed.
func (s *Store) Keep(key rows.Key, slot uint32, cell *calls.Cell, answer *calls.Answer) {
	switch before := s.Cell(slot); {
	case cell.Empty():
		s.Delete(slot, "deleted")
	case cell.Filled && before.Filled && cell.Value == before.Value && cell.Expires == before.Expires: // at most its lease changed
		s.setLease(slot, lease{cell.Lease, cell.LeaseUntil})
	default:
		s.replace(key, cell, answer)
	}
}

func (s *Store) replace(key rows.Key, cell *calls.Cell, answer *calls.Answer) {
	var state entryState
	if cell.Filled {
		state = filled
	}
	slot := s.put(key, cell.Value, cell.Expires, state)
	if answer.Done = slot != 0; answer.Done {
		s.setLease(slot, lease{cell.Lease, cell.LeaseUntil})
	}
	s.finishPut(key, answer)
}

func (s *Store) setLease(slot uint32, l lease) {
	e := s.entries.At(slot)
	if l.token == 0 {
		if e.state&leased != 0 {
			e.state &^= leased
			delete(s.leases, slot)
		}
		return
	}
	if s.leases == nil {
		s.leases = map[uint32]lease{}
	}
	e.state |= leased
	s.leases[slot] = l
}

// EntryKey returns the key of the entry that a key is stored in: for a row of a block, the block's.
func EntryKey(key rows.Key) rows.Key {
	if key.Space() == rows.BlockSpace {
		return key - rows.Key(key.ID()%uint64(max(key.Part(), 1)))
	}
	return key
}

func (s *Store) doOnBlock(command *calls.Command, answer *calls.Answer) int64 {
	key := EntryKey(command.Key)
	slot := s.Find(key)
	if slot == 0 {
		return 0
	}
	e, f := s.entries.At(slot), &s.blocks[slot][command.Key-key]
	switch command.Verb {
	case calls.Get:
		s.Touch(slot, e)
		answer.Value, answer.Found = f.value.From(s.Source), f.found
		return e.Value.Size()
	case calls.Delete:
		s.Delete(slot, "deleted")
	case calls.SetIfPresent:
		if s.Mirrored {
			s.Owner.BeforeChange(key)
		}
		if f.found {
			s.removeCopy(command.Key, f.value, f.copy, e, "replaced")
		}
		*f = field{command.Value, s.addCopy(command.Key, command.Value, e), true}
		if s.Mirrored {
			s.Owner.AfterChange(key)
		}
	default:
		panic(replaylog.Misuse("a block takes only get, delete and set-if-present, not " + command.Verb.String()))
	}
	answer.Done = true
	return command.Value.Size()
}

// FillBlock stores items as one block entry.
func (s *Store) FillBlock(call *calls.Call, answer *calls.Answer) (bytes int64) {
	key := EntryKey(call.Key)
	fields := make([]field, max(key.Part(), 1))
	for _, item := range call.Items {
		index := item.Key.ID() - key.ID()
		if key.Space() != rows.BlockSpace || index >= uint64(len(fields)) {
			panic(replaylog.Misuse("it stored a row in a block that the row does not belong to"))
		}
		fields[index] = field{value: item.Value, found: true}
		bytes += item.Value.Size()
	}
	answer.Done = !s.outOfMemory() && s.putBlock(key, rows.Value{}.WithSize(bytes), s.Engine.Now+call.TTL, fields) != 0
	s.finishPut(key, answer)
	return bytes
}

func (s *Store) putBlock(key rows.Key, whole rows.Value, expires time.Duration, fields []field) uint32 {
	slot := s.put(key, whole, expires, filled|block)
	if slot == 0 {
		return 0
	}
	if s.blocks == nil {
		s.blocks = map[uint32][]field{}
	}
	s.blocks[slot] = fields
	if form := key - key.Row(); !slices.Contains(s.BlockForms, form) {
		s.BlockForms = append(s.BlockForms, form)
	}
	for i := range fields {
		if f := &fields[i]; f.found {
			f.copy = s.addCopy(key+rows.Key(i), f.value, s.entries.At(slot))
		}
	}
	return slot
}

package sim

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/rows"
)

// do carries out a command as calls.Cell defines it, with a short cut for the commonest verbs. It
// returns the bytes that travel.
func (s *store) do(command *calls.Command, answer *calls.Answer) (bytes int64) {
	if command.Key.Space() == rows.BlockSpace && s.tracking != untracked {
		return s.doOnBlock(command, answer)
	}
	switch command.Verb {
	case calls.Get, calls.Exists:
		slot := s.find(command.Key)
		if slot == 0 {
			return 0
		}
		if e := s.entries.At(slot); e.state&filled != 0 {
			s.touch(slot, e)
			answer.Value, answer.Found = e.value.From(s.source), true
		}
		if command.Verb == calls.Exists {
			return 0
		}
		return answer.Value.Size()
	case calls.Set:
		return s.set(command, answer)
	case calls.Delete:
		if slot := s.find(command.Key); slot != 0 {
			s.delete(slot, "deleted")
			answer.Done = true
		}
		return 0
	case calls.Add:
		// A count in a table has no copies, eviction or replicas to tell.
		if slot := s.find(command.Key); slot != 0 && s.tracking == untracked && s.policy == nil && command.Value.Version == 0 {
			if e := s.entries.At(slot); e.state&filled != 0 {
				e.value.Number += command.Value.Number
				answer.Value, answer.Found, answer.Done = e.value.From(s.source), true, true
				return 0
			}
		}
	case calls.SetIfAbsent:
		if s.index.Get(uint64(command.Key)) == 0 {
			return s.set(command, answer)
		}
	}
	return s.doOnCell(command, answer)
}

func (s *store) set(command *calls.Command, answer *calls.Answer) (bytes int64) {
	answer.Done = s.put(command.Key, command.Value, s.w.now+command.TTL, filled) != 0
	s.finishPut(command.Key, answer)
	return command.Value.Size()
}

func (s *store) finishPut(key rows.Key, answer *calls.Answer) {
	if !answer.Done && s.node != nil {
		answer.Err = calls.ErrCache
	}
	if s.mirrored {
		s.node.afterChange(key)
	}
}

// cell returns what a slot holds, which for slot 0 is nothing.
func (s *store) cell(slot uint32) (cell calls.Cell) {
	if slot != 0 {
		e := s.entries.At(slot)
		cell = calls.Cell{Value: e.value, Filled: e.state&filled != 0, Expires: e.expires}
		if e.state&leased != 0 {
			cell.Lease, cell.LeaseUntil = s.leases[slot].token, s.leases[slot].until
		}
	}
	return cell
}

func (s *store) doOnCell(command *calls.Command, answer *calls.Answer) int64 {
	slot := s.find(command.Key)
	cell := s.cell(slot)
	if cell.Filled && command.Verb.Reads() {
		s.touch(slot, s.entries.At(slot))
		cell.Expires = s.entries.At(slot).expires
	}
	result := cell.Apply(command, s.w.now)
	if answer.Value, answer.Found, answer.Done = result.Value.From(s.source), result.Found, result.Done; result.Done {
		s.keep(command.Key, slot, &cell, answer)
	}
	if command.Verb.Reads() {
		return answer.Value.Size()
	}
	return command.Value.Size()
}

// keep stores a cell that a command has changed.
func (s *store) keep(key rows.Key, slot uint32, cell *calls.Cell, answer *calls.Answer) {
	switch before := s.cell(slot); {
	case cell.Empty():
		s.delete(slot, "deleted")
	case cell.Filled && before.Filled && cell.Value == before.Value && cell.Expires == before.Expires:
		s.setLease(slot, lease{cell.Lease, cell.LeaseUntil})
	default:
		var state entryState
		if cell.Filled {
			state = filled
		}
		slot = s.put(key, cell.Value, cell.Expires, state)
		if answer.Done = slot != 0; answer.Done {
			s.setLease(slot, lease{cell.Lease, cell.LeaseUntil})
		}
		s.finishPut(key, answer)
	}
}

func (s *store) setLease(slot uint32, l lease) {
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

// entryKey returns the key of the entry that a key is stored in: for a row of a block, the block's.
func entryKey(key rows.Key) rows.Key {
	if key.Space() == rows.BlockSpace {
		return key - rows.Key(key.ID()%uint64(max(key.Part(), 1)))
	}
	return key
}

func (s *store) doOnBlock(command *calls.Command, answer *calls.Answer) int64 {
	key := entryKey(command.Key)
	slot := s.find(key)
	if slot == 0 {
		return 0
	}
	e, f := s.entries.At(slot), &s.blocks[slot][command.Key-key]
	switch command.Verb {
	case calls.Get:
		s.touch(slot, e)
		answer.Value, answer.Found = f.value.From(s.source), f.found
		return e.value.Size()
	case calls.Delete:
		s.delete(slot, "deleted")
	case calls.SetIfPresent:
		if s.mirrored {
			s.node.beforeChange(key)
		}
		if f.found {
			s.removeCopy(command.Key, f.value, f.copy, e, "replaced")
		}
		*f = field{command.Value, s.addCopy(command.Key, command.Value, e), true}
		if s.mirrored {
			s.node.afterChange(key)
		}
	default:
		panic(replaylog.Misuse("a block takes only get, delete and set-if-present, not " + command.Verb.String()))
	}
	answer.Done = true
	return command.Value.Size()
}

// fillBlock stores items as one block entry.
func (s *store) fillBlock(call *calls.Call, answer *calls.Answer) (bytes int64) {
	key := entryKey(call.Key)
	fields := make([]field, max(key.Part(), 1))
	for _, item := range call.Items {
		index := item.Key.ID() - key.ID()
		if key.Space() != rows.BlockSpace || index >= uint64(len(fields)) {
			panic(replaylog.Misuse("it stored a row in a block that the row does not belong to"))
		}
		fields[index] = field{value: item.Value, found: true}
		bytes += item.Value.Size()
	}
	answer.Done = !s.outOfMemory() && s.putBlock(key, rows.Value{}.WithSize(bytes), s.w.now+call.TTL, fields) != 0
	s.finishPut(key, answer)
	return bytes
}

func (s *store) putBlock(key rows.Key, whole rows.Value, expires time.Duration, fields []field) uint32 {
	slot := s.put(key, whole, expires, filled|block)
	if slot == 0 {
		return 0
	}
	if s.blocks == nil {
		s.blocks = map[uint32][]field{}
	}
	s.blocks[slot] = fields
	if c, form := &s.w.cache, key-key.Row(); !slices.Contains(c.blockForms, form) {
		c.blockForms = append(c.blockForms, form)
	}
	for i := range fields {
		if f := &fields[i]; f.found {
			f.copy = s.addCopy(key+rows.Key(i), f.value, s.entries.At(slot))
		}
	}
	return slot
}

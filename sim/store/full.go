package store

// This file is a cache server that is out of memory and may evict nothing. Redis then refuses every
// command that could take memory, whether or not this one would.

import "github.com/cachedrill/cachedrill/internal/calls"

// outOfMemory evicts what it may, and reports whether there is still no room for the entry that was
// last refused. Redis would have taken that entry, and been over its limit since.
func (s *Store) outOfMemory() bool {
	for s.refused != 0 && s.used+s.refused > s.capacity {
		victim := s.policy.Evict()
		if victim == 0 {
			return true
		}
		s.evict(victim)
	}
	s.refused = 0
	return false
}

// Refuses reports whether a command fails for lack of memory.
func (s *Store) Refuses(command *calls.Command) bool { return s.refused != 0 && s.needsMemory(command) }

func (s *Store) needsMemory(command *calls.Command) bool {
	switch command.Verb {
	case calls.Get, calls.Exists, calls.Delete, calls.Unlock, calls.ReleaseLease:
		return false
	case calls.Set, calls.SetIfAbsent, calls.SetIfPresent, calls.Add:
		// Redis has these built in, and refuses them before it looks at the key.
		return s.outOfMemory()
	}
	// The others are scripts, which fail only if they come to store something.
	cell := s.Cell(s.Find(command.Key))
	return cell.Apply(command, s.Engine.Now).Done && !cell.Empty() && s.outOfMemory()
}
